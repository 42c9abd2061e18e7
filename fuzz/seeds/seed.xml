<profile_xml>
<definitions thread="*"><metric id="0"><name>TIME</name></metric><metric id="1"><name>CYCLES</name></metric>
<event id="0"><name>main</name><group>A|B</group></event>
<event id="1"><name><![CDATA[f<int>  ]]></name><group>C</group></event>
<event id="2"><name>f&lt;int&#62;</name><group>C</group></event>
<event id="3"><name>never</name><group>C</group></event>
<userevent id="0"><name>size  sent</name></userevent></definitions>
</profile_xml><profile_xml>
<thread id="b" node="5" context="0" thread="0"><metadata><attribute><name>cells</name><value>7</value></attribute></metadata></thread>
<profile thread="b"><interval_data metrics="1 0 ">
0 1 2 30 40 3 4
1 2 0 10 10 1 1
2 2 0 20 20 2 2
</interval_data><atomic_data>
0 2 8 4 6 80
</atomic_data></profile>
</profile_xml><profile_xml>
<thread id="a" node="2" context="0" thread="0"/>
<profile thread="a"><interval_data metrics="0">0 1 0 9 9</interval_data></profile>
<derivedentity id="total"/><derivedprofile derivedentity="total"><derivedinterval_data metrics="0">0 2 2 12 13</derivedinterval_data></derivedprofile>
</profile_xml>

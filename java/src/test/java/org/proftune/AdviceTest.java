package org.proftune;

import static org.junit.jupiter.api.Assertions.*;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AdviceTest {
    @Test
    void findsThePlantedImbalanceAndSaysWhatIsMissing() {
        try (Trial trial = Trial.open(Samples.HEAT); Findings findings = trial.advise()) {
            assertTrue(findings.advice().stream().anyMatch(advice -> advice.message().contains("rank 3")));
            Overview overview = findings.overview().orElseThrow();
            assertEquals(1, overview.compute() + overview.communication() + overview.io() + overview.idle(), 1e-9);
            Samples.assertHas(overview.hotSpots().get(0).event(), "stencil");
            Samples.assertHas(findings.furtherRuns().get(0), "TAU_METRICS=TIME:PAPI_L1_DCA");
            DataNeeded needed = findings.dataNeeded();
            assertTrue(needed.isClasspath() && needed.isCacheMissL1() && !needed.isTime());
            assertEquals(DataNeeded.DataType.CLASSPATH, needed.getDataType());
            assertTrue(needed.environment().contains("TAU_CALLPATH=1"));
        }
    }

    @Test
    void writesAReport(@TempDir Path folder) throws IOException {
        Trial.open(Samples.HEAT).report(folder.resolve("heat.html"), new ReportOptions().metric("TIME"));
        Samples.assertHas(Files.readString(folder.resolve("heat.html")), "max 9.38 s on 3");
    }

    @Test
    void ownFactsMeetOwnRules(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("job.toml"), """
                [facts.job]
                queue = "text"
                hours = "number"
                urgent = "flag"
                [[rule]]
                name = "queue"
                for = { j = "job" }
                when = "j.urgent"
                subject = "{j.queue}"
                message = "Wait."
                gain = "j.hours * 3600"
                evidence = { hours = "j.hours" }
                """);
        Fact job = new Fact("job", "mine", Map.of("queue", "débug", "hours", 2.0, "urgent", true));
        try (Facts facts = new Facts(); Rules rules = new Rules().addFile(file)) {
            facts.assertFact(job);
            assertEquals(List.of(job), facts.list("job"));
            assertEquals(List.of(new Advice("queue", "débug", "Wait.", OptionalDouble.of(7200), Map.of("hours", 2.0))),
                    facts.advise(rules).advice());
            facts.removeFact("mine");
            Samples.ramp(5, 1).correlate().assertFacts(facts);
            assertEquals(List.of("correlation"), facts.list(null).stream().map(Fact::kind).toList());
            Samples.assertFails(ProftuneException.Kind.FORMAT, "rules:2:", () -> rules.addText("\nrule = 1"));
        }
    }
}

"""Starts the Jupyter kernel named proftune, interrupts it, and checks that it then writes on the accelerator's threads."""

import os
import time

from jupyter_client.manager import start_new_kernel

WRITE = """
import glob, h5py, numpy
with h5py.File("cell.h5", "w") as file:
    file.create_dataset("data", data=numpy.arange(4e6), chunks=(50000,), compression="gzip")
names = [open(path).read() for path in glob.glob("/proc/self/task/*/comm")]
"""

manager, client = start_new_kernel(kernel_name="proftune")
try:
    client.execute("import time; time.sleep(60)")
    time.sleep(2)
    manager.interrupt_kernel()
    assert client.get_shell_msg(timeout=20)["content"]["ename"] == "KeyboardInterrupt"
    time.sleep(1)
    content = client.execute(WRITE, user_expressions={"names": "names"}, reply=True, timeout=60)["content"]
    assert "proftune-codec" in str(content["user_expressions"]) or len(os.sched_getaffinity(0)) == 1, content
finally:
    manager.shutdown_kernel()

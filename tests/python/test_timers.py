import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import proftune
import pytest


def test_blocks_and_functions_nest_and_recurse():
    timers = proftune.Timers()

    @timers.timer("factorial")
    def factorial(n):
        """Its documentation."""
        return n * factorial(n - 1) if n else 1

    before = time.perf_counter()
    with timers.timer("outer") as outer:
        assert factorial(5) == 120
        time.sleep(0.05)
    assert 0.049 < outer.seconds < (time.perf_counter() - before) * 1.02
    assert factorial.__doc__ == "Its documentation."
    calls = timers.profile().to_pandas(call_paths=True).set_index("event").calls
    assert (calls["factorial"], calls["program => outer => factorial"], outer.calls) == (6, 1, 1)


def test_an_exception_passes_and_stops_the_timer():
    timer = proftune.Timers().timer("fails")
    with pytest.raises(KeyError), timer:
        raise KeyError
    stopped = timer.seconds
    time.sleep(0.02)
    assert timer.seconds < stopped + 0.01


def test_threads_share_a_timer():
    timer = proftune.Timers().timer("work")
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(timer(abs), range(-1000, 0))) == 500_500
    assert timer.calls == 1000


def test_blocks_that_end_out_of_order_do_not_disturb_the_program():
    timers = proftune.Timers()

    def rows():
        with timers.timer("reading"):
            yield 1

    with timers.timer("loop"):
        unfinished = rows()
        next(unfinished)
    assert list(unfinished) == []
    assert "warning" in str(timers).lower()
    with pytest.raises(TypeError, match="generator"):
        timers.timer(rows)


def test_the_process_writes_its_timers_at_exit(python):
    code = """import sys, proftune
@proftune.timer
def solve(): pass
solve(); solve()
proftune.timers().set_metadata("cells", 64)
assert "numpy" not in sys.modules"""
    assert python(code, PROFTUNE_OUT="run").stderr == ""
    profile = proftune.open_profile("run")
    assert (profile.column("solve", value_type="calls").values.tolist(), profile.metadata(0)["cells"]) == ([2], "64")


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
@pytest.mark.parametrize("ending", ["pool.close(); pool.join()", "pool.terminate()"])
def test_workers_write_their_timers(python, method, ending):
    Path("job.py").write_text(f"""import multiprocessing, proftune
@proftune.timer
def work(item): return item
if __name__ == "__main__":
    pool = multiprocessing.get_context("{method}").Pool(2)
    pool.map(work, range(8), 1)
    {ending}
""")
    python("import os, sys; os.execv(sys.executable, [sys.executable, 'job.py'])", PROFTUNE_OUT="run")
    assert proftune.open_profile("run").column("work", value_type="calls").values.sum() == 8


def test_a_worker_in_a_long_call_still_dies_of_the_signal(python):
    code = """import multiprocessing, proftune
def work(started):
    with proftune.timer("endless"):
        started.set()
        sum(range(10**15))
context = multiprocessing.get_context("fork")
started = context.Event()
worker = context.Process(target=work, args=[started])
worker.start(); started.wait(); worker.terminate(); worker.join()
print(worker.exitcode)"""
    assert python(code, PROFTUNE_OUT="run").stdout == "-15\n"
    assert "endless" in proftune.open_profile("run").events

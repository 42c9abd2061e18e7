import gc
import re
from pathlib import Path

import numpy
import proftune
import pytest


def from_the_files(heat, routine):
    """Calls, subroutines, exclusive and inclusive time, a row for each rank."""
    lines = [
        re.search(rf'(?m)^"{routine}[^"]*" (.*) \d+ GROUP', (heat / f"profile.{rank}.0.0").read_text())
        for rank in range(8)
    ]
    return numpy.array([line[1].split() for line in lines], dtype=float)


def test_a_column_is_a_view_that_outlives_its_profile(heat):
    profile = proftune.open_profile(heat)
    threads, values = profile.column("stencil")
    assert numpy.shares_memory(values, profile.column("stencil", "TIME").values)
    del profile
    gc.collect()
    assert threads.tolist() == list(range(8))
    assert values.tolist() == from_the_files(heat, "void stencil")[:, 2].tolist()
    with pytest.raises(ValueError):
        values[0] = 0
    with pytest.raises(ValueError):
        values.flags.writeable = True


def test_pandas_has_the_files_values_and_can_be_changed(heat):
    table = proftune.open_profile(heat).to_pandas()
    main = table[table.event.str.startswith("int main")]
    assert (
        main[["calls", "exclusive", "inclusive"]].values.tolist()
        == from_the_files(heat, "int main")[:, [0, 2, 3]].tolist()
    )
    assert main["rank"].tolist() == list(range(8))
    table.loc[0, "exclusive"] = 0


def test_selecting(heat):
    part = proftune.open_profile(heat).select("MPI_*", exclude=["MPI_Init", "MPI_Finalize"], threads="2-3")
    assert (sorted(part.events), part.threads) == (["MPI_Allreduce()", "MPI_Sendrecv()"], [(2, 0, 0), (3, 0, 0)])


def test_threads_are_given_in_any_form(heat):
    profile = proftune.open_profile(heat)
    assert profile.select(threads=[1, profile.threads[3]]).threads == [(1, 0, 0), (3, 0, 0)]
    assert profile.metadata(profile.threads[3]) == profile.metadata(3) != profile.metadata(2)
    assert profile.statistics()[0].max_thread == str(profile.threads[3])


def test_call_paths_are_not_counted_twice():
    Path("run.folded").write_text("main;solve 7\nmain 2\n")
    profile = proftune.open_profile("run.folded")
    assert profile.to_pandas().exclusive.sum() == 9
    assert sorted(profile.events) == ["main", "solve"]
    assert "main => solve" in profile.to_pandas(call_paths=True).event.tolist()


def test_statistics_equal_numpys(heat):
    times = from_the_files(heat, "void stencil")[:, 2]
    statistics = proftune.open_profile(heat).statistics(quantiles=[0.9])
    first = statistics[0]
    expected = times.mean(), times.var(ddof=1), numpy.quantile(times, 0.9)
    assert (first.mean, first.variance, first.quantiles[0.9]) == pytest.approx(expected)
    assert statistics.to_pandas()["max"][0] == times.max()
    assert proftune.open_profile(heat).statistics("TIME * 2")[0].total == 2 * times.sum()
    assert len(statistics[:3]) == 3 and len(list(statistics)) == len(statistics) == 10


def test_correlation_equals_numpys(heat):
    profile = proftune.open_profile(heat)
    cells = [float(profile.metadata(thread)["cells"]) for thread in range(8)]
    (pair,) = profile.correlate("stencil", "cells")
    assert pair.correlation == pytest.approx(numpy.corrcoef(cells, from_the_files(heat, "void stencil")[:, 2])[0, 1])
    assert len(profile.correlate(top=None)) == 11 * 10 // 2


def test_advice_and_its_report(heat):
    findings = proftune.open_profile(heat).advise()
    assert (findings.advice[0].rule, findings.advice[0].subject) == ("follows_metadata", "cells")
    overview = findings.overview
    assert overview.compute + overview.communication + overview.io + overview.idle == pytest.approx(1)
    findings.save_report("run.html")
    assert "follows_metadata" in Path("run.html").read_text()


def test_errors_are_exceptions_with_the_librarys_message(heat, capfd):
    with pytest.raises(OSError, match="missing") as caught:
        proftune.open_profile("missing")
    assert isinstance(caught.value, proftune.FileError)
    Path("bad.csv").write_text("rank,region,time\n0,solve,soon\n")
    with pytest.raises(proftune.FormatError, match="bad.csv.*2"):
        proftune.open_profile("bad.csv")
    profile = proftune.open_profile(heat)
    with pytest.raises(proftune.ArgumentError, match="nowhere"):
        profile.column("nowhere")
    with pytest.raises(ValueError, match="CYCLES"):
        profile.to_pandas("CYCLES")
    with pytest.raises(proftune.ArgumentError, match="8 threads"):
        profile.metadata(8)
    assert capfd.readouterr() == ("", "")

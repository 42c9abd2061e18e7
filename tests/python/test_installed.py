"""What every way of installing must give."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import proftune
import pytest


def command(*words):
    return json.loads(subprocess.check_output(["proftune", "--json", *words]))


def test_the_command_is_a_program_and_not_a_script():
    assert Path(shutil.which("proftune")).read_bytes().startswith(b"\x7fELF")
    assert subprocess.check_output(["proftune", "--version"], text=True) == f"proftune {proftune.__version__}\n"


def test_the_loader_does_not_take_the_module_for_the_c_library():
    with pytest.raises(OSError):
        ctypes.CDLL("libproftune.so.0", os.RTLD_NOLOAD)


def test_accelerating(job, total):
    assert command("run", "--", *job) == {"exit_status": 0}
    assert proftune.run(job) == 0
    fast = proftune.explain(job, settings=proftune.Settings(accelerate=True))
    assert fast.time.codec < proftune.explain(job).time.codec / 3
    assert Path("total.txt").read_text() == total * 4


def test_explaining(job):
    explanation = proftune.explain(job)
    dataset = explanation.datasets[0]
    assert (dataset.name, dataset.reads, dataset.bytes_wanted) == ("/image", 25, 25 * 12_000 * 4)
    assert explanation.sites[0].location.endswith("job.py:4")
    assert explanation.advice[0].rule in ("chunk_cache_too_small", "chunk_shape")
    assert explanation.advice[0].rule in str(explanation)
    assert explanation.to_dict()["datasets"][0]["chunk"] == [256, 200]


def test_tuning(job, image, total):
    tuning = proftune.tune(job)
    assert tuning.verified.verdict == "faster" and tuning.verified.speedup.low > 1
    assert Path("total.txt").read_text() == total
    assert tuning.settings["rdcc_nbytes"] >= image.nbytes
    with proftune.Settings(rdcc_nbytes=tuning.settings["rdcc_nbytes"]).open("data.h5") as file:
        assert isinstance(file, h5py.File) and file["image"].id.get_access_plist().get_chunk_cache()[1] >= image.nbytes


def test_a_profile_in_pandas():
    Path("run.csv").write_text("rank,region,time (us)\n0,solve,3\n1,solve,5\n1,output,2\n")
    table = proftune.open_profile("run.csv").to_pandas()
    assert table[["rank", "event", "exclusive"]].values.tolist() == [[1, "output", 2], [0, "solve", 3], [1, "solve", 5]]
    assert table["calls"].isna().all()


def test_mypy_accepts_a_script_and_finds_its_mistakes():
    def mypy(script):
        words = [sys.executable, "-m", "mypy", "--strict", "--config-file=", script]
        return subprocess.run(words, text=True, capture_output=True, check=False).stdout

    script = Path(__file__).with_name("users_script.py")
    assert mypy(script).startswith("Success")
    Path("wrong.py").write_text(script.read_text() + "step('one')\nproftune.explain(['x']).wall_second\n")
    assert "Found 2 errors" in mypy("wrong.py")

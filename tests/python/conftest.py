import os
import subprocess
import sys
from pathlib import Path

import h5py
import numpy
import pytest

ROOT = Path(__file__).resolve().parents[2]
# It reads rows of chunks that together exceed HDF5's default cache, in every release.
JOB = """import sys, h5py
with h5py.File(sys.argv[1]) as file:
    image = file["image"]
    total = sum(int(image[row].sum()) for row in range(0, 250, 10))
open("total.txt", "a").write(f"{total}\\n")
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("PROFTUNE_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def heat():
    return ROOT / "examples/heat.profile"


@pytest.fixture
def image():
    values = numpy.random.default_rng(1).integers(0, 50, (256, 12_000), dtype="int32")
    with h5py.File("data.h5", "w") as file:
        file.create_dataset("image", data=values, chunks=(256, 200), compression="gzip", compression_opts=1)
    return values


@pytest.fixture
def job(image):
    Path("job.py").write_text(JOB)
    return [sys.executable, "job.py", Path("data.h5")]


@pytest.fixture
def total(image):
    return f"{image[0:250:10].sum()}\n"


@pytest.fixture
def python():
    def run(code, **environment):
        command = [sys.executable, "-c", code]
        return subprocess.run(command, env={**os.environ, **environment}, check=True, text=True, capture_output=True)

    return run

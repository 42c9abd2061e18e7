import logging
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import h5py
import proftune
import pytest

SLEEPER = ["sh", "-c", "echo $$ >id.new && mv id.new id && exec sleep 600"]


def test_repacking(job, image, total, caplog):
    with caplog.at_level(logging.INFO, "proftune"):
        repacking = proftune.repack("data.h5", Path("new.h5"), job, budget="1h")
    assert repacking.written and repacking.verified.verdict == "faster"
    assert "will run once" in caplog.text
    (layout,) = repacking.datasets
    with h5py.File("new.h5") as file:
        assert (file["image"][...] == image).all()
        assert (list(file["image"].chunks), layout.old_chunk) == (layout.chunk, [256, 200])
    assert Path("total.txt").read_text() == total


def test_recordings(job):
    subprocess.run(["proftune", "record", "--out", "recording", "--", *job], check=True)
    assert proftune.explain(recording="recording").datasets[0].reads == 25
    tuning = proftune.tune(recording=Path("recording"), read_latency=0.002, memory=1 << 30)
    assert tuning.verified is None and tuning.to_dict()["read_latency"] == 0.002
    assert proftune.repack("data.h5", "new.h5", recordings="recording").verified is None


def test_a_program_with_nothing_to_gain(image):
    program = [sys.executable, "-c", "import h5py; h5py.File('data.h5').close()"]
    assert dict(proftune.tune(program).settings) == {}
    repacking = proftune.repack("data.h5", "new.h5", program)
    assert not repacking.written and repacking.why_not_written and not Path("new.h5").exists()


@pytest.mark.parametrize(
    "call", [proftune.run, proftune.explain, proftune.tune, lambda c: proftune.repack("data.h5", "new.h5", c)]
)
def test_an_interrupt_ends_the_program_and_leaves_nothing(call, image, tmp_path, monkeypatch):
    def interrupt():
        while not Path("id").exists():
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    # A job in the background starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        call(SLEEPER)
    assert not Path("/proc", Path("id").read_text().strip()).exists()
    assert (os.listdir(tmp_path / "temporary"), sorted(os.listdir())) == ([], ["data.h5", "id"])


def test_failures(job):
    with pytest.raises(TypeError, match="as a list"):
        proftune.explain("python job.py")
    with pytest.raises(proftune.ProgramError, match="no-such-program"):
        proftune.tune(["no-such-program"])
    with pytest.raises(proftune.ArgumentError, match="empty"):
        proftune.run([])
    with pytest.raises(proftune.ArgumentError, match="budget"):
        proftune.tune(job, budget="soon")
    with pytest.raises(proftune.ArgumentError, match="runs"):
        proftune.tune(job, runs=1)
    with pytest.raises(TypeError):
        proftune.explain(recording=["touch", "ran"])
    assert not Path("ran").exists()
    with pytest.warns(UserWarning, match="HDF5"):
        proftune.explain(["true"])
    with pytest.warns(UserWarning, match="status 3"):
        assert proftune.explain(["sh", "-c", '"$@"; exit 3', "sh", *job]).exit_status == 3

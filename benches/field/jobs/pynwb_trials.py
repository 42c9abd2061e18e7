"""A sum over trials, as in the PyNWB tutorial, from the 10 MB chunks that NWB advises. The cure is smaller chunks."""

from datetime import UTC, datetime

import numpy as np
from pynwb import NWBHDF5IO, H5DataIO, NWBFile
from pynwb.ecephys import ElectricalSeries

from job import main

SAMPLES, CHANNELS = 600_000, 64


def write_session(path: str, chunk_samples: int) -> None:
    session = NWBFile("s", "id", datetime(2024, 1, 1, tzinfo=UTC))
    shank = session.create_electrode_group("shank", "d", "CA1", session.create_device("probe"))
    for _ in range(CHANNELS):
        session.add_electrode(group=shank, location="CA1")
    electrodes = session.create_electrode_table_region(list(range(CHANNELS)), "all")
    voltages = (np.random.default_rng(7).standard_normal((SAMPLES, CHANNELS), dtype="f4") * 30).astype("i2")
    data = H5DataIO(voltages, compression="gzip", chunks=(chunk_samples, CHANNELS))
    session.add_acquisition(ElectricalSeries(name="lfp", data=data, electrodes=electrodes, rate=1000.0))
    for start in np.arange(5, 590, 20.0):
        session.add_trial(start_time=start, stop_time=start + 1)
    with NWBHDF5IO(path, "w") as file:
        file.write(session)


def make() -> None:
    write_session("session.nwb", 78125)
    write_session("rechunked.nwb", 1000)


def run(path: str = "session.nwb") -> None:
    with NWBHDF5IO(path, "r") as file:
        session = file.read()
        lfp = session.acquisition["lfp"]
        starts = [int(time * lfp.rate) for time in session.trials["start_time"][:]]
        print(np.sum([lfp.data[start : start + 1000, :] for start in starts], dtype="i8"))


def cured() -> None:
    run("rechunked.nwb")


main(make, run, cured)

"""Each of an instrument's 4,000 settings is saved as an attribute of one group. The cure saves them as one table."""

import h5py
import numpy as np

from job import main

SETTINGS = {f"crate{number // 100:02}.channel{number % 100:02}.gain": 1 + number / 8 for number in range(4000)}
CHECKED = "crate17.channel42.gain"


def make() -> None:
    """The job has no input."""


def run() -> None:
    with h5py.File("settings.h5", "w") as file:
        instrument = file.create_group("instrument")
        for name, value in SETTINGS.items():
            instrument.attrs[name] = value
        print(len(instrument.attrs), instrument.attrs[CHECKED])


def cured() -> None:
    with h5py.File("settings.h5", "w") as file:
        file["instrument"] = np.array(list(SETTINGS.items()), dtype=[("name", "S32"), ("value", "f8")])
        saved = dict(file["instrument"][:].tolist())
        print(len(saved), saved[CHECKED.encode()])


main(make, run, cured)

"""Reads each of 2,000 small datasets, which takes thousands of small reads of the file."""

import h5py
import numpy as np

from job import main

SPECTRA, CHANNELS = 2_000, 256


def make() -> None:
    with h5py.File("spectra.h5", "w") as file:
        for number, spectrum in enumerate(np.random.default_rng(4).integers(0, 4096, (SPECTRA, CHANNELS), dtype="i4")):
            file[f"spectra/{number:06}"] = spectrum


def run() -> None:
    with h5py.File("spectra.h5") as file:
        print(sum(int(spectrum[:].sum()) for spectrum in file["spectra"].values()))


main(make, run)

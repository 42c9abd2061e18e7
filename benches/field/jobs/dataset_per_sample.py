"""A mean over spectra that are each stored as a dataset of their own. The cure stores them as rows of one dataset."""

import h5py
import numpy as np

from job import main

SPECTRA, CHANNELS = 8_000, 64


def make() -> None:
    spectra = np.random.default_rng(4).integers(0, 4096, (SPECTRA, CHANNELS), dtype="i4")
    with h5py.File("spectra.h5", "w") as file:
        for number, spectrum in enumerate(spectra):
            file[f"spectra/{number:06}"] = spectrum
    with h5py.File("stacked.h5", "w") as file:
        file["spectra"] = spectra


def run() -> None:
    with h5py.File("spectra.h5") as file:
        print(np.mean([spectrum[:] for spectrum in file["spectra"].values()]))


def cured() -> None:
    with h5py.File("stacked.h5") as file:
        print(np.mean(file["spectra"][:]))


main(make, run, cured)

"""A loop looks up a dataset by name and reads one number on each pass. The cure reads the array once."""

import h5py
import numpy as np

from job import main

COUNT = 14_000


def make() -> None:
    with h5py.File("events.h5", "w") as file:
        file["energy"] = np.arange(COUNT) % 97


def run() -> None:
    with h5py.File("events.h5") as file:
        print(sum(int(file["energy"][event]) for event in range(COUNT)))


def cured() -> None:
    with h5py.File("events.h5") as file:
        energy = file["energy"][:]
        print(sum(int(energy[event]) for event in range(COUNT)))


main(make, run, cured)

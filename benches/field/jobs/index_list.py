"""The events that pass a cut are read by a list of indices. The cure reads all the rows, and picks in NumPy."""

import h5py
import numpy as np

from job import main

EVENTS = 2_000_000


def make() -> None:
    random = np.random.default_rng(3)
    with h5py.File("events.h5", "w") as file:
        file["energy"] = random.exponential(10, EVENTS)
        file["hits"] = random.integers(0, 1000, (EVENTS, 4), dtype="i4")


def run() -> None:
    with h5py.File("events.h5") as file:
        passed = np.flatnonzero(file["energy"][:] > 7)
        hits = file["hits"]
        chosen = hits[passed, :]  # This is the planted line.
        print(int(chosen.sum()))


def cured() -> None:
    with h5py.File("events.h5") as file:
        passed = np.flatnonzero(file["energy"][:] > 7)
        print(int(file["hits"][:][passed, :].sum()))


main(make, run, cured)

"""One pixel's history in an unchunked film costs a 64 KiB read for each byte. The cure is chunks long in time."""

import h5py
import numpy as np

from job import main

SHAPE, PIXELS = (1400, 256, 256), 120


def make() -> None:
    film = np.random.default_rng(1).integers(0, 255, SHAPE, dtype="u1")
    for path, chunk in (("film.h5", None), ("rechunked.h5", (700, 32, 32))):
        with h5py.File(path, "w") as file:
            file.create_dataset("film", data=film, chunks=chunk)


def run(path: str = "film.h5", seed: int = 2) -> None:
    with h5py.File(path) as file:
        film = file["film"]
        print(sum(int(film[:, y, x].sum()) for y, x in np.random.default_rng(seed).integers(0, 256, (PIXELS, 2))))


def cured() -> None:
    run("rechunked.h5")


def shifted() -> None:
    run(seed=3)


main(make, run, cured, shifted)

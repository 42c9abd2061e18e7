"""A helper opens the file for each spectral band, so the same chunks are decoded for every band.

The cure opens it once, with a cache that holds one layer of chunks.
"""

import h5py
import numpy as np

from job import main

SHAPE, CHUNK, BANDS = (500, 400, 54), (100, 40, 27), 36


def make() -> None:
    with h5py.File("cube.h5", "w") as file:
        cube = np.random.default_rng(1).integers(0, 16, SHAPE, dtype="i2")
        file.create_dataset("cube", data=cube, chunks=CHUNK, compression="gzip", compression_opts=1)


def brightness(band: int) -> int:
    with h5py.File("cube.h5") as file:
        return int(file["cube"][:, :, band].sum())


def run() -> None:
    print(sum(brightness(band) for band in range(BANDS)))


def cured() -> None:
    with h5py.File("cube.h5", rdcc_nbytes=32 << 20) as file:
        cube = file["cube"]
        print(sum(int(cube[:, :, band].sum()) for band in range(BANDS)))


main(make, run, cured)

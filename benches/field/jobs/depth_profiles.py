"""Each vertical profile of a netCDF volume crosses more chunks than the cache holds. The cure is a larger cache."""

import netCDF4
import numpy as np

from job import main

LEVELS, SIDE, POINTS = 80, 512, 14


def make() -> None:
    with netCDF4.Dataset("ocean.nc", "w") as file:
        for dimension, size in (("depth", LEVELS), ("y", SIDE), ("x", SIDE)):
            file.createDimension(dimension, size)
        salt = file.createVariable(
            "salt", "f4", ("depth", "y", "x"), zlib=True, complevel=1, chunksizes=(1, SIDE, SIDE)
        )
        plane = np.add.outer(np.arange(SIDE), np.arange(SIDE)) // 16
        for level in range(LEVELS):
            salt[level] = plane + level


def run() -> None:
    with netCDF4.Dataset("ocean.nc") as file:
        print(sum(int(file["salt"][:, 7 * point, 11 * point].sum()) for point in range(POINTS)))


def cured() -> None:
    netCDF4.set_chunk_cache(128 << 20)
    run()


main(make, run, cured)

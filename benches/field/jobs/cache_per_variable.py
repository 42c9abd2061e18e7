"""Open netCDF files are read once, yet each variable keeps up to 64 MiB of chunks. The cure is a small cache."""

import netCDF4
import numpy as np

from job import main

PATHS = [f"member_{number}.nc" for number in range(3)]
VARIABLES, STEPS, SIDE = 4, 48, 512


def make() -> None:
    for member, path in enumerate(PATHS):
        with netCDF4.Dataset(path, "w") as file:
            for dimension, size in (("time", None), ("y", SIDE), ("x", SIDE)):
                file.createDimension(dimension, size)
            for number in range(VARIABLES):
                field = file.createVariable(
                    f"field{number}", "f4", ("time", "y", "x"), zlib=True, complevel=1, chunksizes=(1, SIDE, SIDE)
                )
                for step in range(STEPS):
                    field[step] = np.full((SIDE, SIDE), member + number + step, "f4")


def run() -> None:
    files = [netCDF4.Dataset(path) for path in PATHS]
    print(sum(int(field[step].max()) for file in files for step in range(STEPS) for field in file.variables.values()))
    for file in files:
        file.close()


def cured() -> None:
    netCDF4.set_chunk_cache(2 << 20)
    run()


main(make, run, cured)

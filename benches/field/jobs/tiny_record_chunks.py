"""A netCDF table on an unlimited dimension gets a 12-byte chunk for each row by default. The cure is long chunks."""

import netCDF4
import numpy as np

from job import main

ROWS, STEP = 150_000, 5_000


def make() -> None:
    for path, chunk in (("reports.nc", None), ("rechunked.nc", (16384, 6))):
        with netCDF4.Dataset(path, "w") as file:
            file.createDimension("report", None)
            file.createDimension("part", 6)
            stamp = file.createVariable("stamp", "i2", ("report", "part"), chunksizes=chunk)
            for start in range(0, ROWS, STEP):
                stamp[start : start + STEP] = (np.arange(start * 6, (start + STEP) * 6) % 59).reshape(STEP, 6)


def run(path: str = "reports.nc", first: int = 0) -> None:
    with netCDF4.Dataset(path) as file:
        print(int(file["stamp"][first:].sum(dtype="i8")))


def cured() -> None:
    run("rechunked.nc")


def shifted() -> None:
    run(first=7777)


main(make, run, cured, shifted)

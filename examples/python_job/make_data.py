"""Writes a year of made-up daily temperatures as a weather model would: one compressed map for each day."""

import sys

import numpy as np
from netCDF4 import Dataset

DAYS, ROWS, COLUMNS = 365, 180, 360


def main(path: str) -> None:
    random = np.random.default_rng(1)
    latitudes = np.linspace(-89.5, 89.5, ROWS)
    with Dataset(path, "w") as file:
        file.createDimension("time", None)
        file.createDimension("lat", ROWS)
        file.createDimension("lon", COLUMNS)
        file.createVariable("lat", "f4", ("lat",))[:] = latitudes
        file.createVariable("lon", "f4", ("lon",))[:] = np.linspace(-179.5, 179.5, COLUMNS)
        temperature = file.createVariable("temperature", "f4", ("time", "lat", "lon"), compression="zlib")
        temperature.units = "degC"
        angles = np.radians(latitudes)[:, np.newaxis]
        for day in range(DAYS):
            climate = 45 * np.cos(angles) - 18 - 15 * np.sin(angles) * np.cos(2 * np.pi * day / DAYS)
            temperature[day] = np.round(climate + random.normal(0, 3, (ROWS, COLUMNS)), 1)


if __name__ == "__main__":
    main(sys.argv[1])

"""Prints the mean temperature and the number of frost days of each city, from a year of daily maps."""

import sys

import numpy as np
from netCDF4 import Dataset

CITIES = {
    "Cairo": (30.0, 31.2),
    "Chicago": (41.9, -87.6),
    "Lima": (-12.0, -77.0),
    "Oslo": (59.9, 10.8),
    "Sydney": (-33.9, 151.2),
    "Tokyo": (35.7, 139.7),
}


def main(path: str) -> None:
    with Dataset(path) as file:
        latitudes, longitudes = file["lat"][:], file["lon"][:]
        for city, (latitude, longitude) in CITIES.items():
            row = np.abs(latitudes - latitude).argmin()
            column = np.abs(longitudes - longitude).argmin()
            year = file["temperature"][:, row, column]
            print(f"{city:12} mean {year.mean():5.1f} C, {(year < 0).sum():3} frost days")


if __name__ == "__main__":
    main(sys.argv[1])

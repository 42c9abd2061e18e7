"""Time series at four stations, from a year of maps. The cures are a cache for the year, or chunks long in time."""

import netCDF4
import numpy as np
import xarray as xr

import climate
from job import main


def make() -> None:
    climate.year()
    climate.year("rechunked.nc", (365, 20, 20))


def run(path: str = "t2m.nc") -> None:
    random, total = np.random.default_rng(0), 0.0
    with xr.open_dataset(path, engine="netcdf4") as maps:
        for lat, lon in zip(random.uniform(-60, 60, 4), random.uniform(0, 359, 4)):
            total += float(maps.t2m.sel(lat=lat, lon=lon, method="nearest").to_series().astype("f8").mean())
    print(round(total, 4))


def cured() -> None:
    netCDF4.set_chunk_cache(128 << 20)
    run()


def rechunked() -> None:
    run("rechunked.nc")


main(make, run, cured, rechunked)

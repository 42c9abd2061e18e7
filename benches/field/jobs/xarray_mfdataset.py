"""A monthly mean over daily files, as in the xarray guide. The cure takes another engine, and only one variable."""

import xarray as xr

import climate
from job import main

UNUSED = ("sp", "u10", "v10", "tp", "d2m")


def make() -> None:
    climate.days(("t2m", *UNUSED))


def run(engine: str = "h5netcdf", dropped: tuple[str, ...] | None = None) -> None:
    with xr.open_mfdataset("era_*.nc", combine="by_coords", engine=engine, drop_variables=dropped) as maps:
        print(round(float(maps.t2m.resample(time="MS").mean().mean()), 2))


def cured() -> None:
    run("netcdf4", UNUSED)


main(make, run, cured)

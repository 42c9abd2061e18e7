"""Makes the netCDF files of the climate jobs."""

import numpy as np
import pandas as pd
import xarray as xr

from job import main


def field(times: pd.DatetimeIndex, ny: int, nx: int, seed: int, names: tuple[str, ...]) -> xr.Dataset:
    """Gives global maps that are warm at the equator, with noise rounded as an instrument's is."""
    random = np.random.default_rng(seed)
    lat, lon = np.linspace(-89.5, 89.5, ny), np.arange(nx) * 360 / nx
    mean = (288 - 40 * np.sin(np.radians(lat)) ** 2)[None, :, None]
    variables = {}
    for name in names:
        values = (mean + random.standard_normal((len(times), ny, nx), dtype="f4")).round(2).astype("f4")
        variables[name] = (("time", "lat", "lon"), values, {"units": "K", "long_name": name})
    coordinates = {
        "time": times,
        "lat": ("lat", lat, {"units": "degrees_north", "standard_name": "latitude"}),
        "lon": ("lon", lon, {"units": "degrees_east", "standard_name": "longitude"}),
    }
    return xr.Dataset(variables, coordinates)


def year(path: str = "t2m.nc", chunk: tuple[int, int, int] = (1, 180, 360)) -> None:
    """The default is CMIP's layout: unlimited time, one map a chunk, shuffle and deflate."""
    encoding = {"t2m": {"zlib": True, "complevel": 1, "shuffle": True, "chunksizes": chunk}}
    maps = field(pd.date_range("2020-01-01", periods=365), 180, 360, 3, ("t2m",))
    maps.to_netcdf(path, unlimited_dims=["time"], encoding=encoding)


def months() -> None:
    names = ("tas", "pr", "psl")
    compressed = {name: {"zlib": True, "complevel": 4, "shuffle": True} for name in names}
    encoding = {**compressed, "time": {"units": "days since 2020-01-01", "dtype": "f8"}}
    for month, start in enumerate(pd.date_range("2020-01-01", periods=12, freq="MS")):
        maps = field(pd.date_range(start, periods=28), 96, 192, month, names)
        maps.to_netcdf(f"mon_{month:02}.nc", unlimited_dims=["time"], encoding=encoding)


def days(names: tuple[str, ...]) -> None:
    for day, start in enumerate(pd.date_range("2020-01-01", periods=20)):
        maps = field(pd.date_range(start, periods=4, freq="6h"), 90, 180, day, names)
        maps.to_netcdf(f"era_{day:03}.nc", encoding={name: {"zlib": True, "complevel": 1} for name in names})


if __name__ == "__main__":
    main(year, months)

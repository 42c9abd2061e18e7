"""Reads the grid that calls.c makes. Usage: calls.py h5py|netcdf|pool|LIBRARY, where LIBRARY has read_grid."""

import ctypes
import sys
from concurrent.futures import ThreadPoolExecutor


def with_h5py():
    import h5py

    for column in range(16):
        with h5py.File("data.h5") as file:
            file["grid"][:, column]  # The planted line of h5py.


def with_netcdf():
    import netCDF4

    with netCDF4.Dataset("grid.h5") as file:
        file["grid"].set_var_chunk_cache(1 << 20)
        for column in range(16):
            file["grid"][:, column]  # The planted line of netcdf.


def with_pool():
    import h5py

    with h5py.File("data.h5") as file, ThreadPoolExecutor(1) as pool:
        grid = file["grid"]
        [pool.submit(grid.__getitem__, (slice(None), column)).result() for column in range(16)]  # The planted line of pool.


def with_library():
    ctypes.CDLL(sys.argv[1]).read_grid()  # The planted line of a library.


{"h5py": with_h5py, "netcdf": with_netcdf, "pool": with_pool}.get(sys.argv[1], with_library)()

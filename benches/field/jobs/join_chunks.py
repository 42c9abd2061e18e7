"""Joins the months as ncrcat does, but copies each compressed chunk without decoding it."""

import shutil
from pathlib import Path

import h5py

first, *others = sorted(Path().glob("mon_??.nc"))
shutil.copy(first, "out.nc")
with h5py.File("out.nc", "r+") as year:
    for path in others:
        with h5py.File(path) as month:
            start, days = len(year["time"]), len(month["time"])
            year["time"].resize(start + days, 0)
            year["time"][start:] = month["time"][:]
            for name in ("tas", "pr", "psl"):
                source, target = month[name], year[name]
                target.resize(start + days, 0)
                for day in range(days):
                    _, chunk = source.id.read_direct_chunk((day, 0, 0))
                    target.id.write_direct_chunk((start + day, 0, 0), chunk)

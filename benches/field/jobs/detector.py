"""Counts in three regions of an Eiger scan, stored a frame a chunk by a plugin. The cure is small, deep chunks."""

import h5py
import hdf5plugin
import numpy as np

from job import main

FRAMES, HEIGHT, WIDTH = 300, 1065, 1030
REGIONS = [(100, 150, 100, 150), (500, 560, 480, 540), (900, 950, 200, 300)]


def make() -> None:
    counts = np.random.default_rng(10).poisson(0.3, (1100, WIDTH)).astype("u4")
    codec = hdf5plugin.Bitshuffle(cname="lz4")
    for path, chunk in (("eiger.h5", (1, HEIGHT, WIDTH)), ("rechunked.h5", (38, 60, 60))):
        with h5py.File(path, "w") as file:
            scan = file.create_dataset("entry/data/data", (FRAMES, HEIGHT, WIDTH), "u4", chunks=chunk, **codec)
            for start in range(0, FRAMES, chunk[0]):
                stop = min(start + chunk[0], FRAMES)
                scan[start:stop] = [np.roll(counts, frame * 7919)[:HEIGHT] for frame in range(start, stop)]


def run(path: str = "eiger.h5", shift: int = 0) -> None:
    with h5py.File(path, "r") as file:
        scan = file["entry/data/data"]
        print([int(scan[:, top:bottom, left:right].sum()) for top, bottom, left, right in np.add(REGIONS, shift)])


def cured() -> None:
    run("rechunked.h5")


def shifted() -> None:
    run(shift=37)


main(make, run, cured, shifted)

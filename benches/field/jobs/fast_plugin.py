"""Reads frames under LZ4 exactly twice, so keeping the decoded chunks costs time and never repays it."""

import h5py
import hdf5plugin
import numpy as np

from job import main

FRAMES, SIDE = 400, 512


def make() -> None:
    frames = np.random.default_rng(6).poisson(0.5, (FRAMES, SIDE, SIDE)).astype("u2")
    with h5py.File("frames.h5", "w") as file:
        file.create_dataset("frames", data=frames, chunks=(1, SIDE, SIDE), **hdf5plugin.Bitshuffle())


def run() -> None:
    with h5py.File("frames.h5") as file:
        frames = file["frames"]
        print([sum(int(frames[frame].max()) for frame in range(FRAMES)) for _ in range(2)])


main(make, run)

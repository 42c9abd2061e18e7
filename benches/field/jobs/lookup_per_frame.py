"""A loop looks up its dataset for each frame, and loses the chunk cache each time. The cure keeps the dataset open."""

import h5py
import numpy as np

from job import main

FRAMES, SIDE = 320, 96


def make() -> None:
    frames = np.random.default_rng(5).poisson(3, (FRAMES, SIDE, SIDE)).astype("u2")
    with h5py.File("movie.h5", "w") as file:
        file.create_dataset("frames", data=frames, chunks=(40, SIDE, SIDE), compression="gzip", compression_opts=1)


def run() -> None:
    with h5py.File("movie.h5") as file:
        print(sum(int(file["frames"][frame].max()) for frame in range(FRAMES)))


def cured() -> None:
    with h5py.File("movie.h5") as file:
        frames = file["frames"]
        print(sum(int(frames[frame].max()) for frame in range(FRAMES)))


main(make, run, cured)

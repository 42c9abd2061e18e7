"""A PyTorch-style loader reads shuffled images from chunks that h5py chose. The cure is one image a chunk."""

import multiprocessing

import h5py
import numpy as np
from numpy.typing import NDArray

from job import main

IMAGES = 6000


class Samples:
    """Each worker opens the file at its first sample, as the PyTorch forum advises."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.file: h5py.File | None = None

    def __getitem__(self, index: int) -> tuple[NDArray[np.uint8], int]:
        if self.file is None:
            self.file = h5py.File(self.path, "r")
        return self.file["images"][index], self.file["labels"][index]


samples = Samples("train.h5")


def make() -> None:
    random = np.random.default_rng(6)
    blocks = random.integers(0, 200, (IMAGES, 8, 8, 3), dtype="u1").repeat(8, 1).repeat(8, 2)
    images = blocks + random.integers(0, 8, (IMAGES, 64, 64, 3), dtype="u1")
    labels = random.integers(0, 10, IMAGES)
    for path, chunk in (("train.h5", None), ("rechunked.h5", (1, 64, 64, 3))):
        with h5py.File(path, "w") as file:
            file.create_dataset("images", data=images, compression="gzip", chunks=chunk)
            file.create_dataset("labels", data=labels)


def load_batch(indices: NDArray[np.int64]) -> int:
    return sum(int(image.sum()) + int(label) for image, label in (samples[index] for index in indices))


def run(seed: int = 0) -> None:
    batches = np.random.default_rng(seed).permutation(IMAGES)[:48].reshape(-1, 8)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(sum(pool.map(load_batch, batches)))


def cured() -> None:
    samples.path = "rechunked.h5"
    run()


def shifted() -> None:
    run(seed=1)


main(make, run, cured, shifted)

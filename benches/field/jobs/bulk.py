"""Single operations on about 100 MB through plain h5py. Each form prints its seconds, and a digest of the values."""

import os
import sys
import time
import zlib
from collections.abc import Callable

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.generic]


def maps(steps: int) -> Array:
    """Global maps that are warm at the equator, with noise rounded as an instrument's is."""
    mean = 288 - 40 * np.sin(np.radians(np.linspace(-89.75, 89.75, 360)))[None, :, None] ** 2
    return np.asarray((mean + np.random.default_rng(1).standard_normal((steps, 360, 720), dtype="f4")).round(2), "f4")


def make() -> None:
    counts = np.random.default_rng(2).poisson(0.3, (100, 512, 1024)).astype("u2")
    with h5py.File("bulk.h5", "w") as file:
        file.create_dataset("maps", data=maps(100), chunks=(1, 360, 720), compression="gzip", shuffle=True)
        file.create_dataset("automatic", data=maps(100), chunks=True, compression="gzip")
        file.create_dataset("counts", data=counts, chunks=(1, 512, 1024), compression="gzip", shuffle=True)
        # For the bare decoder: each stored chunk after its length.
        for name, dataset in file.items():
            with open(f"{name}.chunks", "wb") as dump:
                dump.write(np.array([np.prod(dataset.chunks) * dataset.dtype.itemsize], "<u8").tobytes())
                for number in range(dataset.id.get_num_chunks()):
                    _, stored = dataset.id.read_direct_chunk(dataset.id.get_chunk_info(number).chunk_offset)
                    dump.write(len(stored).to_bytes(8, "little") + stored)


def timed(operation: Callable[[], Array]) -> None:
    start = time.perf_counter()
    values = operation()
    print(time.perf_counter() - start, zlib.crc32(values.tobytes()))


def read(name: str) -> None:
    with h5py.File("bulk.h5") as file:
        dataset = file[name]
        timed(lambda: dataset[...])


def hidefix(name: str) -> None:
    import hidefix as reader

    dataset = reader.Index("bulk.h5").dataset(name)
    timed(lambda: dataset[()])


def each_chunk(name: str) -> None:
    with h5py.File("bulk.h5") as file:
        dataset = file[name]
        timed(lambda: np.array([dataset[step][7, 7] for step in range(len(dataset))]))


def write(name: str) -> None:
    values = maps(50)

    def store() -> Array:
        with h5py.File("out.h5", "w") as file:
            file.create_dataset(name, data=values, chunks=(1, 360, 720), compression="gzip", shuffle=True)
        return values

    if os.path.exists("out.h5"):
        os.remove("out.h5")
    timed(store)


if sys.argv[1] == "make":
    make()
else:
    {form.__name__: form for form in (read, hidefix, each_chunk, write)}[sys.argv[1]](sys.argv[2])

"""Single operations on about 100 MB through plain h5py.

Usage: bulk.py make | bulk.py FORM NAME. A form prints its seconds with the opening, and a digest of the values.
"""

import sys
import time
import zlib
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.generic]


def maps(steps: int) -> Array:
    """Global maps that are warm at the equator, with noise rounded as an instrument's is."""
    mean = 288 - 40 * np.sin(np.radians(np.linspace(-89.75, 89.75, 360)))[None, :, None] ** 2
    return np.asarray((mean + np.random.default_rng(1).standard_normal((steps, 360, 720), dtype="f4")).round(2), "f4")


def store(name: str, values: Array, chunk: tuple[int, ...] | bool, shuffle: bool) -> None:
    with h5py.File(f"{name}.h5", "w") as file:
        dataset = file.create_dataset("data", data=values, chunks=chunk, compression="gzip", shuffle=shuffle)
        if name == "out":
            return
        # For the bare decoder: a chunk's size, and then each stored chunk after its length.
        with open(f"{name}.chunks", "wb") as dump:
            dump.write(int(np.prod(dataset.chunks) * values.itemsize).to_bytes(8, "little"))
            for number in range(dataset.id.get_num_chunks()):
                _, stored = dataset.id.read_direct_chunk(dataset.id.get_chunk_info(number).chunk_offset)
                dump.write(len(stored).to_bytes(8, "little") + stored)


def make() -> None:
    store("maps", maps(100), (1, 360, 720), shuffle=True)
    store("automatic", maps(100), True, shuffle=False)
    store("counts", np.random.default_rng(2).poisson(0.3, (100, 512, 1024)).astype("u2"), (1, 512, 1024), shuffle=True)


def timed(operation: Callable[[], Array]) -> None:
    start = time.perf_counter()
    values = operation()
    print(time.perf_counter() - start, zlib.crc32(values.tobytes()))


def read(name: str) -> None:
    timed(lambda: h5py.File(f"{name}.h5")["data"][...])


def hidefix(name: str) -> None:
    import hidefix as reader

    timed(lambda: reader.Index(f"{name}.h5").dataset("data")[()])


def each_chunk(name: str) -> None:
    dataset = h5py.File(f"{name}.h5")["data"]
    timed(lambda: np.array([dataset[step][7, 7] for step in range(len(dataset))]))


def write(name: str) -> None:
    values = maps(50)

    def operation() -> Array:
        store(name, values, (1, 360, 720), shuffle=True)
        return values

    Path(f"{name}.h5").unlink(missing_ok=True)
    timed(operation)


if sys.argv[1] == "make":
    make()
else:
    {form.__name__: form for form in (read, hidefix, each_chunk, write)}[sys.argv[1]](sys.argv[2])

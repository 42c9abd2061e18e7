"""A merge job spends nearly all its time writing columns at gzip level 9. The cure is level 6."""

import h5py
import numpy as np

from job import main

ROWS = 3_600_000


def make() -> None:
    with h5py.File("columns.h5", "w") as file:
        file["dof"] = np.random.default_rng(1).integers(0, 6, ROWS, dtype="i4")


def run(level: int = 9) -> None:
    with h5py.File("columns.h5") as source, h5py.File("out.h5", "w") as merged:
        column = source["dof"][:]
        merged.create_dataset("dof", data=column, compression="gzip", compression_opts=level, shuffle=True)
        merged.create_dataset("twice", data=2 * column[: ROWS // 8], compression="gzip", compression_opts=level)
    print(int(column.sum()))


def cured() -> None:
    run(6)


main(make, run, cured)

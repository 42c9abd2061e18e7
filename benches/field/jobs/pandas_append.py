"""Batches are appended to a table, as in the pandas guide. Each updates the indexes; the cure builds them once."""

import numpy as np
import pandas as pd

from job import main

BATCHES, ROWS = 30, 2000


def make() -> None:
    """The job has no input."""


def run(index_each_batch: bool = True) -> None:
    random = np.random.default_rng(2)
    with pd.HDFStore("log.h5", "w", complevel=5, complib="blosc") as store:
        for start in range(0, BATCHES * ROWS, ROWS):
            columns = {
                "sensor": random.integers(0, 50, ROWS),
                "value": random.normal(size=ROWS),
                "flag": random.integers(0, 3, ROWS),
            }
            batch = pd.DataFrame(columns, index=np.arange(start, start + ROWS))
            store.append("log", batch, data_columns=["sensor", "flag"], index=index_each_batch)
        if not index_each_batch:
            store.create_table_index("log", columns=True)
        print(len(store.select("log", "sensor == 7")))


def cured() -> None:
    run(index_each_batch=False)


main(make, run, cured)

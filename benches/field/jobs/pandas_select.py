"""One query for each security, as in the pandas guide. Each decodes the table again; the cure is a larger cache."""

import numpy as np
import pandas as pd

from job import main

ROWS = 1_500_000


def make() -> None:
    random = np.random.default_rng(1)
    columns = {
        "sid": random.integers(0, 500, ROWS),
        "price": random.normal(100, 5, ROWS).round(2),
        "size": random.integers(1, 1000, ROWS),
        "bid": random.normal(100, 5, ROWS).round(2),
    }
    ticks = pd.DataFrame(columns, index=pd.date_range("2024-01-01", periods=ROWS, freq="s"))
    ticks.to_hdf("ticks.h5", key="ticks", mode="w", format="table", data_columns=["sid"], complevel=5, complib="zlib")


def run(**cache: int) -> None:
    turnover = 0
    with pd.HDFStore("ticks.h5", "r", **cache) as store:
        for security in range(2):
            ticks = store.select("ticks", where=f"sid == {security}")
            turnover += (ticks.price * ticks["size"]).sum()
    print(round(turnover, 2))


def cured() -> None:
    run(CHUNK_CACHE_SIZE=64 << 20, CHUNK_CACHE_NELMTS=10007)


main(make, run, cured)

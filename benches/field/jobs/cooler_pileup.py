"""A Hi-C pile-up, as in the cooler manual. Each fetch opens the file twice; the cure keeps it and its datasets open."""

import cooler
import h5py
import numpy as np
import pandas as pd

from job import main

BIN = 10_000
DATASETS = ("pixels/bin1_id", "pixels/bin2_id", "pixels/count", "indexes/bin1_offset", "indexes/chrom_offset")


def make() -> None:
    random = np.random.default_rng(8)
    bins = cooler.binnify(pd.Series({"chr1": 200_000_000, "chr2": 150_000_000}), BIN)
    side = len(bins)
    rows = random.integers(0, side, 8_000_000)
    columns = rows + np.exp(random.uniform(0, 8, len(rows))).astype(int)
    cells, counts = np.unique((rows * side + columns)[columns < side], return_counts=True)
    pixels = pd.DataFrame({"bin1_id": cells // side, "bin2_id": cells % side, "count": counts})
    cooler.create_cooler("hic.cool", bins, pixels, ordered=True)


def run(store: str | h5py.File = "hic.cool") -> None:
    matrix = cooler.Cooler(store).matrix(balance=False)
    sites = np.random.default_rng(0).integers(100, 19000, 150) * BIN
    print(np.sum(sum(matrix.fetch(("chr1", site, site + 41 * BIN)) for site in sites)))


def cured() -> None:
    with h5py.File("hic.cool", "r", rdcc_nbytes=128 << 20, rdcc_nslots=10007) as file:
        # A dataset's chunk cache lasts only while the dataset is open.
        _held_open = [file[name] for name in DATASETS]
        run(file)


main(make, run, cured)

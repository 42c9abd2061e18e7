"""Checks proftune's statistics and correlations against NumPy and SciPy.

Usage: oracle.py PROFTUNE, in an empty folder.
"""

import itertools
import json
import subprocess
import sys

import numpy as np
from scipy import stats

RANDOM = np.random.default_rng(5)


def proftune(*words):
    return json.loads(subprocess.check_output([sys.argv[1], "--json", "profile", *words]))


def write(series):
    with open("table.csv", "w") as table:
        table.write("thread,event,metric,value\n")
        for name, values in series.items():
            table.writelines(f"{rank},{name},N,{float(value)!r}\n" for rank, value in enumerate(values) if not np.isnan(value))


def close(found, expected, *case, scale=0.0):
    assert abs(found - expected) <= 1e-9 * max(abs(expected), scale), (case, found, expected)


def exactly_shifted(values):
    """Near 1e15 NumPy's own mean is rounded to 1/8, so it is given the distances from the first value."""
    return values - values[0]


def awkward_series(threads):
    base = RANDOM.normal(size=threads)
    sparse = RANDOM.exponential(size=threads)
    sparse[RANDOM.random(threads) < 0.6] = np.nan
    return {
        "plain": 100 + 10 * base,
        "opposed": 50 - 3 * base + RANDOM.normal(size=threads),
        "huge": 1e15 + np.round(3 * base + RANDOM.normal(size=threads)),
        "huge too": 2e15 + np.round(RANDOM.normal(size=threads) * 2 - base),
        "ties": np.round(base + RANDOM.normal(size=threads)),
        "tiny": 1e-12 * RANDOM.exponential(size=threads),
        "sparse": sparse,
        "sparse with signs": sparse - 0.5 + base,
    }


def check_statistics(series):
    fractions = ["0", "0.1", "0.5", "0.99", "1"]
    for called_only, population in itertools.product([False, True], repeat=2):
        flags = ["--called-only"] * called_only + ["--population"] * population
        rows = proftune("stats", "table.csv", "--quantiles", ",".join(fractions), *flags)["events"]
        assert len(rows) == len(series)
        for row in rows:
            given = series[row["event"]]
            ranks = np.flatnonzero(~np.isnan(given)) if called_only else np.arange(len(given))
            values = np.nan_to_num(given)[ranks]
            shifted, ddof = exactly_shifted(values), 0 if population else 1
            expected = {
                "total": values.sum(),
                "mean": values.mean(),
                "variance": shifted.var(ddof=ddof),
                "standard_deviation": shifted.std(ddof=ddof),
                "min": values.min(),
                "max": values.max(),
                "imbalance": shifted.max() - shifted.mean(),
            }
            for key, value in expected.items():
                close(row[key], value, row["event"], key, flags)
            for fraction in fractions:
                close(row["quantiles"][fraction], np.quantile(values, float(fraction)), row["event"], fraction)
            extremes = [f"{ranks[place]}.0.0" for place in (values.argmin(), values.argmax())]
            assert [row["min_thread"], row["max_thread"]] == extremes, row


def check_pairs(series, *flags):
    result = proftune("correlate", "table.csv", "--top", "0", *flags)
    tested = len(series) - 1 if "--baseline" in flags else len(series) * (len(series) - 1) // 2
    assert len(result["pairs"]) == result["pairs_tested"] == tested
    for pair in result["pairs"]:
        names = [pair[side]["event"] for side in ("baseline", "comparison")]
        assert names == sorted(names) or "--baseline" in flags
        x, y = (np.nan_to_num(series[name]) for name in names)
        shifted = exactly_shifted(x), exactly_shifted(y)
        line = stats.linregress(*shifted)
        test = stats.spearmanr(x, y) if "--spearman" in flags else stats.pearsonr(*shifted)
        close(pair["correlation"], test.statistic, names, flags, scale=1e-3)
        close(pair["slope"], line.slope, names, "slope")
        close(pair["intercept"], y.mean() - line.slope * x.mean(), names, "intercept", scale=abs(y.mean()) * 1e-3)
        close(pair["p_uncorrected"], test.pvalue, names, "p", scale=1e-280)
        close(pair["p_value"], min(1, test.pvalue * tested), names, "corrected p", scale=1e-280)


def check_strongest(common):
    """More series than one tile holds. With a large common part, single precision cannot rank them."""
    values = RANDOM.normal(size=(700, 150)) + common * RANDOM.normal(size=150)
    write({f"e{index:03}": row for index, row in enumerate(values)})
    matrix = np.abs(np.triu(np.corrcoef(values), 1))
    for top in (1, 30, 2000):
        pairs = proftune("correlate", "table.csv", "--top", str(top))["pairs"]
        for pair, expected in zip(pairs, np.sort(matrix, axis=None)[::-1][:top], strict=True):
            place = tuple(int(pair[side]["event"][1:]) for side in ("baseline", "comparison"))
            assert abs(abs(pair["correlation"]) - expected) < 2e-12 and abs(matrix[place] - expected) < 2e-12, pair


for thread_count in (13, 1000):
    awkward = awkward_series(thread_count)
    write(awkward)
    check_statistics(awkward)
    for method in ([], ["--spearman"]):
        check_pairs(awkward, *method)
        check_pairs(awkward, "--baseline", "huge", *method)
for common_part in (0, 3, 300):
    check_strongest(common_part)
print("agreed")

"""The results of `explain`, `tune` and `repack`. Fields are named as in the command's JSON, and times are seconds."""

from dataclasses import dataclass
from typing import Literal

from ._result import Advice, Result
from ._settings import Settings


@dataclass(frozen=True)
class TimeSplit:
    """The time in compression filters, in reads and writes, in the rest of HDF5, and outside it."""

    codec: float
    storage: float
    library: float
    outside: float


@dataclass(frozen=True)
class FileCost:
    """The time of all calls on one file."""

    path: str
    opens: int
    seconds: float


@dataclass(frozen=True)
class DatasetCost:
    """The calls on one dataset. HDF5 moved `bytes_moved` to serve the `bytes_wanted` that the program selected."""

    path: str
    name: str
    opens: int
    reads: int
    writes: int
    bytes_wanted: int
    bytes_moved: int
    seconds: float


@dataclass(frozen=True)
class SiteCost:
    """The HDF5 calls from one line of the program, given as `FILE:LINE`."""

    location: str
    function: str
    calls: int
    seconds: float


@dataclass(frozen=True, repr=False)
class Explanation(Result):
    """Where an HDF5 program's time went. Each list has the costliest first."""

    wall_seconds: float | None
    exit_status: int | None
    time: TimeSplit | None
    files: list[FileCost]
    datasets: list[DatasetCost]
    sites: list[SiteCost]
    advice: list[Advice]
    warnings: list[str]


@dataclass(frozen=True)
class Speedup:
    """How many times as fast the program ran, with a 99% interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Verification:
    """What `runs` pairs of real runs showed."""

    verdict: Literal["faster", "leaner", "no_gain", "inconclusive"]
    speedup: Speedup
    runs: int


@dataclass(frozen=True, repr=False)
class Tuning(Result):
    """`settings` is empty if nothing should change. `verified` is None if the gain is only a prediction."""

    settings: Settings
    verified: Verification | None
    advice: list[Advice]


@dataclass(frozen=True)
class NewLayout:
    """A dataset that changed. `chunk` is None for a contiguous one."""

    name: str
    chunk: list[int] | None
    filters: list[str]
    old_chunk: list[int] | None
    old_filters: list[str]


@dataclass(frozen=True, repr=False)
class Repacking(Result):
    """The new file exists only if `written`. `verified` is None if the gain is only a prediction."""

    written: bool
    why_not_written: str | None
    datasets: list[NewLayout]
    bytes_before: int
    bytes_after: int | None
    rewrite_seconds: float | None
    break_even_runs: int | None
    verified: Verification | None
    warnings: list[str]

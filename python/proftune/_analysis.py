"""The results of analysing a profile. Their fields are named as in the command's JSON."""

import html
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar, overload

from . import _native
from ._result import Advice, Result, typed

if TYPE_CHECKING:
    import pandas

Row = TypeVar("Row")


class Rows(Sequence[Row]):
    """A sequence of records, which prints as the command's table."""

    def __init__(self, report: _native.Report, key: str, record: type[Row]) -> None:
        self._report, self._record = report, record
        self._rows = json.loads(report.json())[key]

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> object:
        if isinstance(index, slice):
            return [typed(self._record, row) for row in self._rows[index]]
        return typed(self._record, self._rows[index])

    def to_pandas(self) -> "pandas.DataFrame":
        """The table with the columns that the command prints with `--csv`."""
        import pandas

        return pandas.json_normalize(self._rows, sep="_")

    def __repr__(self) -> str:
        return self._report.text().rstrip()

    def _repr_html_(self) -> str:
        return f'<pre style="max-height: 40rem; overflow: auto">{html.escape(repr(self))}</pre>'


@dataclass(frozen=True)
class EventStatistics:
    """One event across threads. `imbalance` is the maximum minus the mean."""

    event: str
    threads_called: int
    total: float
    mean: float
    variance: float
    standard_deviation: float
    min: float
    min_thread: str | None
    max: float
    max_thread: str | None
    imbalance: float
    quantiles: dict[float, float]


@dataclass(frozen=True)
class Series:
    """An event's values across threads, or a metadata field's."""

    event: str
    metric: str | None
    type: str


@dataclass(frozen=True)
class Correlation:
    """Two series that rise and fall together. `p_value` is corrected for the number of pairs tested."""

    baseline: Series
    comparison: Series
    correlation: float
    slope: float
    intercept: float
    p_value: float
    threads: int


@dataclass(frozen=True)
class HotSpot:
    """An event, and its share of the run from 0 to 1."""

    event: str
    share: float


@dataclass(frozen=True)
class Overview:
    """Where the run's time went. The four parts are shares that add up to 1."""

    seconds: float | None
    hot_spots: list[HotSpot]
    compute: float
    communication: float
    io: float
    idle: float
    parallel_efficiency: float | None


@dataclass(frozen=True, repr=False)
class Findings(Result):
    """What `Profile.advise` found, with the largest gain first."""

    overview: Overview | None
    advice: list[Advice]

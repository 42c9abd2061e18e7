"""A profile: what each thread of one run spent in each routine."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple
from warnings import warn

from . import _native
from ._analysis import Correlation, EventStatistics, Findings, Rows
from ._arguments import StrPath, listed
from ._errors import ArgumentError
from ._result import in_frame

# They are imported when used, so that a program with only timers starts as fast as without.
if TYPE_CHECKING:
    import numpy
    import pandas
    from numpy.typing import NDArray

ROUTINES_PRINTED = 20


class ThreadId(NamedTuple):
    """A thread of the run. `context` tells the processes of one rank apart."""

    rank: int
    context: int
    thread: int

    def __str__(self) -> str:
        """As the statistics and the command name it."""
        return f"{self.rank}.{self.context}.{self.thread}"


class Column(NamedTuple):
    """Read-only views of one event's values. `threads` has the index into `Profile.threads` of each value."""

    threads: "NDArray[numpy.uint32]"
    values: "NDArray[numpy.float64]"


class Profile:
    """One run's measurements, from `open_profile` or `Timers.profile`. Times are in microseconds.

    Wherever `metric` is left out, it is the time.
    """

    def __init__(self, native: _native.Profile) -> None:
        self._native = native

    @property
    def name(self) -> str:
        return self._native.name()

    @property
    def threads(self) -> list[ThreadId]:
        return [ThreadId(*thread) for thread in self._native.threads()]

    @property
    def events(self) -> list[str]:
        """The routines and regions, without call paths."""
        return self._native.events(False)

    @property
    def metrics(self) -> list[str]:
        return self._native.metrics()

    def metadata(self, thread: ThreadId | int | None = None) -> dict[str, str]:
        """The run's fields, and those of one of `threads`, which is given itself or by its index."""
        if thread is None:
            return dict(self._native.metadata(None))
        threads = self._native.threads()
        index = threads.index(thread) if isinstance(thread, tuple) and thread in threads else thread
        if isinstance(index, tuple) or not 0 <= index < len(threads):
            raise ArgumentError(f"{thread} is none of the profile's {len(threads)} threads")
        return dict(self._native.metadata(None) + self._native.metadata(index))

    def column(self, event: str, metric: str | None = None, value_type: str = "exclusive") -> Column:
        """An event's values with no copy. A routine's plain name will do, if only one event has it."""
        import numpy

        return Column(*map(numpy.asarray, self._native.column(event, metric, value_type)))

    def to_pandas(self, metric: str | None = None, *, call_paths: bool = False) -> "pandas.DataFrame":
        """A row for each event on each thread that has it. What the profile does not hold is NaN.

        `call_paths` adds call paths and samples, whose time the routines already count.
        """
        import numpy
        import pandas

        table = {name: numpy.array(values) for name, values in self._native.table(metric, call_paths).items()}
        threads = numpy.array(self._native.threads(), dtype="int64").reshape(-1, 3)[table.pop("thread")]
        names = numpy.array(self._native.events(True), dtype=object)[table.pop("event")]
        return pandas.DataFrame({**dict(zip(ThreadId._fields, threads.T, strict=True)), "event": names, **table})

    def select(
        self,
        events: str | Iterable[str] = (),
        *,
        exclude: str | Iterable[str] = (),
        groups: str | Iterable[str] = (),
        threads: str | Iterable[int | ThreadId] | None = None,
    ) -> "Profile":
        """The part that matches: patterns such as `"MPI_*"`, groups such as `"IO"`, and ranks such as `"0-3,7"`."""
        if threads is not None and not isinstance(threads, str):
            threads = ",".join(map(str, threads))
        return Profile(self._native.select(listed(events), listed(exclude), listed(groups), threads))

    def statistics(
        self,
        metric: str | None = None,
        value_type: str = "exclusive",
        *,
        called_only: bool = False,
        population: bool = False,
        call_paths: bool = False,
        quantiles: Iterable[float] = (0.25, 0.5, 0.75),
    ) -> Rows[EventStatistics]:
        """Each event across threads, the largest total first. `metric` can be an expression of metrics.

        A thread that never called an event counts as 0, unless `called_only`. `population` divides the variance by n.
        """
        given = {
            "metric": metric,
            "value_type": value_type,
            "called_only": called_only,
            "population": population,
            "call_paths": call_paths,
            "quantiles": list(quantiles),
        }
        return Rows(self._native.statistics(given), "events", EventStatistics)

    def correlate(
        self,
        baseline: str | None = None,
        comparison: str | None = None,
        *,
        metrics: str | Iterable[str] = (),
        value_types: str | Iterable[str] = ("exclusive", "metadata"),
        spearman: bool = False,
        min_share: float = 0.0,
        top: int | None = 20,
    ) -> Rows[Correlation]:
        """The pairs of events or metadata fields that vary together across threads, the strongest first.

        `baseline` and `comparison` each fix one side of the pairs. `top=None` lists all pairs.
        """
        if top is not None and top < 1:
            raise ArgumentError(f"top is {top}, but it must be at least 1, or None for all pairs")
        given = {
            "baseline": baseline,
            "comparison": comparison,
            "metrics": listed(metrics),
            "value_types": listed(value_types),
            "spearman": spearman,
            "min_share": min_share,
            "top": top,
        }
        return Rows(self._native.correlate(given), "pairs", Correlation)

    def advise(self, metric: str | None = None, *, rules: StrPath | Iterable[StrPath] = ()) -> Findings:
        """Where the time goes, and what to fix. `rules` names files of your own rules."""
        return Findings._of(self._native.advise(listed(rules), metric))

    def save_report(self, path: StrPath) -> None:
        """Writes the report as one HTML file."""
        self._native.summary(ROUTINES_PRINTED).write_html(path)

    def __repr__(self) -> str:
        return self._native.summary(ROUTINES_PRINTED).text().rstrip()

    def _repr_html_(self) -> str:
        return in_frame(self._native.summary(ROUTINES_PRINTED).html())


def open_profile(path: StrPath, *, salvage: bool = False) -> Profile:
    """Reads a profiler's file or folder, whose format is recognised by content.

    A damaged file is an error. With `salvage`, what is whole is loaded, and a warning names the rest.
    """
    native = _native.Profile(path, salvage)
    for message in native.warnings():
        warn(message, stacklevel=2)
    return Profile(native)

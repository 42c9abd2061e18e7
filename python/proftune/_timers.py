"""Timers for a program to measure itself with."""

import functools
import inspect
import os
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar, overload

from . import _native
from ._arguments import StrPath
from ._profile import Profile

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")
# A call of one of these returns before its body has run.
SUSPENDING = (inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction)


def write_when_worker_ends(_: object = None) -> None:
    from multiprocessing.util import Finalize

    Finalize(None, _native.write_timers, exitpriority=-1000)
    _native.write_timers_on_terminate()


@functools.cache
def watch_workers() -> None:
    """The workers of `multiprocessing` run no exit handlers. This process may be one, or may start some."""
    import multiprocessing.util

    multiprocessing.util.register_after_fork(_native, write_when_worker_ends)
    # A spawned worker imports the program before it knows its parent, but is named by then.
    if multiprocessing.current_process().name != "MainProcess":
        write_when_worker_ends()


class Timer:
    """A context manager and a decorator. Timers nest and recurse, and each thread has its own call paths."""

    def __init__(self, native: _native.Timer) -> None:
        self._native = native

    @property
    def calls(self) -> int:
        return self._native.read()[0]

    @property
    def seconds(self) -> float:
        """The time so far on all threads, with that of the timers inside it."""
        return self._native.read()[1]

    def __enter__(self) -> "Timer":  # noqa: PYI034
        self._native.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._native.end_scope()

    def __call__(self, function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
        if isinstance(function, type) or not callable(function):
            raise TypeError(f"a timer decorates a function, and {function!r} is none")
        if any(suspends(function) for suspends in SUSPENDING):
            raise TypeError("a generator or coroutine cannot be timed as a whole; time the blocks between its pauses")

        @functools.wraps(function)
        def timed(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
            with self:
                return function(*arguments, **keywords)

        return timed


class Timers:
    """A set of timers, whose overall time runs from now. With `PROFTUNE_OUT=DIR` it is written there at the end."""

    def __init__(self, name: str = "program", *, cpu_time: bool = False) -> None:
        self._native = _native.Timers(name, cpu_time)
        if os.environ.get("PROFTUNE_OUT"):
            watch_workers()

    @overload
    def timer(self, name: str, /, *, group: str | None = None) -> Timer: ...
    @overload
    def timer(
        self, function: Callable[Parameters, Returned], /, *, group: str | None = None
    ) -> Callable[Parameters, Returned]: ...
    def timer(self, subject: str | Callable[..., object], /, *, group: str | None = None) -> object:
        """The timer of this name. As a bare decorator, it takes the function's name.

        The advice knows the groups `MPI`, `IO` and `WAITING`.
        """
        if isinstance(subject, str):
            return Timer(self._native.timer(subject, group))
        module, name = getattr(subject, "__module__", None), getattr(subject, "__qualname__", type(subject).__name__)
        is_script = module in (None, "__main__", "__mp_main__")
        return self.timer(name if is_script else f"{module}.{name}", group=group)(subject)

    def set_metadata(self, key: str, value: object) -> None:
        """Records a fact about the run, such as the problem's size."""
        self._native.set_metadata(key, str(value))

    def profile(self) -> Profile:
        """The figures up to now."""
        return Profile(self._native.profile())

    def save(self, folder: StrPath) -> None:
        """Writes the figures up to now as TAU profiles. An earlier run there is moved into a folder of its own."""
        self._native.write(folder)

    def __repr__(self) -> str:
        return self._native.text().rstrip()

    def _repr_html_(self) -> str:
        return self.profile()._repr_html_()


making = threading.Lock()
made: list[Timers] = []


def timers() -> Timers:
    """The process's own timers, which start on first use."""
    if not made:
        with making:
            made[:] = made or [Timers()]
    return made[0]


@overload
def timer(name: str, /, *, group: str | None = None) -> Timer: ...
@overload
def timer(function: Callable[Parameters, Returned], /, *, group: str | None = None) -> Callable[Parameters, Returned]: ...
def timer(subject: str | Callable[..., object], /, *, group: str | None = None) -> object:
    """One of the process's own timers: `with timer("solve"):`, `@timer("solve")` or just `@timer`."""
    return timers().timer(subject, group=group)

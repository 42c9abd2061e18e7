"""Running, explaining and tuning an unmodified HDF5 program.

A command is a list, as for `subprocess.run`, and runs in this process's folder and environment. Ctrl-C ends the program,
clears up, and raises `KeyboardInterrupt`.
"""

import operator
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any, TypeAlias
from warnings import warn

from . import _native
from ._arguments import StrPath, listed
from ._errors import ArgumentError
from ._outcomes import Explanation, Repacking, Tuning
from ._settings import Settings

Command: TypeAlias = Sequence[StrPath]
AnySettings: TypeAlias = Mapping[str, Any] | StrPath
Time: TypeAlias = float | str | timedelta


def words(command: Command) -> list[str]:
    if isinstance(command, (str, bytes, os.PathLike)):
        raise TypeError(f'give the command as a list, such as ["python", "job.py"], and not as {command!r}')
    # What this process has printed must come out before what the program prints.
    if sys.stdout:
        sys.stdout.flush()
    return [os.fsdecode(word) for word in command]


def subject(command: Command | None, recording: StrPath | None) -> StrPath | list[str]:
    if command is not None and recording is None:
        return words(command)
    if recording is not None and command is None:
        return os.fspath(recording)
    raise TypeError("give either a command or a recording")


def with_unit(time: Time | None) -> str | None:
    if isinstance(time, timedelta):
        time = time.total_seconds()
    return time if time is None or isinstance(time, str) else f"{round(time * 1e9)}ns"


def reruns(prepare: str | None, runs: int | None, budget: Time | None) -> dict[str, object]:
    if runs is not None and not 2 <= operator.index(runs) <= 100:
        raise ArgumentError(f"runs is {runs}, but it must be from 2 to 100")
    return {"prepare": prepare, "runs": runs, "budget": with_unit(budget)}


def native(settings: AnySettings) -> _native.Settings:
    return (Settings(settings) if isinstance(settings, Mapping) else Settings.load(settings))._native


def run(command: Command, settings: AnySettings | None = None) -> int:
    """Runs a program with these settings, or else with the accelerator, and returns its exit status as a shell gives it."""
    status, problem = _native.run(words(command), native(Settings(accelerate=True) if settings is None else settings))
    if problem:
        warn(problem, stacklevel=2)
    return status


def explain(
    command: Command | None = None, *, recording: StrPath | None = None, settings: AnySettings | None = None
) -> Explanation:
    """Runs a program once, or reads a folder from `proftune record`, and says where the time goes and why.

    A program that fails is explained up to its end, with a warning.
    """
    if recording is not None and settings is not None:
        raise TypeError("settings apply to a command, and not to a recording")
    report = _native.explain(subject(command, recording), native(Settings() if settings is None else settings))
    explanation = Explanation._of(report)
    if explanation.exit_status:
        warn(f"the program ended with status {explanation.exit_status}; it is explained up to there", stacklevel=2)
    if not explanation.files:
        warn("; ".join(explanation.warnings) or "the program used no HDF5 file", stacklevel=2)
    return explanation


def tune(
    command: Command | None = None,
    *,
    recording: StrPath | None = None,
    memory: int | str | None = None,
    read_latency: Time | None = None,
    verify: bool = True,
    change_output: bool = False,
    prepare: str | None = None,
    runs: int | None = None,
    budget: Time | None = None,
) -> Tuning:
    """Finds the settings that suit a program, and reruns it to prove the gain. Files end as after one plain run.

    The keywords are the options of `proftune tune`. A size is bytes or text such as `"64MiB"`, and a time is seconds
    or text such as `"10min"`.
    """
    given = {
        "memory": None if memory is None else str(memory),
        "read_latency": with_unit(read_latency),
        "verify": verify,
        "change_output": change_output,
    }
    report, settings = _native.tune(subject(command, recording), given, reruns(prepare, runs, budget))
    return Tuning._of(report, settings=Settings._of(settings))


def repack(
    file: StrPath,
    out: StrPath,
    command: Command | None = None,
    *,
    recordings: StrPath | Iterable[StrPath] = (),
    max_size_ratio: float | None = None,
    any_filter: bool = False,
    newer_format: bool = False,
    prepare: str | None = None,
    runs: int | None = None,
    budget: Time | None = None,
) -> Repacking:
    """Copies `file` to `out` in the layout that suits a program, and proves the gain. If none, nothing is written.

    The keywords are the options of `proftune repack`, with `recordings` for `--for`.
    """
    given = {
        "recordings": listed(recordings),
        "max_size_ratio": max_size_ratio,
        "any_filter": any_filter,
        "newer_format": newer_format,
    }
    program = None if command is None else words(command)
    return Repacking._of(_native.repack(file, out, program, given, reruns(prepare, runs, budget)))

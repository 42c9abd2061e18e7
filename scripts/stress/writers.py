"""Signals and full disks during each command that writes. Its output must be the older one, or whole, or say so."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from harness import (
    ROOT,
    Result,
    build_scenarios,
    build_timers,
    build_traced,
    check,
    looping_functions,
    output,
    run,
    shell,
    tau_run,
    timed,
    value,
)

SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGKILL]
MOMENTS = [0.2, 0.5, 0.7, 0.85, 0.95]
OLDER = b"the older file\n"


@contextlib.contextmanager
def disk(size: str | None = None) -> Iterator[bool]:
    """An empty folder `out`, on a file system of its own if it has a size. Gives whether that could be mounted."""
    os.mkdir("out")
    mount = ["mount", "-t", "tmpfs", "-o", f"size={size}", "none", "out"]
    is_mounted = size is not None and subprocess.run(mount, capture_output=True, check=False).returncode == 0
    try:
        yield is_mounted
    finally:
        if is_mounted:
            shell("umount out")
        shutil.rmtree("out")


def troubles(
    command: str, prepare: Callable[[], object], judge: Callable[[Result], str | None], size: int, **environment: Any
) -> None:
    """Runs `command` into each trouble. `size` is about what it writes; `judge` gives what is wrong, if anything."""

    def attempt(kind: str, trouble: str, **caps: Any) -> None:
        result = run(command, **caps, **environment)
        wrong = "it panicked" if "panicked" in result.stderr else judge(result)
        check(kind, f"{command}, {trouble}", not wrong, f"{wrong}; {result}")

    with disk():
        prepare()
        seconds = timed(command, **environment)
    for number in SIGNALS:
        for moment in MOMENTS:
            # As a terminal or a batch system does, to the whole job.
            def send(process: int, number: int = number, moment: float = moment) -> None:
                time.sleep(seconds * moment)
                os.killpg(process, number)

            with disk():
                prepare()
                attempt(number.name, f"{number.name} at {moment}", during=send)
    for share in [0, 0.3, 0.9]:
        with disk():
            prepare()
            attempt("ulimit -f", f"ulimit -f at {share}", file_size=int(size * share) if share != 0.3 else 100)
        with disk("256m") as is_mounted:
            if is_mounted:
                prepare()
                shell(f"fallocate -l {shutil.disk_usage('out').free - int(size * share) // 4096 * 4096} out/ballast")
                attempt("full disks", f"a disk full at {share}")


def contents(path: Path) -> dict[str, bytes] | bytes | None:
    if path.is_dir():
        return {file.name: file.read_bytes() for file in path.iterdir()}
    return path.read_bytes() if path.exists() else None


def replaces(command: str, is_folder: bool = False, is_whole: Callable[[Path], bool] | None = None) -> None:
    """`command` writes out/result, always the same unless `is_whole` judges it."""
    path = Path("out/result")
    with disk():
        output(command)
        whole = contents(path)
    assert whole is not None
    # Only a file that starts like the output may be replaced by it.
    older = None if isinstance(whole, dict) else whole[:1000] + OLDER

    def judge(result: Result) -> str | None:
        found = contents(path)
        if found != older and not (is_whole(path) if is_whole else found == whole):
            return "the output is neither the older nor whole"
        if result.status == 0 and found == older:
            return "it claims success"
        # Only a file can be written without a name.
        if list(path.parent.glob(".*")) and not (is_folder and result.status == -signal.SIGKILL):
            return "it left a draft"
        return None

    size = sum(map(len, whole.values())) if isinstance(whole, dict) else len(whole)
    troubles(command, lambda: older and path.write_bytes(older), judge, size)
    if not is_folder:
        result = run(command.replace("out/result", "/dev/full"))
        check("/dev/full", command, result.status == 1 and "No space left" in result.stderr, result)


def profiles() -> None:
    tau_run("run", 128, 500)
    for form in ["tau", "ppk", "csv", "json", "folded", "pprof", "speedscope"]:
        replaces(f"profile convert run --to {form} --out out/result", is_folder=form == "tau")
    replaces("profile report run --out out/result")
    for command in ["profile stats run", "config emit /dev/null --as c", f"flow show {ROOT}/tests/stored/flow-1.flow"]:
        with open("/dev/full", "w") as full:
            result = run(command, stdout=full)
        check("/dev/full", command, result.status == 1 and "No space left" in result.stderr, result)


def flows() -> None:
    build_traced("app", looping_functions(1000))
    output("flow record --out app.flow -- ./app")
    replaces("flow merge app.flow app.flow --out out/result")
    replaces("flow show app.flow --report out/result")

    # A run that a signal ended is whole up to there, and must say so.
    def is_whole(path: Path) -> bool:
        return path.read_bytes() == Path("app.flow").read_bytes() or bool(value(f"flow show {path}")["warnings"])

    replaces("flow record --out out/result -- ./app", is_whole=is_whole)


def caches() -> None:
    build_scenarios()
    for option in ["--out", "--report"]:
        replaces(f"tune {ROOT}/examples/long_names.recording {option} out/result")
    replaces("tune --no-verify --out out/result -- ./scenarios plain 5000", is_whole=lambda path: (
        b"format = 1" in path.read_bytes() and run(f"config check {path}").status == 0
    ))
    command = "record --out out/result -- ./scenarios plain 50000"
    with disk():
        output(command)
        whole = [file["accesses"] for file in value("replay out/result")["files"]]

    def judge(_: Result) -> str | None:
        for action in ["replay", "tune"]:
            result = run(f"--json {action} out/result")
            if result.status == 1 or [file["accesses"] for file in json.loads(result.stdout).get("files", [])] == whole:
                return None
            if "only part" not in result.stdout + result.stderr:
                return f"{action} takes a part for the whole"
        return None

    troubles(command, lambda: None, judge, 2 << 20)


def timers() -> None:
    build_timers()

    def judge(_: Result) -> str | None:
        # A run that was stopped before its first file has none, and the earlier one must be whole in its own folder.
        is_empty = "did not finish writing" in (found := run("profile summary out/result")).stderr and found.status == 1
        summary = value("profile summary out/result" + ("/timers-1" if is_empty else ""))
        rows = {row["calls_sum"] for row in summary["top"] if row["event"] != "all"}
        is_one_run = (summary["threads"], rows) in [(40, {40}), (60, {120})]
        return None if is_one_run or summary["warnings"] else f"two runs are mixed: {rows}"

    def prepare() -> None:
        output("./many_timers 40 200 1", PROFTUNE_OUT="out/result")

    troubles("./many_timers 60 200 2", prepare, judge, 300_000, PROFTUNE_OUT="out/result")


PARTS = [profiles, flows, caches, timers]

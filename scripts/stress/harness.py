"""Running the command under caps, counting the outcomes, and the programs and profiles that several parts use."""

import collections
import json
import os
import random
import resource
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

ROOT = Path(__file__).resolve().parents[2]
# The folder with the command and the library.
BUILD = Path(os.environ.get("PROFTUNE_BUILD", ROOT / "target/release")).resolve()
MIB, GIB = 1 << 20, 1 << 30
counts: collections.Counter[str] = collections.Counter()
faults: list[str] = []


def check(kind: str, case: str, holds: bool, detail: object = "") -> None:
    counts[kind] += 1
    if not holds:
        faults.append(case)
        print(f"FAULT {case}: {detail}", flush=True)


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    seconds: float
    peak: int

    def __str__(self) -> str:
        return f"status {self.status}, {self.seconds:.1f} s of CPU, {self.peak // MIB} MiB: {self.stderr[-300:]!r}"


def words(command: str) -> list[str]:
    """`command` is split at spaces. Unless it starts with a path, it is proftune's arguments."""
    return command.split() if command.startswith(("./", "/")) else [str(BUILD / "proftune"), *command.split()]


def run(
    command: str,
    memory: int = 4 * GIB,
    seconds: int = 120,
    file_size: int | None = None,
    stdout: IO[str] | None = None,
    during: Callable[[int], None] | None = None,
    **environment: str,
) -> Result:
    """The cap on time is of CPU time, so that a busy machine is no fault; ten times as much ends a hang."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if file_size is not None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        # A shell's background job would pass this on as ignored.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.alarm(10 * seconds)

    with tempfile.TemporaryFile() as out:
        sink = stdout or (out if file_size is None else subprocess.DEVNULL)
        process = subprocess.Popen(
            words(command), stdin=subprocess.DEVNULL, stdout=sink, stderr=subprocess.PIPE,
            preexec_fn=cap, start_new_session=True, env=os.environ | environment,  # noqa: PLW1509
        )
        if during:
            during(process.pid)
        assert process.stderr
        said = process.stderr.read().decode(errors="replace")
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        printed = out.read().decode(errors="replace")
    return Result(process.returncode, printed, said, usage.ru_utime + usage.ru_stime, usage.ru_maxrss << 10)


def output(command: str, **caps: Any) -> str:
    result = run(command, **caps)
    assert result.status == 0, f"{command}: {result}"
    return result.stdout


def value(command: str) -> Any:
    return json.loads(output(f"--json {command}"))


def timed(command: str, **caps: Any) -> float:
    start = time.monotonic()
    output(command, **caps)
    return time.monotonic() - start


def shell(command: str) -> None:
    subprocess.run(command, shell=True, check=True)


def tau_run(folder: str, ranks: int, events: int) -> None:
    """Each event is called once on each rank."""
    numbers = random.Random(1)
    bodies = []
    for _ in range(min(ranks, 251)):
        times = [numbers.randrange(1000, 99999) for _ in range(events - 1)]
        rows = [f'"main" 1 {events - 1} 5 {sum(times) + 5} 0 GROUP="TAU_DEFAULT"']
        rows += [f'"void routine_{event}(int)" 1 0 {us} {us} 0 GROUP="TAU_USER"' for event, us in enumerate(times)]
        heading = f"{events} templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls\n"
        bodies.append(heading + "\n".join(rows) + "\n0 aggregates\n")
    os.mkdir(folder)
    for rank in range(ranks):
        Path(folder, f"profile.{rank}.0.0").write_text(bodies[rank % len(bodies)])


def build_scenarios() -> None:
    """`./scenarios plain N` visits N of the groups in data.h5."""
    flags = "$(pkg-config --cflags --libs hdf5-serial 2>/dev/null || pkg-config --cflags --libs hdf5)"
    shell(f"cc -O2 '{ROOT}/tests/programs/scenarios.c' -I'{ROOT}/include' {flags} -o scenarios && ./scenarios make")


def build_timers() -> None:
    os.symlink(BUILD / "libproftune.so", "libproftune.so.0")
    link = "./libproftune.so.0 -Wl,-rpath,'$ORIGIN' -pthread"
    shell(f"cc -Wall -Wextra -Werror '{ROOT}/tests/programs/many_timers.c' -I'{ROOT}/include' {link} -o many_timers")


def build_traced(name: str, source: str) -> None:
    Path(f"{name}.c").write_text(source)
    shell(f"cc {output('flow cflags').strip()} {name}.c {output('flow ldflags').strip()} -pthread -o {name}")


def looping_functions(count: int) -> str:
    body = "(int n) { for (int i = 0; i < n; i++) if (i % 3) sink++; }\n"
    calls = "".join(f"f{number}({number % 100});" for number in range(count))
    functions = "".join(f"void f{number}{body}" for number in range(count))
    return f"volatile int sink;\n{functions}int main(void) {{ {calls} }}\n"

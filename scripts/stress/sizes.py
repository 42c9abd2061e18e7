"""Every reader and command, at ten times the size of the benchmarks or at its limit."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import build_scenarios, build_timers, build_traced, check, looping_functions, run, shell, tau_run

RANKS, EVENTS = 10_240, 500


def large(command: str, holds: Callable[[Any], bool] = lambda _: True, **caps: Any) -> None:
    """`holds` judges the JSON."""
    result = run(command if command.startswith("./") else f"--json {command}", **caps)
    print(f"{result.seconds:6.1f} s {result.peak >> 20:5} MiB  {command}", flush=True)
    printed = json.loads(result.stdout) if result.status == 0 and result.stdout else None
    check("large runs", command, result.status == 0 and holds(printed), result)


def write_xml(path: str) -> None:
    events = "".join(f'<event id="{n}"><name>f{n}</name><group>G</group></event>\n' for n in range(EVENTS))
    rows = "".join(f"{n} 1 0 {n + 1} {n + 1}\n" for n in range(EVENTS))
    with open(path, "w") as file:
        file.write("<profile_xml>\n")
        file.writelines(f'<thread id="{n}.0.0.0" node="{n}" context="0" thread="0"></thread>\n' for n in range(RANKS))
        file.write(f'<definitions thread="*"><metric id="0"><name>TIME</name></metric>{events}</definitions>\n')
        for rank in range(RANKS):
            file.write(f'<profile thread="{rank}.0.0.0"><name>final</name>')
            file.write(f'<interval_data metrics="0">\n{rows}</interval_data></profile>\n')
        file.write("</profile_xml>\n")


def profiles() -> None:
    def is_whole(summary: dict[str, Any]) -> bool:
        return (summary["threads"], summary["events"], summary["top"][0]["calls_sum"]) == (RANKS, EVENTS, RANKS)

    tau_run("run", RANKS, EVENTS)
    large("profile summary run", is_whole)
    write_xml("run.xml")
    large("profile summary run.xml", is_whole)
    for form in ["tau", "csv", "json", "ppk"]:
        large(f"profile convert run --to {form} --out out.{form}")
        large(f"profile summary out.{form}", is_whole)
        shell("rm -rf out.tau out.csv out.json")
    tau_run("quarter", RANKS // 4, EVENTS)
    tau_run("half", RANKS // 2, EVENTS)
    for command in ["stats run", "correlate run", "advise run", "compare run out.ppk", "scaling quarter half run"]:
        large(f"profile {command}")
    large("profile convert run --to folded --out out.folded")
    large("profile report run --out out.html")
    tau_run("wide", 64, 10 * EVENTS * 10)
    for command in ["summary", "stats", "advise"]:
        large(f"profile {command} wide")
    rule = "[[rule]]\nname = 'r{0}'\nfor = {{ e = 'event' }}\nwhen = 'e.calls == {0}'\nmessage = 'm'\n"
    Path("many.toml").write_text("".join(map(rule.format, range(1000))))
    large("profile advise quarter --rules many.toml")
    shell("rm -r run run.xml quarter half wide out.*")


def caches() -> None:
    build_scenarios()
    large("record --out recording -- ./scenarios plain 2000000")
    large("replay recording", lambda replay: replay["files"][0]["self_check"] == "exact")
    large("tune recording")
    large("profile summary recording")
    large("./scenarios own_trace 200000")
    large("replay cache.trace", lambda replay: replay["files"][0]["accesses"] > 200_000)
    large("tune cache.trace")
    os.mkdir("job")
    for rank in range(RANKS):
        os.link(next(Path("recording").glob("*.cache")), f"job/{rank}-rank{rank}of{RANKS}-1.cache")
    large("replay job", lambda replay: len(replay["files"]) == RANKS)
    Path("sections.toml").write_text("".join(f"[files.'{n}{'*?' * 126}']\nrdcc_w0 = 0.5\n" for n in range(50)))
    large("run --config sections.toml -- ./scenarios plain 20000")
    for action in ["show", "check", *(f"emit --as {language}" for language in ["c", "python", "fortran", "java"])]:
        large(f"config {action} sections.toml")


def flows() -> None:
    def is_whole(profile: dict[str, Any]) -> bool:
        return len(profile["functions"]) == 10_001

    build_traced("app", looping_functions(10_000))
    shell("cc --coverage app.c -o covered && ./covered")
    large("flow record --out app.flow -- ./app")
    large("flow merge app.flow app.flow app.flow --out all.flow")
    for path in ["all.flow", "app", "."]:
        large(f"flow show {path}", is_whole)
    large("flow advise all.flow --report flow.html")


def timers() -> None:
    build_timers()
    large("./many_timers 2560 500 10", PROFTUNE_OUT="timed")
    large("profile summary timed", lambda summary: summary["threads"] == 2560)


PARTS = [profiles, caches, flows, timers]

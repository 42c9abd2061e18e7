"""Input past each limit of docs/limits.md, and input with no end: a quick, clear refusal in little memory."""

import gzip
import os
import shutil
import struct
from pathlib import Path

from harness import GIB, MIB, ROOT, build_timers, build_traced, check, output, run, shell, tau_run

HEAT, STORED = ROOT / "examples/heat.profile", ROOT / "tests/stored"
PACKED = b"proftune cache\n\x01"
HEADING = "thread,event,metric,value\n"


def past(command: str, said: str, status: int = 1, memory: int = GIB, seconds: int = 20) -> None:
    result = run(command, memory=memory, seconds=seconds)
    holds = result.status == status and said in " ".join((result.stderr + result.stdout).split())
    check("runs past a limit", command[:100], holds, result)


def file(name: str, start: str | bytes, size: int = 0) -> str:
    """Zeros follow up to `size`, and take no room."""
    Path(name).write_bytes(start.encode() if isinstance(start, str) else start)
    if size:
        os.truncate(name, size)
    return name


def profiles() -> None:
    text = "1 templated_functions_MULTI_TIME\n"
    past(f"profile summary {file('profile.0.0.0', text, 8 * GIB)}", "limit of 1 GiB", memory=3 * GIB)
    file("blank.gz", gzip.compress(HEADING.encode()) + gzip.compress((b" " * 9999 + b"\n") * 5000) * 64)
    past("profile summary blank.gz", "unpacks to more than the limit")
    past(f"profile summary {file('deep.xml', '<profile_xml>' + '<a>' * 100_000)}", "limit of 64")
    past("profile summary " + file("deep.json", '[{"a":' + "[" * 100_000), "recursion limit")
    past("profile summary " + file("low.csv", "title\n" * 21 + HEADING + "0,f,TIME,1"), "header")
    past("profile summary /dev/zero", "/dev/zero")
    past(f"profile summary {file('zeros.csv', HEADING, 8 * GIB)}", "limit")
    past(f"profile summary {file('zeros.xml', '<profile_xml>', 8 * GIB)}", "limit")
    past(f"profile summary {file('zeros.json', '[', 8 * GIB)}", "zeros.json")
    with open("string.json", "w") as endless:
        endless.writelines(['[{"event":"', *["x" * MIB] * 600])
    past("profile summary string.json", "limit")
    with open("list.json", "w") as endless:
        endless.writelines(['[{"other":[', *["0," * MIB] * 40])
    past("profile summary list.json", "limit")
    counted = b"\0P\0P\0K" + struct.pack(">4i", 1, 1, 0, 0) + struct.pack(">i", 2**31 - 1)
    past(f"profile summary {file('counted.ppk', counted)}", "cut short")
    past(f"profile summary {file('zeros.ppk', counted, 8 * GIB)}", "limit")
    os.mkdir("piped")
    os.mkfifo("piped/profile.0.0.0")
    past("profile summary piped", "piped", seconds=1)
    past(f"profile stats {HEAT} --metric {'(' * 50_000}TIME", "500")
    past(f"profile convert {file('long.csv', HEADING + '0,' + 'e' * 70_000 + ',TIME,1')} --to ppk --out a", "65,535")
    file("count.csv", "thread,event,metric,value,type\n0,f,TIME,1,\n0,u,,3e9,userevent_numevents\n")
    past("profile convert count.csv --to ppk --out a", "a: ")
    tau_run("series", 4, 100_001)
    past("profile correlate series", "100,000")
    tau_run("pairs", 8, 4000)
    past("profile correlate pairs --top 0", "5,000,000", memory=2 * GIB)
    # Few values, but formats that spell out every combination.
    file("sparse.csv", HEADING + "".join(f"{n},e{n},m{n},1\n" for n in range(30_000)))
    for action in ["summary", "stats", "advise"]:
        past(f"profile {action} sparse.csv", "", status=0)
    for form in ["tau", "ppk"]:
        past(f"profile convert sparse.csv --to {form} --out dense", "limit", seconds=5)
    shell("rm -rf ./* .proftune-*")


def rules() -> None:
    def rule(when: str, bound: str = "e = 'event'", name: str = "r", message: str = "m") -> str:
        return f"[[rule]]\nname = '{name}'\nfor = {{ {bound} }}\nwhen = '{when}'\nmessage = '{message}'\n"

    tau_run("run", 2, 2000)
    two = "a = 'event', b = 'event'"
    for number, (text, said) in enumerate([
        ("#" * (MIB + 1), "limit of 1 MiB"),
        ("".join(rule("true", name=f"r{n}") for n in range(1001)), "1000"),
        (rule("true", ", ".join(f"e{n} = 'run'" for n in range(9))), "8"),
        (rule("true || " * 300 + "true"), "2000"),
        (rule("!(" * 600 + "true" + ")" * 600), "rules-4.toml"),
        (rule("a.seconds + b.seconds < 0", two), "combinations"),
        (rule("true", two), "200,000"),
        (rule("true", message="m" * 500_000), "rule r"),
        ("x = " + "[" * 100_000, "rules-8.toml"),
        (f"[facts.{'k' * 400_000}]\n" + rule("true", f"e = '{'j' * 400_000}'"), "no kind of fact"),
    ]):
        past(f"profile advise run --rules {file(f'rules-{number}.toml', text)}", said)
    past("profile advise run --rules /dev/zero", "limit of 1 MiB")


def settings() -> None:
    for number, (text, said) in enumerate([
        ("#" * (MIB + 1), "limit of 1 MiB"),
        ("".join(f"[files.f{n}]\nrdcc_w0 = 1\n" for n in range(51)), "50 sections"),
        (f"[files.{'f' * 256}]\nrdcc_w0 = 1\n", "255"),
        ("rdcc_nbytes = '2TiB'", "rdcc_nbytes"),
        ("rdcc_nslots = 50_000_001", "rdcc_nslots"),
        ("max_size = '129MiB'", "max_size"),
        (f"open_trace_file = true\ntrace_file_name = '{'n' * 1025}'", "trace_file_name"),
        ("x = " + "[" * 100_000, "settings-7.toml"),
        ("k" * 1_000_000 + " = 1", "unknown key"),
    ]):
        past(f"config check {file(f'settings-{number}.toml', text)}", said, seconds=2)
    past("config check /dev/zero", "limit of 1 MiB")
    recording = STORED / "spool-1-chunks"
    past(f"replay {recording} --config {file('most.toml', 'rdcc_nslots = 50_000_000')}", "", status=0)
    past(f"tune {recording} --memory 99999999999T", "size", status=2)
    past(f"tune {recording} --memory 184467440737095516159", "size", status=2)
    past(f"tune {recording} --memory 1", "", status=0)
    past(f"tune {recording} --read-latency 500000000000y", "", status=0)
    past("tune --runs 101 -- true", "100", status=2)


def recordings() -> None:
    past("replay /dev/zero", "/dev/zero")
    past(f"replay {file('long.trace', (STORED / 'hdf5-1.trace').read_bytes(), 8 * GIB)}", "long.trace:29")
    past(f"replay {file('zeros.cache', PACKED, 8 * GIB)}", "damaged")
    # A zstd frame that stores four bytes, the length of a block.
    frame = bytes.fromhex("28b52ffd 2004 210000 ffffffff")
    past(f"replay {file('block.cache', PACKED + frame)}", "damaged")
    shutil.copytree(STORED / "recording-1", "big")
    file("big/run.json", "{", 8 * GIB)
    past("replay big", "limit of 1 MiB")
    os.remove("big/run.json")
    os.mkfifo("big/run.json")
    past("replay big", "never finished", status=0, seconds=1)
    for ranks in [1 << 24, 4_000_000_000]:
        shutil.copy(next((STORED / "recording-1").glob("*.cache")), f"1-rank0of{ranks}-1.cache")
        past(f"replay 1-rank0of{ranks}-1.cache", "", status=0)
        past(f"tune 1-rank0of{ranks}-1.cache", "", status=0)


def flows() -> None:
    past(f"flow show {file('big.flow', '{', GIB + 1)}", "limit of 1 GiB")
    past("flow show /dev/zero", "limit of 1 GiB", memory=3 * GIB)
    past(f"flow show {file('big', bytes([0x7F]) + b'ELF', 4 * GIB + 1)}", "limit of 4 GiB")
    past(f"flow show {file('big.gcno', 'oncg', GIB + 1)}", "limit of 1 GiB")
    os.remove("big.gcno")
    os.mkdir("piped")
    os.mkfifo("piped/a.gcno")
    os.mkfifo("piped/a.gcda")
    past("flow show piped", "piped", seconds=1)
    shutil.rmtree("piped")
    start, end = "volatile int sink;\nvoid f(int n) {\n", "}\nint main(void) { f(1); }\n"
    build_traced("blocks", start + "if (n) sink++;\n" * 50_001 + end)
    past("flow record --out a.flow -- ./blocks", "100,000", status=0, seconds=60, memory=4 * GIB)
    build_traced("nested", start + "for (int i = 0; i < n; i++, sink++) { sink++;\n" * 201 + "}" * 201 + end)
    past("flow record --out a.flow -- ./nested", "200", status=0, memory=4 * GIB)
    shell("cc --coverage nested.c -o covered && ./covered")
    past("flow show .", "200")
    branches = "".join(f"if (n >> {bit} & 1) sink++;\n" for bit in range(21))
    build_traced("paths", start + branches + "}\nint main(void) { for (int n = 0; n < 1 << 21; n++) f(n); }\n")
    output("flow record --out a.flow -- ./paths")
    past("--json flow show a.flow --function f --top 1", '"unlisted_paths"', status=0)
    build_traced("calls", "void f(void) { static int n; if (++n < 300000) f(); }\nint main(void) { f(); }\n")
    past("flow record --out a.flow -- ./calls", "deep", status=0, memory=4 * GIB)


def timers() -> None:
    build_timers()
    output("./many_timers 2 100000 1", memory=GIB, PROFTUNE_OUT="timed")
    past("profile summary timed", "[overflow]", status=0)


PARTS = [profiles, rules, settings, recordings, flows, timers]

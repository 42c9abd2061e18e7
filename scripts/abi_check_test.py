#!/usr/bin/env python3
"""Changes the header and the library on purpose, and checks the verdicts of abi_check.py."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import abi_check

HEADER = (abi_check.ROOT / "include/proftune.h").read_text()


def edited(pattern, replacement, header=HEADER):
    changed, count = re.subn(pattern, replacement, header, count=1, flags=re.DOTALL)
    assert count, f"the header no longer has {pattern}"
    return changed


def grown(struct, header=HEADER):
    return edited(rf"\}} {struct};", r"  int added;\n\g<0>", header)


def with_every_addition():
    header = grown("proftune_tune_options", grown("proftune_tuning_result", grown("proftune_advice")))
    header = edited(r"\} proftune_status;", r"  PROFTUNE_ERROR_ADDED = 99,\n\g<0>", header)
    header = edited(r"#define PROFTUNE_VERSION_MINOR \d+", "#define PROFTUNE_VERSION_MINOR 99", header)
    return edited(r"void proftune_string_free", r"#define PROFTUNE_ADDED 1\nvoid proftune_added(void);\n\g<0>", header)


RETYPED = ("double wall_seconds;", "int64_t wall_seconds;")
# Each changed header, and a word that the report must have.
BREAKS = {
    "a retyped field": (edited(*RETYPED), "wall_seconds"),
    "a field that lost its sign": (edited("long epoch_length;", "unsigned long epoch_length;"), "epoch_length"),
    "a renamed field": (edited("double wall_seconds;", "double elapsed;"), "elapsed"),
    "swapped fields": (edited("(  double cpu_seconds;\n)(  double wall_seconds;\n)", r"\2\1"), "cpu_seconds"),
    "an inserted field": (edited("  uint64_t peak_rss;", r"  uint64_t added;\n\g<0>"), "added"),
    "a removed field": (edited("  uint64_t peak_rss;\n", ""), "peak_rss"),
    "a change beside growth": (grown("proftune_measurement", edited(*RETYPED)), "wall_seconds"),
    "growth of an array's element": (grown("proftune_cache_sample"), "proftune_cache_sample"),
    "growth of what the caller allocates": (grown("proftune_column"), "proftune_column"),
    "growth within a fixed struct's padding": (grown("proftune_cache_config"), "added"),
    "growth against a promise": (
        grown("proftune_fit", edited(r"typedef struct proftune_fit \{", r"// This struct will not grow.\n\g<0>")),
        "proftune_fit",
    ),
    "a renumbered status": (edited("PROFTUNE_ERROR_IO = 3", "PROFTUNE_ERROR_IO = 33"), "PROFTUNE_ERROR_IO"),
    "a renumbered int argument": (edited("PROFTUNE_FORM_CSV = 2", "PROFTUNE_FORM_CSV = 9"), "PROFTUNE_FORM_CSV"),
    "a removed enumerator": (edited("  PROFTUNE_ORDER_NAME = 2,\n", ""), "PROFTUNE_ORDER_NAME"),
    "a changed constant": (edited("define PROFTUNE_FLOW_SLOTS 100", "define PROFTUNE_FLOW_SLOTS 99"), "FLOW_SLOTS"),
    "a removed function": (edited(r"void proftune_rules_free\(.*?;", ""), "proftune_rules_free"),
    "a retyped parameter": (edited("double fraction", "float fraction"), "proftune_average_quantile"),
    "another handle": (edited(r"(proftune_rules_free\(struct) proftune_rules", r"\1 proftune_facts"), "rules_free"),
    "swapped parameters": (edited(r"\*nslots(,\s+size_t) \*nbytes", r"*nbytes\1 *nslots"), "another order"),
    "a changed callback": (edited(r"typedef int (\(\*proftune_progress_c)", r"typedef void \1"), "progress_callback"),
}


def main(folder):
    def library(name, header, soname="libproftune.so.0"):
        source = abi_check.empty_functions(abi_check.declarations(header))
        return abi_check.compile_library(source, folder / name, f"-Wl,-soname,{soname}")

    def check(header, built, *flags):
        (folder / "header.h").write_text(header)
        files = ["--header", folder / "header.h", "--library", built, "--baseline", folder / "baseline.h"]
        command = [sys.executable, abi_check.__file__, *files, *flags]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def expect_pass(what, result):
        assert result.returncode == 0, f"{what} failed:\n{result.stderr}"

    def expect_break(what, result, word):
        refused = result.returncode == 1 and "The ABI is broken" in result.stderr
        assert refused and word in result.stderr, f"{what} was not reported as a break of {word}:\n{result.stderr}"

    same = library("same.so", HEADER)
    expect_pass("updating", check(HEADER, same, "--update"))
    expect_pass("no change", check(HEADER, same))
    expect_pass("additions", check(with_every_addition(), library("more.so", with_every_addition())))
    for what, (header, word) in BREAKS.items():
        expect_break(what, check(header, same), word)
    fewer = library("fewer.so", BREAKS["a removed function"][0])
    expect_break("a lost symbol", check(HEADER, fewer), "proftune_rules_free")
    expect_break("another SONAME", check(HEADER, library("next.so", HEADER, "libproftune.so.9")), "libproftune.so.9")

    padded = grown("proftune_summary_options")
    expect_pass("updating", check(padded, same, "--update"))
    filled = edited("  int added;\n", r"\g<0>  int in_padding;\n", padded)
    expect_break("growth within an option's padding", check(filled, same), "lies in the padding")
    print(f"The ABI check refuses {len(BREAKS) + 3} kinds of break, and passes additions.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

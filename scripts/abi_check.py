#!/usr/bin/env python3
"""Fails if the built library or its header would break a program compiled against abi/baseline.h.

Both headers become libraries of empty functions, for abidiff to compare. The additions that are allowed are first cut
from the new header, so that any difference at all is a break, and no suppression can hide one.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FUNCTION = re.compile(r"^(?!typedef)\w[^(){};\n]*\b(proftune_\w+)\((.*)\);$", re.MULTILINE)
STRUCT = re.compile(r"^typedef struct (\w+) \{\n(.*?)^\} \w+;$", re.MULTILINE | re.DOTALL)
ENUM = re.compile(r"^typedef enum (\w+) \{\n(.*?)^\} \w+;$", re.MULTILINE | re.DOTALL)
TYPE_NAME = re.compile(r"^(?:\} |typedef [^(\n]* |typedef .*?\(\*)(proftune_\w+)(?:;|\)\()", re.MULTILINE)
CONSTANT = re.compile(r"^#define (PROFTUNE_\w+) .+$", re.MULTILINE)
ENUMERATOR = re.compile(r" *(\w+) = (-?\d+),\n")
FIXED_STRUCT = re.compile(r"will\s+(?://\s*)?not\s+(?://\s*)?grow.*\n(?://.*\n)*typedef struct (\w+)")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def declarations(header: str) -> str:
    """The header without comments or the version, with each function on one line."""
    text = re.sub(r"/\*.*?\*/|[ ]*//[^\n]*", "", header, flags=re.DOTALL)
    text = re.sub(r"^#define PROFTUNE_VERSION_.*", "", text, flags=re.MULTILINE)
    text = re.sub(r"\([^;{}#]*\);", lambda parameters: re.sub(r"\s+", " ", parameters[0]), text)
    return "".join(line + "\n" for line in text.splitlines() if line.strip())


def growable_structs(header: str, old: str) -> set[str]:
    patterns = [line for line in (ROOT / "abi/growable.txt").read_text().splitlines() if not line.startswith("#")]
    return {
        name
        for name, fields in STRUCT.findall(old)
        if is_option(fields) or any(fnmatch(name, pattern) for pattern in patterns)
    } - set(FIXED_STRUCT.findall(header))


def is_option(fields: str) -> bool:
    return fields.split(";")[0].strip() == "size_t size"


def without_additions(new: str, old: str, growable: set[str]) -> str:
    old_structs, old_enums = dict(STRUCT.findall(old)), dict(ENUM.findall(old))

    def cut_fields(struct: re.Match[str]) -> str:
        name, fields = struct[1], struct[2].splitlines(keepends=True)
        count = len(old_structs[name].splitlines()) if name in growable else len(fields)
        if len(fields) <= count:
            return struct[0]
        cut = struct[0].replace(struct[2], "".join(fields[:count]))
        if is_option(struct[2]):
            # An older caller's `size` covers its padding, so a field there would be read from garbage.
            first_new = re.findall(r"(\w+)(?:\)\(.*|\[.*)?;", fields[count])[0]
            cut += f"\nstruct grown_{name} {{\n{struct[2]}}};\n"
            cut += f"_Static_assert(offsetof(struct grown_{name}, {first_new}) >= sizeof({name}), "
            cut += f'"{first_new} lies in the padding of {name}");'
        return cut

    def cut_enumerators(enum: re.Match[str]) -> str:
        # Cutting a name must not move the others' values, or hide that the type grew.
        if enum[1] not in old_enums or ENUMERATOR.sub("", enum[2]):
            return enum[0]
        known = re.findall(r"\w+", old_enums[enum[1]])
        return ENUMERATOR.sub(lambda each: each[0] if each[1] in known or abs(int(each[2])) >> 31 else "", enum[0])

    return ENUM.sub(cut_enumerators, STRUCT.sub(cut_fields, new))


def empty_functions(header: str) -> str:
    return FUNCTION.sub(lambda function: function[0][:-1] + " { __builtin_trap(); }", header)


def anchors(header: str) -> str:
    """abidiff sees only what functions use, so each type and constant gets one."""
    types = [f"void type_{name}({name} *type) {{}}\n" for name in TYPE_NAME.findall(header)]
    constants = [
        f"enum of_{name} {{ value_of_{name} = {name} }};\nvoid constant_{name}(enum of_{name} value) {{}}\n"
        for name in CONSTANT.findall(header)
    ]
    return "".join(types + constants)


def compile_library(source: str, path: Path, *flags: str) -> Path:
    command = ["gcc", "-std=gnu11", "-Werror", "-shared", "-fPIC", "-nostdlib", *flags, "-x", "c", "-", "-o", str(path)]
    result = subprocess.run(command, input=source, stderr=subprocess.PIPE, text=True, check=False)
    if result.returncode:
        sys.exit(f"The ABI is broken, or the header does not compile:\n{result.stderr}")
    return path


def abidiff(old: Path, new: Path, *flags: str) -> list[str]:
    command = ["abidiff", "--no-default-suppression", "--no-added-syms", "--no-show-locs", *flags, str(old), str(new)]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    return [result.stdout or f"abidiff ended with status {result.returncode}"] if result.returncode else []


def reordered_parameters(old: str, new: str) -> list[str]:
    """abidiff ignores names, and so misses a swap of two parameters of one type."""
    before, after = dict(FUNCTION.findall(old)), dict(FUNCTION.findall(new))
    return [
        f"{name} takes its parameters in another order: {after[name]}"
        for name in sorted(before.keys() & after.keys())
        if before[name] != after[name] and sorted(before[name].split(", ")) == sorted(after[name].split(", "))
    ]


def breaks(baseline: str, header: str, library: Path, folder: Path) -> list[str]:
    soname = re.findall(r"^// SONAME (\S+)", baseline, re.MULTILINE)[0]
    old, new = declarations(baseline), declarations(header)
    new = without_additions(new, old, growable_structs(header, old))
    old_symbols = compile_library(empty_functions(old), folder / "symbols.so", "-s", f"-Wl,-soname,{soname}")
    old_types = compile_library(empty_functions(old) + anchors(old), folder / "old.so", "-g")
    new_types = compile_library(empty_functions(new) + anchors(new), folder / "new.so", "-g")
    # Debug information, where a build has it, would make abidiff compare Rust's types with nothing.
    output_of("objcopy", "--strip-debug", library, folder / "built.so")
    return (
        abidiff(old_symbols, folder / "built.so")
        + abidiff(old_types, new_types, "--harmless")
        + reordered_parameters(old, new)
    )


def baseline_of(header: str, library: Path) -> str:
    soname = re.findall(r"SONAME +(\S+)", output_of("objdump", "-p", library))[0]
    opening = "// What compiled programs rely on. Written by scripts/abi_check.py --update; do not edit.\n"
    return f"{opening}// SONAME {soname}\n{declarations(header)}"


def main() -> None:
    target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, default=target / "release/libproftune.so")
    parser.add_argument("--header", type=Path, default=ROOT / "include/proftune.h")
    parser.add_argument("--baseline", type=Path, default=ROOT / "abi/baseline.h")
    parser.add_argument("--update", action="store_true", help="rewrite the baseline, accepting every change")
    arguments = parser.parse_args()
    if not arguments.library.is_file():
        sys.exit(f"{arguments.library} is missing: run cargo build --release")
    header = arguments.header.read_text()
    if arguments.update:
        arguments.baseline.write_text(baseline_of(header, arguments.library))
        return
    with tempfile.TemporaryDirectory() as folder:
        found = breaks(arguments.baseline.read_text(), header, arguments.library, Path(folder))
    if found:
        sys.exit("\n".join([*found, "The ABI is broken. See docs/linking.md for the changes that are allowed."]))
    print("The ABI is compatible with the baseline.")


if __name__ == "__main__":
    main()

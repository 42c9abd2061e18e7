#!/usr/bin/env python3
"""Fails if a binary in these wheels, tarballs or jars, or an object that one embeds, needs more than glibc 2.28."""

import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

NEWEST_GLIBC = (2, 28)
# Every system with that glibc has this much of libgcc.
NEWEST_LIBGCC = (4, 8)
SYSTEM_LIBRARY = re.compile(r"(lib(c|m|dl|rt|util|pthread|gcc_s)|ld-linux-[\w-]+)\.so\.\d")
# The start of a 64-bit, little-endian program or shared object.
ELF_HEADER = re.compile(rb"\x7fELF\x02\x01\x01[\x00\x03]\x00{8}[\x02\x03]\x00..\x01\x00{3}", re.DOTALL)


def members(package: Path) -> Iterator[tuple[str, bytes]]:
    if zipfile.is_zipfile(package):
        with zipfile.ZipFile(package) as zipped:
            yield from ((name, zipped.read(name)) for name in zipped.namelist())
    else:
        with tarfile.open(package) as tarball:
            for member in tarball:
                if member.isfile() and (file := tarball.extractfile(member)):
                    yield member.name, file.read()


def faults(elf: bytes) -> Iterator[str]:
    with tempfile.NamedTemporaryFile() as file:
        file.write(elf)
        file.flush()
        listing = subprocess.check_output(["readelf", "-W", "--dynamic", "--dyn-syms", "-V", file.name], text=True)
    for version in re.findall(r"Name: (\S+) +Flags:", listing):
        library, _, number = version.partition("_")
        newest = {"GLIBC": NEWEST_GLIBC, "GCC": NEWEST_LIBGCC}.get(library, ())
        if not re.fullmatch(r"[\d.]+", number) or tuple(map(int, number.split("."))) > newest:
            yield f"needs {version}"
    for library in re.findall(r"\(NEEDED\).*\[(.*)\]", listing):
        if not SYSTEM_LIBRARY.fullmatch(library):
            yield f"needs {library}"
    for folder in re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", listing):
        if not re.fullmatch(r"\$ORIGIN/?", folder):
            yield f"looks for libraries in {folder}"
    # A shared object may be linked with a function missing. The symbol then has no version.
    for symbol in re.findall(r"(?m)GLOBAL +DEFAULT +UND (\w+)$", listing):
        if not re.match("_?Py", symbol):
            yield f"needs {symbol}, which that glibc lacks"


def check(package: Path) -> list[str]:
    found, count = list[str](), 0
    for name, contents in members(package):
        for header in ELF_HEADER.finditer(contents):
            count += 1
            place = f"{name}, embedded at {header.start()}," if header.start() else name
            found += (f"{package.name}: {place} {fault}" for fault in faults(contents[header.start() :]))
    print(f"{package.name}: {count} binaries and embedded objects")
    return found if count else [f"{package.name} has no binary"]


if __name__ == "__main__":
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in check(Path(name))) or None)

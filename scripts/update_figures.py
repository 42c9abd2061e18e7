#!/usr/bin/env python3
"""Passes the benchmarks' output on, and puts each section that ends into the page, between the same two comments."""

import re
import sys
from pathlib import Path

END = "<!-- end -->\n"


def replace_section(page: Path, start: str, body: str) -> None:
    before, found, rest = page.read_text().partition(start)
    if not found:
        sys.exit(f"{page} has no {start}")
    draft = page.with_name(f".{page.name}")
    draft.write_text(f"{before}{start}\n{body.strip()}\n\n{END}{rest.partition(END)[2]}")
    draft.replace(page)


def main() -> None:
    start, body = "", ""
    for line in sys.stdin:
        print(line, end="", flush=True)
        if line == END:
            replace_section(Path(sys.argv[1]), start, body)
        elif re.fullmatch(r"<!-- \w+ \w+ -->\n", line):
            start, body = line, ""
        else:
            body += line


main()

#!/usr/bin/env python3
"""Passes the benchmarks' output on, and puts each section that ends into the page, between the same two comments.

It then works out the table of headline gains from the page, and puts that into the page and the README.
"""

import re
import sys
from pathlib import Path

END = "<!-- end -->\n"
HEADLINE = "<!-- headline gains -->\n"
README = Path(__file__).resolve().parent.parent / "README.md"


def replace_section(page: Path, start: str, body: str) -> None:
    before, found, rest = page.read_text().partition(start)
    if not found:
        sys.exit(f"{page} has no {start}")
    draft = page.with_name(f".{page.name}")
    draft.write_text(f"{before}{start}\n{body.strip()}\n\n{END}{rest.partition(END)[2]}")
    draft.replace(page)


def table(page: Path, start: str) -> list[list[str]]:
    """The cells of a section's table, with its heading and the rule below that."""
    lines = page.read_text().partition(start)[2].partition(END)[0].splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line.startswith("|")]


def headline(page: Path) -> str:
    """The README's table says which jobs there are, and what each does."""
    accelerated = {job: cells for job, *cells in table(page, "<!-- field accelerated -->\n")}
    repacked = {job: cells[2] for job, *cells in table(page, "<!-- field repacked -->\n")}
    cures = [row for row in table(page, "<!-- field jobs -->\n")[2:] if row[3]]
    heading, rule, *jobs = table(README, HEADLINE)
    rows = [heading, rule]
    for job, description, *_ in jobs:
        seconds, speedup, _ = accelerated[job]
        gains = [float(plain) / float(cured) for name, _, plain, cured, *_ in cures if name == job]
        by_hand = f"{max(gains):.1f}" if gains else ""
        rows.append([job, description, seconds, f"{float(speedup):.1f}", repacked.get(job, "–"), by_hand])
    if missing := accelerated.keys() - {row[0] for row in rows} - {"program", "---"}:
        sys.exit(f"the README's table lacks {', '.join(sorted(missing))}")
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main() -> None:
    page, start, body = Path(sys.argv[1]), "", ""
    for line in sys.stdin:
        print(line, end="", flush=True)
        if line == END:
            replace_section(page, start, body)
        elif re.fullmatch(r"<!-- \w+ \w+ -->\n", line):
            start, body = line, ""
        else:
            body += line
    gains = headline(page)
    replace_section(page, HEADLINE, gains)
    replace_section(README, HEADLINE, gains)


main()

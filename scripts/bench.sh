#!/usr/bin/env bash
# Measures the figures, and writes them into docs/figures.md. It fails if a target is missed.
# Usage: bench.sh [tuner|field|profiles|timers|flow|java [SECTION...]]
set -euo pipefail
cd "$(dirname "$0")/.."
case ${1:-field} in
field) source scripts/setup.sh --all --field ;;
*) source scripts/setup.sh --all ;;
esac
processor=$(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo)
{
    printf '<!-- the machine -->\nMeasured on %s cores of: %s.\n<!-- end -->\n' "$(nproc)" "$processor"
    cargo bench --locked --no-fail-fast --bench "${1:-*}" -- "${@:2}"
} | scripts/update_figures.py docs/figures.md

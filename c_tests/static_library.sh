#!/usr/bin/env bash
# Usage: static_library.sh ARCHIVE PROGRAM MOST_BYTES. No symbol of the archive can clash with one of an application's,
# and a program that uses little of it is small.
set -euo pipefail
clashing=$(nm --extern-only --defined-only --portability "$1" 2>/dev/null | awk '$2 ~ /^[BCDRT]$/ { print $1 }' |
    grep -v '^proftune_\|^_\|^anon\.' || true)
[[ -z $clashing ]] || { echo "these could clash: $clashing" >&2 && exit 1; }
"$2"
size=$(stat -c %s "$2")
((size <= $3)) || { echo "$2 has $size bytes" >&2 && exit 1; }

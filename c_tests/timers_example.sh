#!/usr/bin/env bash
# The example gets advice on its imbalance, and `compare` finds a slowdown planted in it.
set -euo pipefail
example=$1 proftune=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

PROFTUNE_OUT=$work/before "$example" | tee "$work/report"
grep -q 'interfere is imbalanced' "$work/report"
PROFTUNE_OUT=$work/after "$example" 300 >/dev/null
if "$proftune" profile compare "$work/before" "$work/after" --fail-above 50% --csv >"$work/changes"; then exit 1; fi
sed -n 2p "$work/changes" | grep '^"sort",'

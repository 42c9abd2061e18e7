#!/usr/bin/env bash
# Usage: reaches_all.sh LIBRARY PROGRAM... The C++ headers name every C function, and their tests link to each.
set -euo pipefail
exported=$(nm -D --defined-only "$1" | awk '{print $3}' | sort)
named=$(sed 's|//.*||' "$(dirname "$0")"/../include/proftune/*.hpp | grep -ow 'proftune_[a-z0-9_]*' | sort -u)
linked=$(nm -Du "${@:2}" | awk '$1 == "U" {print $2}' | sort -u)
missing=$(comm -23 <(echo "$exported") <(echo "$named") | sed 's/^/not in the C++ headers: /'
          comm -23 <(echo "$exported") <(echo "$linked") | sed 's/^/not in their tests: /')
[[ -z $missing ]] || { echo "$missing" >&2 && exit 1; }

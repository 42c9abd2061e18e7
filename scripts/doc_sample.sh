#!/usr/bin/env bash
# Usage: doc_sample.sh PAGE HEADING. Prints the code blocks of that section of a Markdown page, and fails without any.
set -euo pipefail
awk -v heading="$2" '
    /^```/ { in_code = !in_code; next }
    !in_code && sub(/^#+ /, "") { in_section = ($0 == heading) }
    in_code && in_section { print; found = 1 }
    END { if (!found) { print FILENAME " has no sample under " heading > "/dev/stderr"; exit 1 } }' "$1"

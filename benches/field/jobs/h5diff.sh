#!/bin/sh
# A regression test compares two files of many small groups. The tool has no flag for the size of its metadata cache, so
# there is no cured form.
case ${1:-} in
make) exec "$PROFTUNE_FIELD_PYTHON" "$(dirname "$0")/molecules.py" ;;
run) h5diff a.h5 b.h5 && echo same ;;
*) echo "usage: $0 make|run" >&2 && exit 2 ;;
esac

#!/bin/sh
# NCO joins twelve compressed months into a year, and compresses every chunk again. The cure copies the chunks.
case ${1:-} in
make) exec "$PROFTUNE_FIELD_PYTHON" "$(dirname "$0")/climate.py" months ;;
run) exec "$PROFTUNE_FIELD_NCO/ncrcat" -O -h mon_??.nc out.nc ;;
cured) exec "$PROFTUNE_FIELD_PYTHON" "$(dirname "$0")/join_chunks.py" ;;
*) echo "usage: $0 make|run|cured" >&2 && exit 2 ;;
esac

#!/bin/sh
# A year of maps is rechunked for time series, as Unidata advises. Deflate is already at its lowest level, so the cure
# leaves the copy uncompressed.
chunks=time/365,lat/60,lon/60
case ${1:-} in
make) exec "$PROFTUNE_FIELD_PYTHON" "$(dirname "$0")/climate.py" year ;;
run) exec "$PROFTUNE_FIELD_NCO/nccopy" -c $chunks t2m.nc out.nc ;;
cured) exec "$PROFTUNE_FIELD_NCO/nccopy" -c $chunks -F none t2m.nc out.nc ;;
*) echo "usage: $0 make|run|cured" >&2 && exit 2 ;;
esac

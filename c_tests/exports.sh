#!/usr/bin/env bash
# The shared library has a versioned SONAME, needs no HDF5, and exports exactly what the header declares.
set -euo pipefail
library=$1 header=$2

dynamic=$(readelf -d "$library")
grep -q 'SONAME.*\[libproftune\.so\.[0-9]\+\]' <<<"$dynamic"
if grep -i 'NEEDED.*hdf5' <<<"$dynamic"; then exit 1; fi
diff <(nm -D --defined-only "$library" | awk '{print $3}' | sort) \
     <(grep -v '^ *//' "$header" | grep -o '\bproftune_[a-z_]*(' | tr -d '(' | sort)

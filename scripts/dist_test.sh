#!/usr/bin/env bash
# Builds the packages of dist.sh, and tests them. The tarballs and the aarch64 wheel run on a real glibc 2.28, under qemu.
# Usage: dist_test.sh [CARGO_PROFILE], after setup.sh --all. The default is the quick build, which links in the same way.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/install.sh
source scripts/install.sh
profile=${1:-dev} scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PROFTUNE_CACHE_DIR=$scratch/cache
advise='import proftune; assert proftune.open_profile("examples/heat.profile").advise().advice[0].subject == "cells"'
fail() { echo "dist: $*" >&2 && exit 1; }

scripts/dist.sh "$scratch" "$profile" >"$scratch/log" 2>&1 || fail "$(<"$scratch/log")"
grep 'embedded objects' "$scratch/log"
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}")/dist
export CARGO_TARGET_DIR

echo "The check itself, on a program for this machine's newer glibc within another file"
echo 'int main(void) {}' | cc -x c - -o "$scratch/newer"
cat README.md "$scratch/newer" >"$scratch/carrier" && tar -C "$scratch" -cf "$scratch/newer.tar" carrier
[[ $(scripts/glibc_check.py "$scratch/newer.tar" 2>&1) == *'embedded at'*'needs GLIBC_2.34'* ]] || fail "it passed"

for processor in x86_64 aarch64; do
    echo "The tarball for $processor"
    use_old_glibc "$processor"
    tar -C "$scratch" -xf "$scratch"/proftune-*-linux-"$processor".tar.gz
    prefix=$(echo "$scratch"/proftune-*-linux-"$processor")
    "${emulator[@]}" "$prefix/bin/proftune" tune examples/long_names.recording --out "$scratch/$processor.toml" >/dev/null
    grep -q '^max_size = 134217728' "$scratch/$processor.toml" || fail "it tuned to $(<"$scratch/$processor.toml")"
    for library in "$prefix"/lib/libproftune.{a,so}; do
        "${tool_prefix}gcc" examples/find_imbalance.c -I "$prefix/include" "$library" -Wl,-rpath,"$prefix/lib" \
            -lpthread -ldl -lm -lrt -lutil -o "$scratch/example"
        [[ $("${emulator[@]}" "$scratch/example" examples/heat.profile) == *'rank 3'* ]] || fail "$library does not work"
    done
    jar tf "$scratch"/proftune-*[0-9].jar | grep "linux-${processor/aarch64/arm64}/libjniproftune.so"
done
[[ $("${emulator[@]}" "$prefix/bin/proftune" flow cflags 2>&1) == *'need x86-64'* ]] || fail "tracing was not refused"

echo "The codecs on aarch64"
install_conda aarch64 lib/libhdf5.so --platform linux-aarch64 'hdf5=1.14.*=*nompi*' python=3.12
# They compare with the real zlib.
CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="${emulator[*]} -E LD_PRELOAD=$conda_prefix/lib/libz.so.1" \
    cargo test --locked --quiet --profile "$profile" --target "$triple" --package proftune-accelerator

echo "The accelerator and the wheel on aarch64, with that processor's HDF5 and Python"
build_differential() {
    "${tool_prefix}gcc" -g -O1 tests/programs/differential.c -o "$scratch/$1" "${@:2}" -I "$conda_prefix/include" \
        -L "$conda_prefix/lib" -Wl,-rpath,"$conda_prefix/lib:$prefix/lib" -lhdf5 -lm
}
build_differential plain
build_differential fast -Wl,--no-as-needed "$prefix/lib/proftune-link/libproftune-accelerator-stub.so"
for program in plain fast; do
    mkdir "$scratch/$program.run"
    (cd "$scratch/$program.run" && for word in 0 dump 1 dump; do "${emulator[@]}" ../$program $word; done >printed)
done
cmp "$scratch"/{plain,fast}.run/printed
! cmp -s "$scratch"/{plain,fast}.run/data.h5 || fail "the accelerator did not write with its own codec"
# The emulator's own loader complains of the recorder, which then reaches the program.
(cd "$scratch/plain.run" && "${emulator[@]}" "$prefix/bin/proftune" explain --json -- "${emulator[@]}" ../plain 1) \
    2>/dev/null | grep -c '"location": ".*differential.c:' >/dev/null || fail "explain found no line of the program"
python3 -m zipfile --extract "$scratch"/proftune-*aarch64.whl "$scratch/aarch64"
PYTHONPATH=$scratch/aarch64 "${emulator[@]}" "$conda_prefix/bin/python" -c "$advise"

echo "The jar and the wheel"
java -Dorg.bytedeco.javacpp.cachedir="$scratch/javacpp" -jar "$scratch"/*-with-dependencies.jar | grep ^proftune
wheel=$(echo "$scratch"/proftune-*-cp310-abi3-manylinux_2_28_"$(uname -m)".whl)
scripts/wheel_test.sh "$wheel"
python3 -m zipfile --extract "$wheel" "$scratch/unpacked"
for python in ${PROFTUNE_TEST_PYTHONS//:/ }; do
    [[ $python != *-3.[89]/* ]] || continue
    PYTHONPATH=$scratch/unpacked "$python" -c "$advise"
done

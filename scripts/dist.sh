#!/usr/bin/env bash
# Builds the wheels, the tarballs and the jar, for x86-64 and aarch64 with glibc 2.28, and checks what they ask for.
# Usage: dist.sh [FOLDER [CARGO_PROFILE]]. It needs rustup, micromamba, CMake, Maven, and pip 22.1 or later.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/install.sh
source scripts/install.sh
out=$(realpath -m "${1:-dist}") profile=${2:-release}
# A folder of its own, because Cargo would rebuild everything at each change of linker.
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}")/dist
export CARGO_TARGET_DIR
unset PROFTUNE_EMBEDDED_BUILD_DIR
work=$CARGO_TARGET_DIR/packages-$profile
rm -rf "$work" && mkdir -p "$work/checked"

build_tarball() {
    local build=$work/cmake-$processor
    cmake -S . -B "$build" --log-level=WARNING -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$processor" \
        -DCMAKE_C_COMPILER="${tool_prefix}gcc" -DCMAKE_CROSSCOMPILING_EMULATOR="$(IFS=';' && echo "${emulator[*]}")" \
        -DCMAKE_INSTALL_LIBDIR=lib -DPROFTUNE_NM="${tool_prefix}nm" -DPROFTUNE_OBJCOPY="${tool_prefix}objcopy" \
        -DPROFTUNE_CARGO_TARGET="$triple" -DPROFTUNE_CARGO_PROFILE="$profile"
    cmake --build "$build" --target package
    mv "$build"/proftune-*.tar.gz "$work/checked"
}

build_wheel() {
    python3 -m pip wheel --quiet --no-deps --wheel-dir "$work/checked" . --config-settings \
        build-args="--target $triple --profile $profile --compatibility manylinux_2_28 --auditwheel check --strip"
}

maven() { mvn -B -q -f java -Dbuild.folder="$work/java" -Dexec.skip -Dmaven.test.skip "$@"; }

# Each processor's library joins those that are already among the classes.
build_jni_library() {
    maven process-classes -Djavacpp.properties="linux-${processor/aarch64/arm64}" -Djni.option=-static-libstdc++ \
        -Djni.compiler="${tool_prefix}g++" -Dcargo.built="$work/cmake-$processor/built"
}

for processor in x86_64 aarch64; do
    use_old_glibc "$processor"
    build_tarball
    build_wheel
    build_jni_library
done
maven jar:jar assembly:single
mv "$work"/java/*.jar "$work/checked"

scripts/glibc_check.py "$work"/checked/*
mkdir -p "$out"
mv -v "$work"/checked/* "$out"

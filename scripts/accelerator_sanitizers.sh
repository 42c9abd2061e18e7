#!/usr/bin/env bash
# Runs the accelerator's threads, forks and random programs under ThreadSanitizer and AddressSanitizer.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD host=$(rustc --print host-tuple) work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
read -ra hdf5 < <(pkg-config --cflags --libs hdf5-serial 2>/dev/null || pkg-config --cflags --libs hdf5)
# Older sanitizers cannot map their memory under the widest address randomisation.
setarch -R true 2>/dev/null && fixed=(setarch -R)
# HDF5 keeps blocks on its free lists until the end.
export ASAN_OPTIONS=detect_leaks=0 TSAN_OPTIONS=halt_on_error=1

for pair in thread:tsan address:asan; do
    sanitizer=${pair%:*} target=${CARGO_TARGET_DIR:-target}/sanitized-${pair%:*}
    # ThreadSanitizer reports false races unless it sees the standard library's locks. All this is unstable in rustc.
    standard_library=()
    [[ $sanitizer != thread ]] || standard_library=('-Zbuild-std=std,panic_abort')
    RUSTC_BOOTSTRAP=1 CC=clang CFLAGS="-fsanitize=$sanitizer" CARGO_PROFILE_EMBEDDED_STRIP=false CARGO_PROFILE_EMBEDDED_OPT_LEVEL=1 \
        RUSTFLAGS="-Zsanitizer=$sanitizer -Cforce-unwind-tables" \
        cargo build --locked --quiet -p proftune-preload --profile embedded "${standard_library[@]}" \
        --target "$host" --target-dir "$target"
    cp "$target/$host/embedded/libproftune_preload.so" "$work/libproftune-accelerator.so.0"
    runtime=("$(rustc --print target-libdir)"/librustc-*_rt."${pair#*:}".a)
    # The C library comes first, as a sanitizer would call the hooks of its functions before it is ready for them.
    for program in accelerated differential; do
        cc -O1 -g "tests/programs/$program.c" -o "$work/$program" -Wl,--whole-archive "${runtime[0]}" -Wl,--no-whole-archive \
            -Wl,--no-as-needed -lc "$work/libproftune-accelerator.so.0" "${hdf5[@]}" -Wl,-rpath,"$work" -rdynamic -pthread -ldl -lm
    done
    (
        cd "$work"
        rm -f data.h5
        "${PROFTUNE_TEST_PYTHON:-python3}" "$root/tests/programs/packed.py" 1 >expected
        "${fixed[@]}" ./accelerated read threads fork walk write halves >found
        (($(nproc) < 2)) || grep -q '^threads [1-9]' found
        grep -v '^threads' found | uniq | cmp - expected
        for seed in 0 1 2 4; do "${fixed[@]}" ./differential $seed >/dev/null; done
    )
done

#!/usr/bin/env bash
# Runs c_tests/races.c with the library's own code under ThreadSanitizer. Its dependencies are built as usual.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The sanitizer is unstable in rustc. Unlocking it makes Cargo rebuild other crates, so this has its own folder.
RUSTC_BOOTSTRAP=proftune CARGO_PROFILE_DEV_OPT_LEVEL=0 \
    cargo rustc --locked --quiet --lib --no-default-features --crate-type staticlib --target-dir target/race -- \
    -Zsanitizer=thread -Cunsafe-allow-abi-mismatch=sanitizer -Copt-level=1 --emit=link="$work/library.a"
nm "$work/library.a" 2>/dev/null | grep -c __tsan_atomic64_store >/dev/null
runtime=("$(rustc --print target-libdir)"/librustc-*_rt.tsan.a)
cc -std=c11 -Wall -Wextra -Werror -g -Iinclude c_tests/races.c "$work/library.a" \
    -Wl,--whole-archive "${runtime[0]}" -Wl,--no-whole-archive -rdynamic -pthread -ldl -lm -o "$work/races"
# Older sanitizers cannot map their memory under the widest address randomisation.
setarch -R true 2>/dev/null && fixed=(setarch -R)
TSAN_OPTIONS=halt_on_error=1 "${fixed[@]}" "$work/races"

#!/usr/bin/env bash
# Runs c_tests/races.c with the timers and the C boundary under ThreadSanitizer.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

RUSTC_WORKSPACE_WRAPPER=$PWD/scripts/race_wrapper.sh \
    cargo rustc --locked --quiet --lib --crate-type staticlib -- --emit=link="$work/library.a"
nm "$work/library.a" 2>/dev/null | grep -c __tsan_atomic64_store >/dev/null
runtime=("$(rustc --print target-libdir)"/librustc-*_rt.tsan.a)
cc -std=c11 -Wall -Wextra -Werror -g -Iinclude c_tests/races.c "$work/library.a" \
    -Wl,--whole-archive "${runtime[0]}" -Wl,--no-whole-archive -rdynamic -pthread -ldl -lm -o "$work/races"
# Older sanitizers cannot map their memory under the widest address randomisation.
setarch -R true 2>/dev/null && fixed=(setarch -R)
TSAN_OPTIONS=halt_on_error=1 "${fixed[@]}" "$work/races"

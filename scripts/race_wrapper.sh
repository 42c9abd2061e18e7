#!/usr/bin/env bash
# Cargo runs rustc through this for the workspace's crates alone, so the dependencies of the usual build serve.
# The sanitizer is unstable in rustc.
export RUSTC_BOOTSTRAP=1
# A generic function that is taken from another crate would have no sanitizer in it.
whole=(-Copt-level=1 -Zshare-generics=no)
case ${CARGO_CRATE_NAME:-} in
proftune | proftune_timers) exec "$@" -Cunsafe-allow-abi-mismatch=sanitizer -Zsanitizer=thread "${whole[@]}" ;;
proftune_*) exec "$@" -Cunsafe-allow-abi-mismatch=sanitizer -Copt-level=0 ;;
*) exec "$@" ;;
esac

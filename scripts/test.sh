#!/usr/bin/env bash
# Installs what the tests need, then runs every check. With CI=true, a missing tool is a failure.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/setup.sh
source scripts/setup.sh

step() { printf '\n== %s\n' "$*"; }

step "Formatting and lints"
cargo fmt --check
cargo clippy --locked --all-targets -- -D warnings
cargo clippy --locked --no-default-features -- -D warnings
RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps --quiet
shellcheck -x .ci/run scripts/*.sh c_tests/*.sh
"$python_tools/ruff" check --quiet --no-cache .
"$python_tools/mypy" --strict --cache-dir target/mypy --exclude '_test\.py$' scripts
rustfmt --check --edition 2024 fuzz/targets/*.rs
RUSTFLAGS='--cfg fuzzing' cargo clippy --locked --manifest-path fuzz/Cargo.toml --target-dir target/fuzz -- -D warnings

step "Rust tests, on the real libraries"
cargo test --locked

step "The timers, under ThreadSanitizer"
scripts/race_test.sh

step "The installed library, from C and C++"
# Outside the checkout, as a customer's prefix is.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
target=${CARGO_TARGET_DIR:-$PWD/target}
cmake -S . -B "$work/build" -DPROFTUNE_CARGO_TARGET_DIR="$target" --log-level=WARNING
cmake --build "$work/build"
cmake --install "$work/build" --prefix "$work/prefix"
cmake -S c_tests -B "$work/c_tests" -DCMAKE_PREFIX_PATH="$work/prefix" --log-level=WARNING
cmake --build "$work/c_tests" --parallel "$(nproc)"
ctest --test-dir "$work/c_tests" --output-on-failure

step "The ABI, against its baseline"
scripts/abi_check.py
scripts/abi_check_test.py

step "Each way of linking"
scripts/packaging_test.sh

step "The installed command, with no HDF5 in use"
(cd "$work" && prefix/bin/proftune tune "$OLDPWD/examples/long_names.recording")

step "The reports, in Chromium"
"$python_tools/python" tests/report/pages.py "$work/prefix/bin/proftune"

step "Java"
rm -rf java/target
mvn -B -q -f java test
# What -Xcheck:jni prints goes around the test runner, which keeps it in such a file.
if grep -s WARNING java/target/surefire-reports/*.dumpstream; then exit 1; fi

step "The manual's samples"
scripts/samples_test.py

if [[ -n $left_out ]]; then
    printf '\nPassed, but without micromamba these were left out:%s\n' "$left_out"
fi

#!/usr/bin/env bash
# Usage: test.sh [--all]. Installs what it needs, then lints and tests every part against the system's HDF5.
# --all adds the other releases of HDF5, the launchers, the sanitizers, each way of packaging and the manual's samples,
# runs every case of the seeded sweeps, and tests C, C++, Python and Java on the release build. A missing tool is a failure.
set -euo pipefail
cd "$(dirname "$0")/.."
case $* in
--all) all=true profile=release built=release ;;
"") all=false profile=dev built=debug ;;
*) echo "usage: test.sh [--all]" >&2 && exit 2 ;;
esac
# shellcheck source=scripts/setup.sh
source scripts/setup.sh "$@"
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
# It is kept, so that the next run builds only what has changed.
work=$target/checks/$profile
mkdir -p "$work"
export PROFTUNE_EMBEDDED_BUILD_DIR=$target/checks/embedded

step() { printf '\n== %s (after %d s)\n' "$*" "$SECONDS"; }

lint() {
    step "Formatting and lints"
    cargo fmt --all --check
    cargo clippy --locked --workspace --all-targets --features proftune-fuzz/targets -- -D warnings
    RUSTDOCFLAGS="-D warnings" cargo doc --locked --workspace --no-deps --quiet
    shellcheck -x .ci/run scripts/*.sh c_tests/*.sh benches/field/jobs/*.sh
    "$python_tools/ruff" check --quiet --no-cache .
    "$python_tools/mypy" --strict --cache-dir "$target/mypy" --exclude '_test\.py$' scripts
    "$python_tools/mypy" --strict --cache-dir "$target/mypy" python/proftune python/packaging
    # Only the benchmark installs the jobs' packages.
    "$python_tools/mypy" --strict --cache-dir "$target/mypy" --ignore-missing-imports benches/field/jobs examples
}

test_rust() {
    step "Rust tests, on the real libraries"
    local chosen=()
    if $all; then
        chosen=(--include-ignored --skip timers::timed_program)
        if [[ -z ${PROFTUNE_TEST_TAU:-} ]]; then
            chosen+=(--skip public_sets)
            left_out=" The public profiles were left out, as PROFTUNE_TEST_TAU names no folder."
        fi
    fi
    # Many tests wait for the programs that they run.
    cargo test --locked --workspace --quiet -- --test-threads $(($(nproc) + 1)) "${chosen[@]}"
}

install_library() {
    cmake -S . -B "$work/build" -DPROFTUNE_CARGO_TARGET_DIR="$target" -DPROFTUNE_CARGO_PROFILE="$profile" --log-level=WARNING
    cmake --build "$work/build"
    cmake --install "$work/build" --prefix "$work/prefix" >/dev/null
    rm -rf "$work/python"
    CARGO_TARGET_DIR=$target "$python_tools/pip" install --quiet --no-deps --target "$work/python" . \
        --config-settings build-args="--profile $profile"
}

test_edges() {
    step "The installed library, from C and C++"
    cmake -S c_tests -B "$work/c_tests" -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix" -DTHOROUGH="$all" --log-level=WARNING
    cmake --build "$work/c_tests" --parallel "$(nproc)"
    ctest --test-dir "$work/c_tests" --output-on-failure --parallel "$(nproc)"

    step "The ABI, against its baseline"
    scripts/abi_check.py --library "$target/$built/libproftune.so"

    step "The installed command, with no HDF5 in use"
    (cd "$work" && prefix/bin/proftune tune "$OLDPWD/examples/long_names.recording")

    step "The reports, in Chromium and Firefox"
    "$python_tools/python" tests/report/pages.py "$work/prefix/bin/proftune"

    step "Python"
    PYTHONPATH=$work/python PATH=$work/python/bin:$PATH "$python_tools/pytest" -q -p no:cacheprovider tests/python

    step "Java"
    rm -rf java/target
    mvn -B -q -f java test -Dcargo.profile="$profile" -Dcargo.built="$target/$built"
    # What -Xcheck:jni prints goes around the test runner, which keeps it in such a file.
    if grep -s WARNING java/target/surefire-reports/*.dumpstream; then exit 1; fi
}

test_the_rest() {
    step "The library without the command"
    cargo clippy --locked --no-default-features -- -D warnings
    step "The ABI check itself"
    scripts/abi_check_test.py
    step "The timers, under ThreadSanitizer"
    scripts/race_test.sh
    step "The accelerator, under ThreadSanitizer and AddressSanitizer"
    scripts/accelerator_sanitizers.sh
    step "Each way of linking and installing"
    scripts/packaging_test.sh
    step "The packages for other machines"
    scripts/dist_test.sh
    step "The manual's samples"
    PYTHONPATH=$work/python scripts/samples_test.py
}

lint
step "Building"
cargo test --locked --workspace --quiet --no-run
install_library
# Much of this work takes one core, so it goes beside the Rust tests.
(
    test_edges
    if $all; then test_the_rest; fi
) >"$work/edges.log" 2>&1 &
edges=$!
trap 'wait' EXIT
test_rust
wait $edges || status=$?
cat "$work/edges.log"
((${status:-0} == 0)) || exit "$status"
printf '\nPassed in %d s.%s\n' "$SECONDS" "${left_out:-}"

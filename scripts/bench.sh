#!/usr/bin/env bash
# Measures the figures in docs/figures.md. Usage: bench.sh [tuner|profiles|timers|flow|java [SECTION] [WORKLOAD]]
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/setup.sh
source scripts/setup.sh
cargo bench --locked --no-fail-fast --bench "${1:-*}" -- "${@:2}"

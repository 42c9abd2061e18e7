#!/usr/bin/env bash
# Measures the figures in docs/figures.md. Name sections or workloads to run only those.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/setup.sh
source scripts/setup.sh
cargo bench --locked --bench tuner -- "$@"

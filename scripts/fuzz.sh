#!/usr/bin/env bash
# Fuzzes each parser for SECONDS (60 by default). Needs cargo-fuzz. The corpora grow under target/.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-60} corpus=$PWD/target/fuzz/corpus

# Usage: fuzz TARGET CORPUS. Each format has its own corpus, so that each gets its share of the time.
fuzz() {
    mkdir -p "$corpus/$2"
    cargo fuzz run --sanitizer none --debug-assertions --target-dir target/fuzz "$1" "$corpus/$2" -- \
        -max_total_time="$seconds" -max_len=4096 -timeout=5 -verbosity=0 -print_final_stats=1
}

for seed in fuzz/seeds/*; do
    format=${seed##*.}
    mkdir -p "$corpus/$format"
    cp "$seed" "$corpus/$format"
    fuzz profile "$format"
done
fuzz words words
mkdir -p "$corpus/rules"
cp tests/stored/rules-1.toml "$corpus/rules"
fuzz rules rules

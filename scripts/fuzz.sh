#!/usr/bin/env bash
# Usage: fuzz.sh [SECONDS [TARGET]]. Fuzzes each parser for 60 seconds by default. Needs cargo-fuzz. The corpora grow under target/.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-60} only=${2:-} corpus=$PWD/target/fuzz/corpus

# Usage: fuzz TARGET CORPUS. Each format has its own corpus, so that each gets its share of the time.
fuzz() {
    [[ ${only:-$1} == "$1" ]] || return 0
    mkdir -p "$corpus/$2"
    cargo fuzz run --sanitizer none --debug-assertions --target-dir target/fuzz "$1" "$corpus/$2" -- \
        -max_total_time="$seconds" -max_len=8192 -timeout=5 -verbosity=0 -print_final_stats=1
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

mkdir -p "$corpus"/{settings,spool}
cp tests/stored/settings-1*.toml "$corpus/settings"
for spool in tests/stored/spool-1*/*.spool; do head -c 8000 "$spool" >"$corpus/spool/${spool##*/}"; done
fuzz cache settings
fuzz cache spool

# A .gcno file is followed by its .gcda in one input.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
echo 'int main(int n, char **v) { while (n-- > 0 && v[n]) if (n % 2) break; return 0; }' >"$work/a.c"
mkdir -p "$corpus"/{coverage,flow,program}
for compiler in gcc clang; do
    (cd "$work" && $compiler --coverage -c a.c && $compiler --coverage a.o && ./a.out && cat a.gcno a.gcda && rm a.gcda) \
        >"$corpus/coverage/$compiler"
done
cp tests/stored/flow-1.flow "$corpus/flow"
read -ra flags < <(cargo run --quiet -- flow cflags)
gcc "${flags[@]}" -shared -fPIC -nostdlib -Wl,-z,noseparate-code,-z,norelro "$work/a.c" -o "$corpus/program/gcc"
fuzz flow coverage
fuzz flow flow
fuzz flow program

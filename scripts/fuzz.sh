#!/usr/bin/env bash
# Usage: fuzz.sh [SECONDS [TARGET]]. Fuzzes each parser, for 60 seconds by default. Needs a C++ compiler, zstd, perf
# and valgrind. The corpora grow under target/.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-60} only=${2:-} corpus=$PWD/target/fuzz/corpus
host=$(rustc --print host-tuple)
coverage=$(printf ' -Cllvm-args=-sanitizer-coverage-%s' level=4 inline-8bit-counters pc-table trace-compares)
targets=(--examples)
[[ -z $only ]] || targets=(--example "$only")
# With --target, the flags leave build scripts alone.
RUSTFLAGS="-Cpasses=sancov-module -Cdebug-assertions -Coverflow-checks$coverage" CARGO_PROFILE_RELEASE_LTO=off \
    cargo build --release --locked -p proftune-fuzz "${targets[@]}" --features libfuzzer --target "$host" --target-dir target/fuzz

# Usage: fuzz TARGET CORPUS. Each format has its own corpus, so that each gets its share of the time.
fuzz() {
    [[ ${only:-$1} == "$1" ]] || return 0
    mkdir -p "$corpus/$2"
    "target/fuzz/$host/release/examples/$1" "$corpus/$2" -artifact_prefix=target/fuzz/ \
        -max_total_time="$seconds" -max_len="${longest:-8192}" -timeout=5 -verbosity=0 -print_final_stats=1
}

for seed in fuzz/seeds/*; do
    format=${seed##*.}
    mkdir -p "$corpus/$format"
    cp "$seed" "$corpus/$format"
    fuzz profile "$format"
done
if [[ ${only:-profile} == profile ]]; then
    rm -rf "$corpus/made" && mkdir "$corpus/made"
    for format in cali caliper_json chrome cprofile folded cube zipped_big_endian_cube hpctoolkit; do
        python3 tests/programs/make_profile.py "$format" "$corpus/made/$format" 5 2
    done
    (
        cd "$corpus/made"
        cat hpctoolkit/{meta,profile}.db >database && rm -r hpctoolkit
        gunzip <"$OLDPWD/tests/stored/sampled-1/profile.pb.gz" >pprof
        busy=(awk 'BEGIN { while (i < 500000) i++ }')
        perf record -qN --no-bpf-event -e cpu-clock:u -F 200 -g -o perf_file "${busy[@]}"
        perf record -qN --no-bpf-event -e cpu-clock:u -F 200 --call-graph dwarf,256 --switch-events -o - "${busy[@]}" >perf_stream
        perf record -qNz --no-bpf-event -e cpu-clock:u -F 200 -o perf_zipped "${busy[@]}"
        perf script -i perf_file >perf_script
        valgrind -q --tool=callgrind --callgrind-out-file=callgrind --toggle-collect=exit true
    )
    for seed in "$corpus"/made/*; do
        mkdir -p "$corpus/${seed##*/}" && cp "$seed" "$corpus/${seed##*/}"
        longest=20000 fuzz profile "${seed##*/}"
    done
fi
fuzz words words
fuzz wire wire
mkdir -p "$corpus/chunk"
python3 -c 'import sys, zlib; sys.stdout.buffer.write(b"\x10\4\0\4" + zlib.compress(open("README.md", "rb").read(1024)))' \
    >"$corpus/chunk/seed"
fuzz chunk chunk
mkdir -p "$corpus/rules"
cp tests/stored/rules-1.toml "$corpus/rules"
fuzz rules rules

mkdir -p "$corpus"/{settings,values,spool,packed,trace,summary,calls}
cp tests/stored/settings-1*.toml "$corpus/settings"
fuzz settings settings
for value in 8.5MiB '1s 250us' 5% 'a/*_[!0-9][[:alpha:]]?.h5'; do
    printf %s "$value" >"$corpus/values/${value:0:1}"
done
fuzz values values

for spool in tests/stored/spool-1*/*.spool; do head -c 8000 "$spool" >"$corpus/spool/${spool##*/}"; done
# The magic, then the only block without its length or the end mark.
packed=(tests/stored/recording-1/*.cache)
{ head -c 16 "${packed[0]}" && tail -c +17 "${packed[0]}" | zstd -dc | tail -c +5 | head -c -4; } >"$corpus/packed/seed"
cp tests/stored/hdf5-1.trace "$corpus/trace"
cp examples/long_names.recording/run.json "$corpus/summary"
echo '{"format":1,"read_latency":0.001,"write_latency":2e-3}' >"$corpus/summary/latencies"
head -c 24000 tests/stored/calls-1-unfinished/*.calls >"$corpus/calls/seed"
for form in spool packed trace summary calls; do fuzz recording "$form"; done

# A .gcno file is followed by its .gcda in one input.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
echo 'int main(int n, char **v) { while (n-- > 0 && v[n]) if (n % 2) break; return 0; }' >"$work/a.c"
mkdir -p "$corpus"/{coverage,flow,program}
for compiler in gcc clang; do
    (cd "$work" && $compiler --coverage -c a.c && $compiler --coverage a.o && ./a.out && cat a.gcno a.gcda) \
        >"$corpus/coverage/$compiler"
    rm "$work/a.gcda"
done
cp tests/stored/flow-1.flow "$corpus/flow"
read -ra flags < <(cargo run --quiet -- flow cflags)
gcc "${flags[@]}" -shared -fPIC -nostdlib -Wl,-z,noseparate-code,-z,norelro "$work/a.c" -o "$corpus/program/gcc"
fuzz flow coverage
fuzz flow flow
fuzz flow program

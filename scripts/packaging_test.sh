#!/usr/bin/env bash
# Builds and runs the main-job example by every route of docs/linking.md, with that page's own samples.
# Then it tunes a real program with the command from the tarball, and from `cargo install --git`.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
cd "$root"
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}")
export CARGO_TARGET_DIR
cargo build --release --locked --quiet
version=$("$CARGO_TARGET_DIR/release/proftune" --version)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
work="$scratch/with space"
mkdir "$work"
cd "$work"
unset LD_LIBRARY_PATH "${!GIT_@}"
export PROFTUNE_CACHE_DIR=$scratch/cache

fail() { echo "packaging: $*" >&2 && exit 1; }
quietly() { "$@" >"$scratch/log" 2>&1 || { cat "$scratch/log" >&2 && fail "$*"; }; }
sample() { "$root/scripts/doc_sample.sh" "$root/docs/linking.md" "$1"; }

run_sample() {
    sample "$1" >"$scratch/sample.sh"
    quietly bash -euo pipefail "$scratch/sample.sh"
}

# A repository of the working tree as it is now, committed or not. Its place and dates are fixed, so that Cargo can
# reuse its build of the same tree.
snapshot() {
    local git=(git -C "$root" --git-dir="$repository" --work-tree="$root")
    rm -rf "$repository"
    git init --quiet --bare --initial-branch=main "$repository"
    "${git[@]}" add --all
    GIT_AUTHOR_DATE=@0\ +0000 GIT_COMMITTER_DATE=@0\ +0000 \
        "${git[@]}" -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qnm Snapshot
}

# Cargo judges by dates, so a clone with the working tree's dates reuses its build.
copy_dates_to() {
    local path
    while IFS= read -rd '' path; do
        touch --no-dereference --reference="$root/$path" "$1/$path"
    done < <(git -C "$1" ls-tree -rtz --name-only HEAD)
}

check_example() {
    quietly "$1" "$root/examples/long_names.recording"
    grep -q 'max_size is now 128 MiB' "$scratch/log" || fail "$1 printed $(<"$scratch/log")"
}

needs_shared_library() { [[ $(readelf -d "$1") == *'[libproftune.so.'* ]]; }

# Usage: check_route SECTION GENERATOR LANGUAGE [CMAKE_OPTION...]. Leaves its build in $build.
check_route() {
    echo "$1, with $2 and $3"
    local project="$work/$1 $3" source=""
    build="$project build"
    cp -r "$root/c_tests/routes" "$project"
    cp "$root/examples/tune_and_apply.c" "$project"
    { sample "$1" && sample "The accelerator"; } >"$project/route.cmake"
    case $1 in
    FetchContent) source=$build/_deps/proftune-src ;;
    add_subdirectory) source=$project/vendor/proftune && git clone --quiet "$url" "$source" ;;
    esac
    quietly cmake -S "$project" -B "$build" -G "$2" -DLANGUAGE="$3" "${@:4}"
    [[ -z $source ]] || copy_dates_to "$source"
    quietly cmake --build "$build" --parallel 2

    check_example "$build/app"
    check_example "$build/app_static"
    needs_shared_library "$build/app" || fail "proftune::proftune is not shared"
    [[ $(ldd "$build/app") == *'libproftune-accelerator.so.0 => /'* ]] || fail "proftune::accelerator is not loaded"
    ! needs_shared_library "$build/app_static" || fail "proftune::static is not static"
    [[ $(<"$build/version.txt") == "$version" ]] || fail "proftune::command is not $version"
    [[ -z $source || -z $(git -C "$source" status --porcelain --ignored) ]] || fail "the build wrote into $source"
    quietly cmake --install "$build" --prefix "$build/installed"
    [[ $* == *PROFTUNE_INSTALL=ON* || ! -e $build/installed ]] || fail "proftune installed itself with its parent"
}

# The program rereads its heaps in the default cache, so counted reads decide.
check_tuning() {
    [[ -e corpus ]] || { quietly h5cc -shlib -O2 -DEIGHTHS=2 "$root/workloads/vlen_strings.c" -o corpus && ./corpus make text.h5; }
    "$1" tune --json --runs 2 -- ./corpus run text.h5 2>"$scratch/log" >tuning.json || fail "$1 said $(<"$scratch/log")"
    python3 -c 'import json; found = json.load(open("tuning.json")); real = found["verified"]
assert found["self_check"] == "exact" and real["candidate"]["measured"]["reads"] < real["baseline"]["reads"] * 0.9, found'
}

check_help_files() {
    local share=$1/share page
    for page in proftune:completions proftune-tune:--no-verify proftune-profile-stats:--sort; do
        MANWIDTH=120 LC_ALL=C man -M "$share/man" "${page%:*}" >"$scratch/page"
        grep -qe "${page#*:}" "$scratch/page" || fail "the manual lacks $page"
    done
    grep -q '^#compdef proftune' "$share/zsh/site-functions/_proftune" || fail "no completions for zsh"
    grep -q '^complete -c proftune.*no-verify' "$share/fish/vendor_completions.d/proftune.fish" || fail "none for fish"
    local offered
    offered=$(bash -c 'source "$0"; COMP_WORDS=(proftune profile co) COMP_CWORD=2; _proftune proftune co profile
                       printf "%s\n" "${COMPREPLY[@]}" | sort | xargs' "$share/bash-completion/completions/proftune")
    [[ $offered == 'compare convert correlate' ]] || fail "bash completes 'profile co' to '$offered'"
}

repository=$CARGO_TARGET_DIR/checks/proftune.git
snapshot
url=file://$repository
git clone --quiet "$url" source
copy_dates_to source
(cd source && PREFIX="$work/first prefix" run_sample Installing && run_sample "Making a tarball")
mv source/build/proftune-*.tar.gz .
mv "first prefix" "moved prefix"
rm -rf source

quietly cmake -S "$root/c_tests/versions" -B versions -DCMAKE_PREFIX_PATH="$work/moved prefix"
check_route find_package "Unix Makefiles" CXX -DCMAKE_PREFIX_PATH="$work/moved prefix"

echo pkg-config
cp "$root/examples/tune_and_apply.c" .
# The shell splits what pkg-config prints at spaces.
mv "moved prefix" "$scratch/prefix"
PKG_CONFIG_PATH=$(dirname "$(find "$scratch/prefix" -name proftune.pc)") run_sample pkg-config
check_example ./app
check_example ./app_static
! needs_shared_library app_static || fail "pkg-config's static link is not static"
rm -r "$scratch/prefix"

echo "The tarball"
tar -xf proftune-*.tar.gz
unpacked=$(echo "$work"/proftune-*/)
check_help_files "$unpacked"
check_tuning "$unpacked/bin/proftune"
check_route find_package Ninja C -DCMAKE_PREFIX_PATH="$unpacked"

check_route FetchContent "Unix Makefiles" C -DPROFTUNE_URL="$url"
check_route FetchContent Ninja CXX -DPROFTUNE_URL="$url"
check_route add_subdirectory "Unix Makefiles" CXX
check_route add_subdirectory Ninja C -DPROFTUNE_INSTALL=ON
[[ $("$build/installed/bin/proftune" --version) == "$version" ]] || fail "PROFTUNE_INSTALL did not install the command"

echo "cargo install --git"
URL=$url CARGO_INSTALL_ROOT="$work/from git" run_sample "With Cargo"
check_tuning "$work/from git/bin/proftune"

echo "pip install of a git URL"
# The hook gives pip's clone the working tree's dates.
mkdir hooks
printf '#!/bin/bash\nroot=%q\n%s\ncopy_dates_to .\n' "$root" "$(declare -f copy_dates_to)" >hooks/post-checkout
chmod +x hooks/post-checkout
GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=$work/hooks "$root/scripts/wheel_test.sh" "git+$url"

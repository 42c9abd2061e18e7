# shellcheck shell=bash
# The functions by which the other scripts install what they need.

# Usage: install_debian_packages PACKAGE...
install_debian_packages() {
    local package missing=() as_root=()
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}"
    # The tests start their own daemons. Debian would start the packages' too, unless their units are masked.
    if [[ ${missing[*]} == *slurm* && -d /run/systemd/system ]]; then
        for package in slurmctld slurmd; do
            [[ " ${missing[*]} " != *" $package "* ]] || "${as_root[@]}" systemctl mask --quiet "$package.service"
        done
    fi
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Usage: install_conda NAME FILE PACKAGE... Sets conda_prefix.
install_conda() {
    conda_prefix=${XDG_CACHE_HOME:-$HOME/.cache}/proftune-dev/$1
    [[ -e $conda_prefix/$2 ]] && return
    command -v micromamba >/dev/null || { echo "micromamba is missing, and is needed to install $1" >&2 && exit 1; }
    micromamba create --quiet --yes --prefix "$conda_prefix" --override-channels -c conda-forge "${@:3}"
}

# Usage: use_old_glibc PROCESSOR. Has Cargo build for that processor and glibc 2.28. Sets triple, tool_prefix, sysroot,
# and emulator, which is the command that runs such a program on that glibc.
# shellcheck disable=SC2034
use_old_glibc() {
    install_conda glibc-2.28 bin/aarch64-conda-linux-gnu-g++ gxx_impl_linux-{64,aarch64}=14 sysroot_linux-{64,aarch64}=2.28
    # These compilers would write their own folder into each binary's run path.
    sed -i "s|%{!static:-rpath [^}]*}||" "$conda_prefix"/lib/gcc/*/*/specs
    triple=$1-unknown-linux-gnu tool_prefix=$conda_prefix/bin/$1-conda-linux-gnu-
    sysroot=$conda_prefix/$1-conda-linux-gnu/sysroot
    [[ -d $(rustc --print target-libdir --target "$triple") ]] || rustup target add "$triple"
    local variable=${triple//-/_}
    export "CARGO_TARGET_${variable^^}_LINKER=${tool_prefix}gcc" "CC_$variable=${tool_prefix}gcc" "AR_$variable=${tool_prefix}ar"
    local libgcc loader=("$sysroot"/lib64/ld-linux-*.so.?)
    libgcc=$(dirname "$("${tool_prefix}gcc" -print-file-name=libgcc_s.so.1)")
    emulator=("${loader[0]}" --library-path "$sysroot/lib64:$libgcc")
    if [[ $1 != "$(uname -m)" ]]; then
        command -v "qemu-$1" >/dev/null || install_debian_packages qemu-user
        emulator=("qemu-$1" -L "$sysroot" -E "LD_LIBRARY_PATH=$sysroot/lib64:$libgcc")
    fi
}

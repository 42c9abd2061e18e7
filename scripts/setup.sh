# shellcheck shell=bash
# Sourced by the test and benchmark scripts. Installs Debian's packages if any is missing, and the newer HDF5
# libraries from conda-forge, and SciPy and ruff from PyPI. Sets the PROFTUNE_TEST_ variables, python_tools and
# left_out.

install_debian_packages() {
    local package missing=() as_root=()
    for package in build-essential cmake pkg-config shellcheck time libhdf5-dev hdf5-tools python3-h5py \
        python3-venv mawk; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Usage: install_conda_hdf5 NAME VERSION
install_conda_hdf5() {
    local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/proftune-dev/hdf5-$1
    if [[ ! -e $prefix/lib/libhdf5.so ]]; then
        if command -v micromamba >/dev/null; then
            micromamba create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "hdf5=$2=nompi*"
        elif [[ ${CI:-} == true ]]; then
            echo "micromamba is missing, and CI needs it for HDF5 $2" >&2
            exit 1
        else
            left_out+=" HDF5 $2"
            return
        fi
    fi
    PROFTUNE_TEST_HDF5+=:$prefix
}

# NumPy's own wheel has the fast BLAS that the benchmark must be measured against.
install_python_tools() {
    local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/proftune-dev/python
    python_tools=$prefix/bin
    export PROFTUNE_TEST_SCIPY=$python_tools/python
    [[ -x $python_tools/ruff ]] && "$PROFTUNE_TEST_SCIPY" -c 'import scipy' 2>/dev/null && return
    "${PROFTUNE_TEST_PYTHON:-python3}" -m venv --clear "$prefix"
    "$PROFTUNE_TEST_SCIPY" -m pip install --quiet numpy scipy ruff
}

if command -v apt-get >/dev/null; then
    install_debian_packages
    export PROFTUNE_TEST_PYTHON=${PROFTUNE_TEST_PYTHON:-/usr/bin/python3}
fi
if command -v rustup >/dev/null && ! { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1; then
    rustup component add rustfmt clippy
fi
install_python_tools
export PROFTUNE_TEST_HDF5="" left_out=""
install_conda_hdf5 1.14 1.14.6
install_conda_hdf5 2 '2.*'

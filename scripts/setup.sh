# shellcheck shell=bash
# Usage: source setup.sh [--all [--field]]. Installs Debian's packages if any is missing, and Python's from PyPI. Sets the
# PROFTUNE_TEST_ variables and python_tools. --all adds Open MPI, Slurm, Go, Rust's sources, the test suites of netCDF4 and
# PyTables, and from conda-forge other releases of HDF5 and Python, MPICH, and a newer gcc and clang. --field adds the
# software that the field benchmark runs, and sets the PROFTUNE_FIELD_ variables.

# shellcheck source=scripts/install.sh
source "$(dirname "${BASH_SOURCE[0]}")/install.sh"

debian_packages=(
    build-essential cmake ninja-build pkg-config git shellcheck time mawk clang libclang-rt-dev llvm gfortran graphviz
    binutils abigail-tools libhdf5-dev hdf5-tools libnetcdf-dev python3-h5py python3-venv chromium fonts-dejavu-core
    libhdf5-java libslf4j-java default-jdk-headless maven strace valgrind firefox-esr
)
[[ ${1:-} != --all ]] || debian_packages+=(man-db libhdf5-openmpi-dev openmpi-bin slurmctld slurmd slurm-client iproute2 procps qemu-user)
[[ ${1:-} != --all ]] || command -v go >/dev/null || debian_packages+=(golang-go)
command -v perf >/dev/null || debian_packages+=(linux-perf)

# NumPy's own wheel has the fast BLAS that the benchmark must be measured against.
install_python_tools() {
    local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/proftune-dev/python
    python_tools=$prefix/bin
    export PROFTUNE_TEST_SCIPY=$python_tools/python
    [[ -x $python_tools/ruff ]] && "$PROFTUNE_TEST_SCIPY" -c 'import scipy, h5py, netCDF4, playwright, pytest, mypy, ipykernel, tables, hatchet, pycubexr, caliperreader' 2>/dev/null && return
    "${PROFTUNE_TEST_PYTHON:-python3}" -m venv --clear "$prefix"
    "$PROFTUNE_TEST_SCIPY" -m pip install --quiet numpy scipy h5py netCDF4 playwright pytest ruff mypy ipykernel tables \
        llnl-hatchet pycubexr caliper-reader
}

# The wheels of netCDF4 and PyTables leave out their tests, which their source archives have.
install_python_suites() {
    local package version
    export PROFTUNE_TEST_SUITES=${XDG_CACHE_HOME:-$HOME/.cache}/proftune-dev/suites
    for package in netCDF4 tables; do
        version=$("$PROFTUNE_TEST_SCIPY" -c "import $package; print($package.__version__)")
        local folder=$PROFTUNE_TEST_SUITES/$package
        [[ ! -e $folder/version-$version ]] || continue
        rm -rf "$folder" && mkdir -p "$folder"
        "$PROFTUNE_TEST_SCIPY" -m pip download --quiet --no-deps --no-binary "$package" --dest "$folder" "$package==$version"
        tar -xf "$folder"/*.tar.gz -C "$folder" --strip-components 1 --wildcards --no-wildcards-match-slash '*/test*'
        touch "$folder/version-$version"
    done
}

install_field_software() {
    local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/proftune-dev/field
    local packages=(h5py netCDF4 pandas tables xarray dask h5netcdf pynwb cooler hdf5plugin hidefix)
    install_conda nco bin/ncrcat nco libnetcdf
    export PROFTUNE_FIELD_NCO=$conda_prefix/bin PROFTUNE_FIELD_PYTHON=$prefix/bin/python
    "$PROFTUNE_FIELD_PYTHON" -c "$(printf 'import %s\n' "${packages[@]}")" 2>/dev/null && return
    "${PROFTUNE_TEST_PYTHON:-python3}" -m venv --clear "$prefix"
    "$PROFTUNE_FIELD_PYTHON" -m pip install --quiet "${packages[@]}"
}

if command -v apt-get >/dev/null; then
    install_debian_packages "${debian_packages[@]}"
    export PROFTUNE_TEST_PYTHON=${PROFTUNE_TEST_PYTHON:-/usr/bin/python3}
fi
if command -v rustup >/dev/null && ! { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1; then
    rustup component add rustfmt clippy
fi
# The tests install the jar, which must not replace one in the user's own repository.
export MAVEN_OPTS="-Dmaven.repo.local=${XDG_CACHE_HOME:-$HOME/.cache}/proftune-dev/maven ${MAVEN_OPTS:-}"
install_python_tools
export PROFTUNE_TEST_HDF5="" PROFTUNE_TEST_GCC=""
if [[ ${1:-} == --all ]]; then
    export PROFTUNE_TEST_ALL=1
    install_python_suites
    [[ -d $(rustc --print sysroot)/lib/rustlib/src ]] || rustup component add rust-src
    for release in 1.10.4:1.10.4 1.10.6:1.10.6 1.12:1.12.2 1.14:1.14.6 '2:2.*'; do
        install_conda "hdf5-${release%:*}" lib/libhdf5.so "hdf5=${release#*:}=*nompi*"
        PROFTUNE_TEST_HDF5+=:$conda_prefix
    done
    export PROFTUNE_TEST_PYTHONS=""
    for release in 3.{8,9,10,12,13,14,15}; do
        install_conda "python-$release" bin/python "python=$release.*"
        PROFTUNE_TEST_PYTHONS+=:$conda_prefix/bin/python
    done
    install_conda mpich lib/libhdf5.so 'hdf5=1.14.6=mpi_mpich*'
    export PROFTUNE_TEST_MPICH=$conda_prefix
    install_conda gcc-15 bin/x86_64-conda-linux-gnu-g++ 'gcc_linux-64=15.*' 'gxx_linux-64=15.*'
    PROFTUNE_TEST_GCC=$conda_prefix/bin/x86_64-conda-linux-gnu-
    install_conda clang-21 bin/llvm-cov 'clang=21.*' 'compiler-rt=21.*' 'llvm-tools=21.*'
    export PROFTUNE_TEST_CLANG=$conda_prefix/bin
fi
if [[ ${2:-} == --field ]]; then install_field_software; fi

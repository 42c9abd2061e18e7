#!/usr/bin/env bash
# Usage: wheel_test.sh WHEEL|URL. Installs it in a new virtual environment, and uses it there with no Rust on the path.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$root/tests/python" tests
python3 -m venv venv
venv/bin/pip install --quiet --no-compile "$1" pandas h5py mypy pytest
mkdir tools && ln -s /bin/sh tools
env -u PYTHONPATH PATH="$scratch/venv/bin:$scratch/tools" pytest -q tests/test_installed.py

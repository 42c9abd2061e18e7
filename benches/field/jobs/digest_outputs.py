"""Prints a digest of the datasets' names, shapes and values in each file whose name starts with `out`."""

import hashlib
from pathlib import Path

import h5py

for path in sorted(Path().glob("out*")):
    digest = hashlib.sha256()
    with h5py.File(path) as file:
        names: list[str] = []
        file.visit(names.append)
        for name in sorted(names):
            if isinstance(dataset := file[name], h5py.Dataset):
                digest.update(f"{name} {dataset.shape}".encode() + dataset[()].tobytes())
    print(path, digest.hexdigest())

"""Makes two equal files in the style of the ANI data sets, with a group for each molecule."""

import shutil

import h5py
import numpy as np

random = np.random.default_rng(15)
with h5py.File("a.h5", "w") as file:
    for number in range(2500):
        molecule = file.create_group(f"molecule_{number:05}")
        atoms = int(random.integers(5, 40))
        molecule.attrs["smiles"] = "C" * atoms
        molecule["coordinates"] = random.normal(size=(10, atoms, 3))
        molecule["energies"] = random.normal(size=10)
        molecule["species"] = random.integers(1, 9, atoms)
shutil.copy("a.h5", "b.h5")

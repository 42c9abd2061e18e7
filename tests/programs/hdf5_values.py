"""Usage: hdf5_values.py. Writes one set of values in two layouts, and once more for each part with that part changed."""

import h5py
import numpy as np

PARTS = ["numbers", "records", "strings", "ragged", "pointers", "sparse", "packed", "scalar", "link", "units"]


def write(path, changed=None, chunks=None):
    def bump(part):
        return int(part == changed)

    with h5py.File(path, "w") as file:
        if chunks:
            file["padding"] = np.arange(999)
        numbers = np.arange(6000.0).reshape(20, 30, 10)
        # Two values change places, so that their sum stays the same.
        numbers[3, 4, [5, 6]] = numbers[3, 4, [5 + bump("numbers"), 6 - bump("numbers")]]
        file.create_dataset("numbers", data=numbers, chunks=chunks, compression="gzip" if chunks else None)
        file["numbers"].attrs["units"] = "km" if bump("units") else "m"
        fields = [("flag", "i1"), ("place", "f8", (2,)), ("name", h5py.string_dtype())]
        file["records"] = np.array([(1, (2, 3 + bump("records")), "a")], np.dtype(fields, align=bool(chunks)))
        file["strings"] = ["a", "b" + "c" * bump("strings")]
        file.create_dataset("ragged", (2,), h5py.vlen_dtype("i4"))[1] = [1, 2 + bump("ragged"), 3]
        target = file["strings" if bump("pointers") else "numbers"]
        file.create_dataset("pointers", (1,), h5py.ref_dtype)[0] = target.ref
        file.create_dataset("sparse", (10**10,), "f8", chunks=(10**6,), compression="gzip")[10**9] = bump("sparse")
        # Only h5py has this filter.
        file.create_dataset("packed", data=np.full(9999, bump("packed")), compression="lzf")
        file["scalar"] = bump("scalar")
        file["link"] = h5py.SoftLink("/strings" if bump("link") else "/numbers")
        if chunks:
            del file["padding"]


write("plain.h5")
write("chunked.h5", chunks=(7, 8, 3))
for part in PARTS:
    write(f"{part}.h5", changed=part)
print(*PARTS)

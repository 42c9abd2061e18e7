"""Usage: packed.py VERSION [DAMAGE]. Writes data.h5, or rewrites it in place with its size and time stamps kept.

It has 64 deflated chunks of 256 KiB. Each is padded to one length, so that every version has the same index.
"""

import os
import sys
import zlib

import h5py
import numpy as np

CHUNKS, LENGTH = 64, 1 << 16
version, damage = int(sys.argv[1]), sys.argv[2:]
values = np.random.default_rng(version).integers(0, 1000, (CHUNKS, LENGTH), "i4")
with h5py.File("draft.h5", "w") as file:
    if damage == ["checksum"]:
        dataset = file.create_dataset("data", data=values, chunks=(1, LENGTH), compression=1, fletcher32=True)
        stored = dataset.id.read_direct_chunk((40, 0))[1]
        dataset.id.write_direct_chunk((40, 0), stored[:-1] + bytes([stored[-1] ^ 1]))
    else:
        dataset = file.create_dataset("data", values.shape, "i4", chunks=(1, LENGTH), compression=1, track_times=False)
        for number, chunk in enumerate(values):
            packed = bytearray(zlib.compress(chunk.tobytes(), 1))
            if damage == ["bit"] and number == 40:
                packed[5000] ^= 4
            is_cut = damage == ["cut"] and number == 40
            dataset.id.write_direct_chunk((number, 0), bytes(packed[:-9] if is_cut else packed.ljust(2 * LENGTH)))
before = os.stat("data.h5") if os.path.exists("data.h5") else None
with open("draft.h5", "rb") as draft, open("data.h5", "r+b" if before else "wb") as out:
    out.write(draft.read())
if before:
    assert os.stat("data.h5").st_size == before.st_size
    os.utime("data.h5", ns=(before.st_atime_ns, before.st_mtime_ns))
print("sum", values.sum())

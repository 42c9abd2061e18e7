"""Usage: random_files.py make SEED FILE | compare OLD NEW | damage PART FILE.

`make` writes a file with every kind of object, and prints the names of its arrays. `compare` reads two files with h5py
alone, and fails at any difference. `damage` makes one small change.
"""

import sys

import h5py
import numpy as np
from h5py import h5a, h5d, h5p, h5s, h5t

TYPES = ["u1", "<i2", ">i4", "<f4", ">f8", "c8", "S5", "?", [("id", "i2"), ("place", "f4", (2,))]]
TEXT = h5py.string_dtype()


def noise(random, shape, dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return random.random(shape) < 0.5
    # With the top bit of each byte clear, no float is a NaN.
    return random.integers(1, 60, (*shape, dtype.itemsize), "u1").view(dtype).reshape(shape)


def add_array(random, group, name):
    shape = tuple(int(length) for length in random.integers(1, 40, random.integers(1, 4)))
    dtype = TYPES[random.integers(len(TYPES))]
    if np.dtype(dtype).names and random.random() < 0.5:
        dtype = group.file["types/record"]
    values = noise(random, shape, getattr(dtype, "dtype", dtype))
    options = {"track_order": bool(random.integers(2)), "track_times": bool(random.integers(2))}
    if values.dtype.kind in "iuf":
        options["fillvalue"] = 7
    if random.random() < 0.75:
        options["chunks"] = tuple(int(random.integers(1, length + 1)) for length in shape)
        options["maxshape"] = tuple(None if random.random() < 0.3 else length for length in shape)
        options.update(shuffle=bool(random.integers(2)), fletcher32=bool(random.integers(2)))
        options["compression"] = [None, 1, 6][random.integers(3)]
    array = group.create_dataset(name, shape, dtype, **options)
    written = slice(None) if random.random() < 0.7 else slice(shape[0] // 2, None)
    array[written] = values[written]
    return array


def add_attributes(random, owner, targets):
    target = targets[random.integers(len(targets))]
    kinds = {
        "number": 2.5,
        "array": np.arange(6, dtype=">i2").reshape(2, 3),
        "text": "größe",
        "texts": np.array(["", "two"], TEXT),
        "fixed": np.bytes_("fixed"),
        "nothing": h5py.Empty("f4"),
        "größe": 1,
        "pointer": target.ref,
    }
    for name in random.permutation(list(kinds))[: random.integers(0, 9)]:
        owner.attrs[str(name)] = kinds[name]
    for number in random.permutation(12)[: random.integers(2) * 12]:
        owner.attrs[f"many {number}"] = number
    if random.random() < 0.3:
        owner.attrs.create("typed", np.zeros(2, owner.file["types/record"].dtype), dtype=owner.file["types/record"])


def add_oddities(file, arrays):
    file["scalar"] = 3.5
    file["null"] = h5py.Empty("i4")
    file.create_dataset("empty", (0, 3), "f4", maxshape=(None, 3))
    file.create_dataset("unwritten", (5,), "i4")
    file.create_dataset("sparse", (10**9,), "f8", chunks=(1000,), compression=1)[10**8] = 1
    file["strings"] = np.array(["a", "", "β" * 50], TEXT)
    file.create_dataset("some strings", (3000,), TEXT, chunks=(2000,), compression=1)[2500] = "late"
    file.create_dataset("ragged", (3,), h5py.vlen_dtype("i4"))[1] = [1, 2, 3]
    file.create_dataset("colours", data=[0, 1], dtype=h5py.enum_dtype({"red": 0, "green": 1}, basetype="i1"))
    file["opaque"] = np.void(b"\0\1\2")
    compact = h5p.create(h5p.DATASET_CREATE)
    compact.set_layout(h5d.COMPACT)
    h5py.Dataset(h5d.create(file.id, b"compact", h5t.STD_I32BE, h5s.create_simple((4,)), compact))[:] = [1, 2, 3, 4]
    file.create_dataset("outside", (4,), "u1", external=[("outside.bin", 0, 4)])[:] = [5, 6, 7, 8]
    pointers = file.create_dataset("pointers", (len(arrays) + 2,), h5py.ref_dtype, chunks=(4,), compression=1)
    for place, target in enumerate([*arrays, file["types/record"]]):
        pointers[place] = target.ref
    regions = file.create_dataset("regions", (3,), h5py.regionref_dtype)
    regions[0], regions[2] = arrays[0].regionref[:1], file["compact"].regionref[np.array([True, False, True, True])]
    fields = [("number", "i4"), ("target", h5py.ref_dtype), ("note", TEXT)]
    file["table"] = np.array([(1, arrays[-1].ref, "last"), (2, file.ref, "root")], fields)
    file["scale"] = np.arange(4.0)
    file["scale"].make_scale("metres")
    file["measured"] = np.arange(8).reshape(4, 2)
    file["measured"].dims[0].attach_scale(file["scale"])
    layout = h5py.VirtualLayout((4, 2), "i8")
    layout[:] = h5py.VirtualSource(".", "measured", (4, 2))
    file.create_virtual_dataset("virtual", layout, fillvalue=-1)
    file["soft"], file["dangling"] = h5py.SoftLink(arrays[0].name), h5py.SoftLink("/nowhere")
    file["external"] = h5py.ExternalLink("other.h5", "/there")
    file["types/again"], file["types/top"] = arrays[1], file["/"]
    file.id.set_comment(b"measured", b"a comment")
    return [file["scale"], file["measured"]]


def make(seed, path):
    random = np.random.default_rng(int(seed))
    options = {"libver": ["earliest", "v108", "v110"][int(seed) % 3], "track_order": int(seed) % 2 == 1}
    with h5py.File(path, "w", userblock_size=512 * int(random.integers(2)), **options) as file:
        file["types/record"] = np.dtype(TYPES[-1])
        groups, arrays = [file["/"]], []
        for number in random.permutation(30):
            parent = groups[random.integers(len(groups))]
            if number % 4 == 0:
                groups.append(parent.create_group(f"grüppe {number}", track_order=bool(random.integers(2))))
            else:
                arrays.append(add_array(random, parent, f"array {number}"))
        arrays += add_oddities(file, arrays)
        for owner in [*groups, *arrays, file["types/record"]]:
            add_attributes(random, owner, groups + arrays)
        print(*(array.name for array in arrays), sep="\n")
        has_user_block = file.userblock_size > 0
    with open(path, "r+b") as raw:
        raw.write(b"the user's own" * has_user_block)


def plain(value, file):
    """With references as what they lead to."""
    if isinstance(value, h5py.RegionReference):
        return file[value][value].tobytes() if value else None
    if isinstance(value, h5py.Reference):
        return h5py.h5o.get_info(file[value].id).addr if value else None
    if isinstance(value, (np.ndarray, np.void)) and value.dtype.hasobject:
        return [plain(part, file) for part in value]
    return value.tobytes() if isinstance(value, (np.ndarray, np.generic)) else value


def contents(path):
    file, found, names = h5py.File(path), [], {}

    def visit(item, name):
        address = h5py.h5o.get_info(item.id).addr
        if names.setdefault(address, name) != name:
            found.append((name, "is", names[address]))
            return
        for key in item.attrs:
            stored = h5a.open(item.id, key.encode())
            found.append((name, key, stored.dtype, stored.shape, stored.get_type().committed(), item.attrs[key]))
        if isinstance(item, h5py.Dataset):
            values = item[10**8 - 2 : 10**8 + 2] if name == "/sparse" else item[()]
            fill = None if item.dtype.hasobject else item.fillvalue
            found.append((name, item.dtype, item.shape, item.maxshape, item.id.get_type().committed(), fill, values))
        for key in item if isinstance(item, h5py.Group) else []:
            link = item.get(key, getlink=True)
            found.append((name, key, repr(link) if not isinstance(link, h5py.HardLink) else item.id.get_comment(key.encode())))
            if isinstance(link, h5py.HardLink):
                visit(item[key], f"{name.rstrip('/')}/{key}")

    def named(value):
        if isinstance(value, list):
            return [named(part) for part in value]
        return names[value] if type(value) is int and value in names else value

    visit(file["/"], "/")
    with open(path, "rb") as raw:
        start = raw.read(file.userblock_size + 9)
    return [start, *([named(plain(part, file)) for part in entry] for entry in found)]


def compare(old, new):
    for before, after in zip(contents(old), contents(new), strict=True):
        assert before == after, (before, after)


def damage(part, path):
    with h5py.File(path, "r+") as file:
        if part == "value":
            file["measured"][3, 1] += 1
        elif part == "chunk":
            file["sparse"][10**8 + 1] = 1
        elif part == "string":
            file["some strings"][2500] = "latE"
        elif part == "reference":
            file["pointers"][0] = file["scale"].ref
        elif part == "region":
            file["regions"][2] = file["compact"].regionref[:2]
        elif part == "attribute":
            file["scale"].attrs.modify("NAME", np.bytes_("metrez"))
        elif part == "link":
            file.move("dangling", "dangles")
        elif part == "shape":
            file["empty"].resize((1, 3))


{"make": make, "compare": compare, "damage": damage}[sys.argv[1]](*sys.argv[2:])

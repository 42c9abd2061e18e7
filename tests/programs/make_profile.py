"""Writes a seeded profile in the format of a tool that cannot be installed. Other readers judge what it holds.

Usage: make_profile.py FORMAT PATH NODES RANKS. The call tree has recursion, and MPI's calls among its leaves.
"""

import io
import json
import marshal
import operator
import random
import struct
import sys
import tarfile
import zlib
from pathlib import Path

kind, path, count, ranks = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4])
random.seed(1)
ROUTINES = ["main", "MPI_Send", *(f"routine_{number}" for number in range(2 + count // 4))]
# Each node has its parent's index and its routine's.
nodes, children = [(None, 0), (0, 2), (1, 2), (0, 1)], [[1, 3], [2], [], []]
while len(nodes) < count:
    parent, routine = random.randrange(len(nodes) // 3 + 1), random.randrange(1, len(ROUTINES))
    if nodes[parent][1] != 1 and all(nodes[child][1] != routine for child in children[parent]):
        children[parent].append(len(nodes))
        nodes.append((parent, routine))
        children.append([])
own = [[random.randrange(1, 4096) / 4096 for _ in range(ranks)] for _ in nodes]
whole = [list(row) for row in own]
for node in reversed(range(1, count)):
    whole[nodes[node][0]] = [a + b for a, b in zip(whole[nodes[node][0]], whole[node], strict=True)]


def depth_first(node=0):
    yield node
    for child in children[node]:
        yield from depth_first(child)


def cali():
    lines = ["__rec=node,id=12,attr=10,data=268,parent=3", "__rec=node,id=13,attr=8,data=function,parent=12",
             "__rec=node,id=14,attr=10,data=65,parent=5", "__rec=node,id=15,attr=8,data=sum#time.duration,parent=14",
             "__rec=node,id=16,attr=10,data=65,parent=1", "__rec=node,id=17,attr=8,data=mpi.rank,parent=16",
             "__rec=node,id=18,attr=10,data=512,parent=3", "__rec=node,id=19,attr=8,data=cmdline,parent=18",
             r"__rec=node,id=20,attr=19,data=app -n\=1\,2"]
    for node, (parent, routine) in enumerate(nodes):
        above = "" if parent is None else f",parent={30 + parent}"
        lines.append(f"__rec=node,id={30 + node},attr=13,data={ROUTINES[routine]}{above}")
        lines += (f"__rec=ctx,ref={30 + node},attr=17=15,data={rank}={value}" for rank, value in enumerate(own[node]))
    path.write_text("\n".join([*lines, "__rec=globals,ref=20\n"]))


def caliper_json():
    labels = [{"column": "path", "label": ROUTINES[routine], **({} if parent is None else {"parent": parent})}
              for parent, routine in nodes]
    path.write_text(json.dumps({
        "data": [[rank, value, node] for node in range(count) for rank, value in enumerate(own[node])],
        "columns": ["mpi.rank", "sum#time.duration", "path"],
        "column_metadata": [{"is_value": True}, {"is_value": True}, {"is_value": False}], "nodes": labels,
    }))


def chrome():
    def spans(node, rank, start):
        inner = start + 100
        for child in children[node]:
            yield from spans(child, rank, inner)
            inner += whole[child][rank] * 4096e3
        yield {"ph": "X", "name": ROUTINES[nodes[node][1]], "pid": rank, "tid": rank, "ts": start,
               "dur": whole[node][rank] * 4096e3, "cat": "app"}

    path.write_text(json.dumps([span for rank in range(ranks) for span in spans(0, rank, 0)]))


def cprofile():
    def key(node):
        return (f"module_{node % 7}.py", node, ROUTINES[nodes[node][1]])

    def row(node):
        return (1, 1, own[node][0], whole[node][0])

    callers = [{} if parent is None else {key(parent): row(node)} for node, (parent, _) in enumerate(nodes)]
    path.write_bytes(marshal.dumps({key(node): (*row(node), callers[node]) for node in range(count)}))


def folded():
    def stack(node):
        return [] if node is None else [*stack(nodes[node][0]), ROUTINES[nodes[node][1]]]

    path.write_text("".join(f"{';'.join(stack(node))} {round(own[node][0] * 4096)}\n" for node in range(count)))


def cube(order="<", zipped=False):
    def tree(node):
        return f'<cnode id="{node}" calleeId="{nodes[node][1]}">\n{"".join(map(tree, children[node]))}</cnode>\n'

    def member(name, contents):
        info = tarfile.TarInfo(name)
        info.size = len(contents)
        archive.addfile(info, io.BytesIO(contents))

    by_callers = [0, *(child for node in depth_first() for child in children[node])]
    sent = [[64 * (routine == 1)] * ranks for _, routine in nodes]
    metrics = [("visits", "EXCLUSIVE", "UINT64", "occ", "Q", [[1] * ranks] * count, list(depth_first())),
               ("time", "INCLUSIVE", "DOUBLE", "sec", "d", whole, by_callers),
               ("bytes_sent", "EXCLUSIVE", "UINT64", "bytes", "Q", sent, list(depth_first()))]
    anchor = '<?xml version="1.0" encoding="UTF-8"?>\n<cube version="4.4">\n<attr key="Creator" value="a test"/>\n<metrics>\n'
    for number, (name, scope, data_type, unit, *_) in enumerate(metrics):
        anchor += (f'<metric id="{number}" type="{scope}"><disp_name>{name}</disp_name><uniq_name>{name}</uniq_name>'
                   f"<dtype>{data_type}</dtype><uom>{unit}</uom><url></url><descr></descr></metric>\n")
    anchor += "</metrics>\n<program>\n"
    for number, name in enumerate(ROUTINES):
        anchor += (f'<region id="{number}" mod="a&amp;b.c" begin="{number + 1}" end="{number + 9}"><name>{name}</name>'
                   f"<mangled_name>{name}</mangled_name><paradigm>{'mpi' if number == 1 else 'compiler'}</paradigm>"
                   "<role>function</role><url></url><descr></descr></region>\n")
    anchor += f'{tree(0)}</program>\n<system><systemtreenode Id="0"><name>node n1</name><class>node</class>\n'
    for rank in range(ranks):
        anchor += (f'<locationgroup Id="{rank}"><name>MPI Rank {rank}</name><rank>{rank}</rank><type>process</type>'
                   f'<location Id="{rank}"><name>Master thread</name><rank>0</rank><type>thread</type></location>'
                   "</locationgroup>\n")
    with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT) as archive:
        for number, (*_, code, values, listed) in enumerate(metrics):
            places = [place for place, node in enumerate(listed) if any(values[node])]
            rows = [struct.pack(f"{order}{ranks}{code}", *values[listed[place]]) for place in places]
            opening = b"CUBEX.DATA"
            if zipped:
                rows = [zlib.compress(row) for row in rows]
                sizes = [number for row in rows for number in (0, 0, len(row))]
                opening = b"ZCUBEX.DATA" + struct.pack(f"{order}{1 + len(sizes)}q", len(rows), *sizes)
            if places:
                member(f"{number}.data", opening + b"".join(rows))
                member(f"{number}.index", b"CUBEX.INDEX" + struct.pack(f"{order}ihbi{len(places)}i", 1, 0, 1, len(places), *places))
        member("anchor.xml", (anchor + "</systemtreenode></system>\n</cube>\n").encode())


def zipped_big_endian_cube():
    cube(">", zipped=True)


class Database:
    """A file of HPCToolkit's. Each section is written whole, with what it points to after its own header."""

    def __init__(self, format_name, sections):
        self.data = bytearray(b"HPCTOOLKIT" + format_name + b"\4\0" + bytes(16 * sections))

    def add(self, layout, *values):
        self.data += bytes(-len(self.data) % 8)
        self.data += struct.pack(f"<{layout}", *values)
        return len(self.data) - struct.calcsize(f"<{layout}")

    def text(self, text):
        return self.add(f"{len(text) + 1}s", text.encode())

    def section(self, index, layout, fill):
        start = self.add(f"{struct.calcsize(f'<{layout}')}x")
        values = fill()
        struct.pack_into(f"<{layout}", self.data, start, *values)
        struct.pack_into("<QQ", self.data, 16 + 16 * index, len(self.data) - start, start)


def hpctoolkit():
    meta, values, by_thread, known = Database(b"meta", 8), Database(b"prof", 2), Database(b"ctxt", 1), {}
    by_context = [(whole[0], [0] * ranks)] * 2 + list(zip(whole, own, strict=True)) * 2

    def metrics():
        name, formula, names = meta.text("CPUTIME (sec)"), meta.text("$$"), [*map(meta.text, ["execution", "function"])]
        scopes = meta.add("QBB6x" * 2, names[0], 2, 0, names[1], 3, 0)
        instances = meta.add("QH6x" * 2, scopes, 0, scopes + 16, 1)
        summaries = meta.add("QQBxH4x" * 2, scopes, formula, 0, 0, scopes + 16, formula, 0, 1)
        return meta.add("QQQHH4x", name, instances, summaries, 2, 2), 1, 32, 16, 24, scopes, 2, 16

    def strings():
        known.update({text: meta.text(text) for text in [*ROUTINES, "/bin/app", "app.c", "main thread"]})
        return ()

    def table(name, layout, rows):
        known[name] = [meta.add(layout, *row) for row in rows]
        return known[name][0], len(rows), struct.calcsize(f"<{layout}")

    def contexts(listed):
        """A function's callees are below one of its lines, whose id is the function's plus `count`."""
        lines = [meta.add("QQIBBBBH6xQQ", *contexts(children[node]), node + count + 2, 2, 0, 2, 2, 1, known["files"][0], 5)
                 for node in listed]
        starts = [meta.add("QQIBBBBH6xQ", 48, line, node + 2, 1, 1, 0, 1, 0, known["functions"][nodes[node][1]])
                  for node, line in zip(listed, lines, strict=True)]
        return 40 * len(listed), starts[0] if starts else 0

    def block(pick):
        cells = [part for pair in by_context for metric, row in enumerate(pair) for part in (metric, pick(row))]
        start, starts = values.add("Hd" * 2 * len(by_context), *cells), [(place, 2 * place) for place in range(len(by_context))]
        return len(cells) // 2, start, len(starts), values.add("IQ" * len(starts), *(part for pair in starts for part in pair))

    def transposed():
        rows = []
        for pair in by_context:
            start = by_thread.add("Id" * 2 * ranks, *(part for row in pair for cell in enumerate(row, 1) for part in cell))
            rows.append((2 * ranks, start, 2, by_thread.add("HQHQ", 0, 0, 1, ranks)))
        return by_thread.add("QQH6xQ" * len(rows), *(part for row in rows for part in row)), len(rows), 32

    def profiles():
        rows = [(*blocks[0], 0, 1), *((*block, tuples[rank], 0) for rank, block in enumerate(blocks[1:]))]
        return values.add("QQI4xQQI4x" * len(rows), *(part for row in rows for part in row)), len(rows), 48

    def identifiers():
        tuples.extend(values.add("H6xBxHIQBxHIQ", 2, 2, 0, rank, rank, 3, 0, 0, 0) for rank in range(ranks))
        return ()

    meta.section(0, "QQ", lambda: (meta.text("app"), meta.text("A test")))
    kinds = ["SUMMARY", "NODE", "RANK", "THREAD"]
    meta.section(1, "QB", lambda: (meta.add("4Q", *map(meta.text, kinds)), 4))
    meta.section(2, "QIBBBxQHB", metrics)
    meta.section(4, "", strings)
    meta.section(5, "QIH", lambda: table("modules", "I4xQ", [(0, known["/bin/app"])]))
    meta.section(6, "QIH", lambda: table("files", "I4xQ", [(0, known["app.c"])]))
    functions = [(known[name], known["modules"][0], 0, known["files"][0], line + 1, 0) for line, name in enumerate(ROUTINES)]
    meta.section(7, "QIH", lambda: table("functions", "QQQQII", functions))
    meta.section(3, "QHB", lambda: (meta.add("QQIH2xQ", *contexts([0]), 1, 1, known["main thread"]), 1, 32))
    blocks = [block(sum), *(block(operator.itemgetter(rank)) for rank in range(ranks))]
    tuples = []
    values.section(1, "", identifiers)
    values.section(0, "QIB", profiles)
    by_thread.section(0, "QIB", transposed)
    path.mkdir()
    (path / "cct.db").write_bytes(by_thread.data + b"__ctx.db")
    (path / "meta.db").write_bytes(meta.data + b"_meta.db")
    (path / "profile.db").write_bytes(values.data + b"_prof.db")


globals()[kind]()

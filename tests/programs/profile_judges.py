"""Prints each routine's exclusive and inclusive totals as another reader finds them, as JSON. Times are in microseconds.

Usage: profile_judges.py READER PATH [METRIC]. With the reader `seconds:READER`, it prints how long loading takes instead.
"""

import collections
import json
import os
import pstats
import re
import statistics
import subprocess
import sys
import time
import warnings

warnings.simplefilter("ignore")
totals = collections.defaultdict(lambda: [0.0, 0.0])


def run(*words):
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def add_stack(stack, value):
    totals[stack[-1]][0] += value
    for name in set(stack):
        totals[name][1] += value


def walk(node, stack, name_of, exclusive_of, children_of):
    stack = [*stack, name_of(node)] if name_of(node) else stack
    if stack:
        add_stack(stack, exclusive_of(node))
    for child in children_of(node):
        walk(child, stack, name_of, exclusive_of, children_of)


def perf(path):
    """The children's share has two decimals, which tell the number of samples while there are under 5,000."""
    text = run("perf", "report", "-i", path, "--stdio", "--children", "--no-inline", "-g", "none", "--sort", "sym",
               "--show-total-period", "--show-nr-samples")
    whole = int(re.search(r"Event count \(approx.\): (\d+)", text)[1])
    rows = re.findall(r"(?m)^ +([\d.]+)% +(?:[\d.]+% +)?(\d+) +(\d+) +\[.\] (\S+)", text)
    samples = sum(int(row[1]) for row in rows)
    for share, _, period, name in rows:
        if not name.startswith("0") and [row[3] for row in rows].count(name) == 1:
            totals[name.split("@@")[0]] = [int(period) / 1e3, round(float(share) / 100 * samples) * whole / samples / 1e3]


def callgrind(path):
    """A function's inlined code is listed by file, and its recursive calls as name'2."""
    for place, option in enumerate(["--inclusive=no", "--inclusive=yes"]):
        text = run("callgrind_annotate", "--threshold=100", "--auto=no", "--show-percs=no", option, path)
        rows = re.findall(r"(?m)^ *([\d,]+) +(\S+?):(.+?)(?: \[\S+\])?$", text)
        for cost, _, name in rows:
            plain, cost = re.sub(r"'\d+$", "", name), int(cost.replace(",", ""))
            if place == 0:
                totals[plain][0] += cost
            elif plain == name:
                totals[plain][1] = max(totals[plain][1], cost)


def pprof(path, metric=None):
    index = [f"-sample_index={metric}"] if metric else []
    text = run("go", "tool", "pprof", "-top", "-nodefraction=0", "-nodecount=0", "-unit=ns", "-symbolize=none", *index, path)
    for flat, whole, name in re.findall(r"(?m)^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+% +(.+?)(?: \((?:partial-)?inline\))?$", text):
        totals[name] = [int(flat) / 1e3, int(whole) / 1e3]


def cprofile(path):
    for (_, _, name), (_, _, own, whole, _) in pstats.Stats(path).stats.items():
        totals[name][0] += own * 1e6
        totals[name][1] += whole * 1e6


def chrome(path):
    """clang's own sums count only the outermost of nested events with one name."""
    with open(path) as file:
        events = json.load(file)["traceEvents"]
    spans = [(event["ts"], -event["dur"], -place, event["name"]) for place, event in enumerate(events)
             if event["ph"] == "X" and not event["name"].startswith("Total ")]
    stack = []
    for start, length, _, name in sorted(spans):
        while stack and (stack[-1][0] <= start or stack[-1][0] + 1 < start - length):
            stack.pop()
        totals[name][0] -= length
        totals[name][1] -= 0 if any(name == caller for _, caller in stack) else length
        if stack:
            totals[stack[-1][1]][0] += length
        stack.append((start - length, name))


def folded(path):
    with open(path) as file:
        for line in file:
            stack, value = line.rsplit(" ", 1)
            add_stack(stack.split(";"), float(value))


def speedscope(path):
    with open(path) as file:
        document = json.load(file)
    for profile in document["profiles"]:
        assert (profile["type"], profile["unit"]) == ("sampled", "microseconds")
        assert abs(sum(profile["weights"]) - profile["endValue"]) <= 1e-9 * profile["endValue"]
        for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
            add_stack([document["shared"]["frames"][frame]["name"] for frame in stack], weight)


def cali(path, metric):
    from caliperreader import read_caliper_contents

    by_path = collections.Counter()
    for record in read_caliper_contents(path)[0]:
        by_path[tuple(record.get("path", ["[outside any region]"]))] += float(record.get(metric, 0)) * 1e6
    for stack, value in list(by_path.items()):
        if "inclusive" in metric and len(stack) > 1:
            add_stack(stack[:-1], -value)
        add_stack(stack, value)


def caliper_json(path, scale):
    from hatchet import GraphFrame

    frame = GraphFrame.from_caliper(path)
    own = frame.dataframe["time"].groupby("node").sum()
    for root in frame.graph.roots:
        walk(root, [], lambda node: node.frame.get("name"), lambda node: own.get(node, 0) * float(scale), lambda node: node.children)


def cube(path, metric="time"):
    from pycubexr import CubexParser

    with CubexParser(path) as parsed:
        values = parsed.get_metric_values(parsed.get_metric_by_name(metric))
        scale = 1e6 if metric == "time" else 1

        def own(node):
            whole = float(values.value(node))
            below = sum(float(values.value(child)) for child in node.get_children())
            return (whole - below if values.metric.metric_type == "INCLUSIVE" else whole) * scale

        for root in parsed.get_root_cnodes():
            walk(root, [], lambda node: parsed.get_region(node).name, own, lambda node: node.get_children())


def hpctoolkit(path):
    """Hatchet gives the summary profile, which proftune does not read."""
    from hatchet import GraphFrame

    frame = GraphFrame.from_hpctoolkit_latest(path)
    table = frame.dataframe.fillna(0)

    def visit(node, callers):
        kind, _, name = table["name"][node].partition(": ")
        if kind == "function":
            totals[name][0] += table["time"][node] * 1e6
            totals[name][1] += 0 if name in callers else table["time (inc)"][node] * 1e6
        for child in node.children:
            visit(child, callers | {name})

    for root in frame.graph.roots:
        visit(root, set())


def loader(reader, path):
    """What brings a whole profile into memory, with its exclusive values."""
    from hatchet import GraphFrame
    from pycubexr import CubexParser
    from pycubexr.utils.exceptions import MissingMetricError

    def load_cube(path):
        with CubexParser(path) as parsed:
            for metric in parsed.get_metrics():
                try:
                    values = parsed.get_metric_values(metric)
                except MissingMetricError:
                    continue
                for node in parsed.all_cnodes():
                    values.cnode_values(node, convert_to_exclusive=True)

    def load_hpctoolkit(path):
        GraphFrame.from_hpctoolkit_latest(path, parallel_profiles_mode=True)

    load = {
        "cali": GraphFrame.from_caliperreader, "caliper_json": GraphFrame.from_caliper, "cube": load_cube,
        "cprofile": GraphFrame.from_cprofile, "chrome": GraphFrame.from_perfflowaspect, "hpctoolkit": load_hpctoolkit,
    }[reader]
    return lambda: load(path)


def seconds(load):
    times = []
    while len(times) < 3 and sum(times) < 1:
        start = time.perf_counter()
        load()
        times.append(time.perf_counter() - start)
    return statistics.median_low(times)


reader, *arguments = sys.argv[1:]
output, sys.stdout = sys.stdout, open(os.devnull, "w")  # noqa: SIM115
if reader.startswith("seconds:"):
    print(seconds(loader(reader.removeprefix("seconds:"), *arguments)), file=output)
else:
    globals()[reader](*arguments)
    json.dump(totals, output)

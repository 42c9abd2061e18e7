#!/usr/bin/env python3
"""Usage: every_argument.py HEADER OUT. Writes the calls that every_argument.c makes.

Each function of the header is called once with sound arguments, and then once for each way of spoiling one of them.
Arguments are chosen by type and name, so a new function is covered as it is; one that needs more goes in the tables.
"""

import re
import sys
from pathlib import Path

# Keys are matched against "FUNCTION:PARAMETER", without the prefix. The first that matches applies.
SOUND = {
    r".*(_write|_report):path|.*:out|.*:folder": "scratch_path()",
    "trial_open:path|runs_open:path": 'stored("profile-1.csv")',
    "settings_open:path": 'stored("settings-1.toml")',
    "rules_add_file:path": 'stored("rules-1.toml")',
    "flow_open:path": 'stored("flow-1.flow")',
    "recording_open:path": 'stored("recording-1")',
    "settings_(get|set):name": '"rdcc_w0"',
    "settings_set:value": '"0.5"',
    ".*:toml": '"format = 1"',
    "repack:file": "hdf5_file",
    ".*:argv": '(const char *[]){"true", NULL}',
    "trial_write:metric": '"TIME"',
    "trial_write:format": "PROFTUNE_TRIAL_FOLDED",
    ".*:metric|.*:expression": '"TIME"',
    ".*:event": '"solve"',
    ".*:kind|facts_remove:name": '"run"',
    "flow_render:function|.*:symbol": '"f"',
    "flow_find:hash": "function_hash",
    ".*:buffer": "(char[1]){0}",
    "flow_function_new:(block|edge)_count|.*_add_edge_counts:count": "3",
    ".*_add_edge_counts:edges": "(size_t[]){0, 1, 2}",
    ".*_add_edge_counts:counts": "(uint64_t[]){1, 5, 1}",
    "flow_function_new:edges": "EDGES",
    "flow_function_path_number:edges": "whole_path",
    "flow_function_path_number:edge_count": "whole_path_length",
    "scale:count|compare:.*_count": "2",
    "scale:runs|compare:before|compare:after": "shared_runs_of_two_sizes",
    "facts_assert:kind": '"own"',
    ".*:fields": '&(proftune_field){"seconds", PROFTUNE_FIELD_NUMBER, 1, NULL}',
    ".*:on_progress": "go_on",
    ".*:(.*count|size|trips|times|unroll|instructions|line)": "1",
}
MAY_BE_NULL = (
    ".*_free:.*|.*:(options|filter|on_progress|progress_data)|facts_(advise|assert_analyses):rules"
    "|settings_set:value|facts_list:kind|flow_record:out|flow_find:file|flow_render:function|timers_average:under"
    "|timers_format:length|trial_builder_new:from|trial_builder_put_metadata:thread|trial_sort_events:values"
    "|trial_(write|statistics|column|value|sort_events):metric"
)
# Numbers for which no value is wrong. They are still given their extremes.
ANY_NUMBER = (
    ".*:(width|rows|line|times|trips|id|original_threads|top|memory|target|hash|instructions|unroll|reserved|rate)"
    "|trial_builder_put:value|settings_property:index"
)
# Fields of a shared struct that mean nothing to one call.
UNREAD = "flow_report:(metric|timer_cost_seconds)"
# These give the length of the caller's own memory, which the library must trust.
LENGTHS = r"timers_format:size|trial_sort_events:count"
# `true` opens no HDF5 file and runs no traced code.
# The shared trial has no time in the shared flow profile's function.
USUAL_STATUS = {
    "run|record|record_calls|tune|repack|flow_record": "PROFTUNE_ERROR_PROGRAM",
    "facts_assert_timed_flow": "PROFTUNE_ERROR_ARGUMENT",
}
AROUND = {
    "timer_start": ("", "if (!status) OK(proftune_timer_stop(shared_timer));"),
    "timer_end_scope": ("OK(proftune_timer_start(shared_timer));", "if (status) OK(proftune_timer_stop(shared_timer));"),
    "timer_stop": ("OK(proftune_timer_start(shared_timer));", "if (status) OK(proftune_timer_stop(shared_timer));"),
}
EXTREMES = {
    "int": ["-2", "99", "INT_MIN", "INT_MAX"],
    "int64_t": ["-2", "99", "INT64_MIN", "INT64_MAX"],
    "size_t": ["SIZE_MAX", "SIZE_MAX / 2 + 1"],
    "uint32_t": ["UINT32_MAX"],
    "uint64_t": ["UINT64_MAX"],
    "double": ["NAN", "INFINITY", "-INFINITY"],
}
# The first that is wrong, for a flow function of three blocks and one loop, and a trial of three threads.
JUST_PAST = {".*:block": "3", ".*:(loop_number|index)": "1", ".*:thread": "3", ".*:(has_call|with_edges)": "2"}


def look_up(table, key):
    return next((entry for pattern, entry in table.items() if re.fullmatch(pattern, key)), None)


def declared(text):
    """The type and the name."""
    kind, name = re.fullmatch(r"(.*?)(\w+)", text.strip(), re.DOTALL).groups()
    return " ".join(re.sub(r"\b(struct|enum) ", "", kind).split()), name


header = re.sub(r"//.*|#.*", "", Path(sys.argv[1]).read_text())
OPAQUE = re.findall(r"typedef struct proftune_(\w+) proftune_\w+;", header)
STRUCTS = {
    name: [declared(field) for field in fields.split(";")[:-1] if not re.search(r"[(\[]", field)]
    for name, fields in re.findall(r"typedef struct (\w+) \{(.*?)\}", header, re.DOTALL)
}
FUNCTIONS = {
    name: (result, [declared(text) for text in parameters.split(",") if text != "void"])
    for result, name, parameters in re.findall(r"(status |void |char \*)proftune_(\w+)\(([^)]*)\);", header)
}
assert len(FUNCTIONS) == len(re.findall(r"\bproftune_\w+\(", header)), "a declaration was not understood"


def target(kind):
    return re.sub(r"^const | ?\*$", "", kind)


def sound(function, kind, name):
    """A sound argument, with the statements before and after the call."""
    handle = target(kind).removeprefix("proftune_")
    if kind.endswith("**"):
        thing = handle.rstrip(" *").replace("char", "string")
        is_owned = not kind.startswith("const") and f"{thing}_free" in FUNCTIONS
        release = f"if ({name} != UNSET) proftune_{thing}_free({name});" if is_owned else ""
        return f"&{name}", f"{kind[:-1]}{name} = UNSET;", f"GIVEN({name}); {release}"
    if function.endswith("_free"):
        return f"new_{handle.replace('char', 'string')}()", "", ""
    if handle in OPAQUE and kind.startswith("const"):
        return "no_settings" if name == "section" else f"shared_{handle}", "", ""
    if handle in OPAQUE:
        return name, f"{kind}{name} = new_{handle}();", f"proftune_{handle}_free({name});"
    if handle.endswith("_options"):
        return f"&{name}", f"DEFAULT_OPTIONS({target(kind)}, {name});", ""
    if handle == "cache_config":
        return f"&{name}", f"{target(kind)} {name}; OK(proftune_cache_config_default(&{name}));", ""
    if kind == "FILE *":
        return "nowhere", "", ""
    by_type = {"const char *": '"f"', "void *": "nowhere", "proftune_thread": "(proftune_thread){0}"}.get(kind)
    zero = f"&({target(kind)}){{0}}" if "*" in kind else "0"
    return look_up(SOUND, f"{function}:{name}") or by_type or zero, "", ""


def wrong_numbers(key, kind):
    """Each with whether it must be refused."""
    if kind not in EXTREMES or re.fullmatch(LENGTHS, key):
        return []
    just_past = look_up(JUST_PAST, key)
    return [(number, not re.fullmatch(ANY_NUMBER, key)) for number in EXTREMES[kind] + [just_past] * bool(just_past)]


def spoilings(function, kind, name):
    """Gives the sort of call, the argument if it is another, a statement that spoils it, and the outcome."""
    key, outcome = f"{function}:{name}", {True: "REFUSED", False: "SURVIVED"}
    if "*" in kind or kind.endswith("callback"):
        yield "NULLS", "NULL", "", "USUAL" if re.fullmatch(MAY_BE_NULL, key) else "REFUSED"
    for number, is_wrong in wrong_numbers(key, kind):
        yield "NUMBERS", number, "", outcome[is_wrong]
    if kind == "const char *" and not re.fullmatch("path|out|folder", name) and key != "repack:file":
        yield "TEXTS", r'"\xff"', "", "REFUSED"
    if kind == "const size_t *":
        yield "NUMBERS", "(size_t[3]){3, 3, 3}", "", "REFUSED"
    if kind == "const proftune_trial *const *":
        yield "NULLS", "(const proftune_trial *[]){shared_trial, NULL}", "", "REFUSED"
    for field_kind, field in STRUCTS[target(kind)] if target(kind).endswith("_options") else []:
        if re.fullmatch(UNREAD, f"{function}:{field}"):
            continue
        for number, is_wrong in wrong_numbers(f"{function}:{field}", field_kind):
            yield "NUMBERS", None, f"{name}.{field} = {number};", outcome[is_wrong]
        if field.endswith("_count"):
            yield "NULLS", None, f"{name}.{field} = 1;", "REFUSED"
        if field_kind == "const char *" and field not in ("prepare", "command"):
            yield "TEXTS", None, rf'{name}.{field} = "\xff";', "REFUSED"


def calls_of(function):
    result, parameters = FUNCTIONS[function]
    cases = [(None, "SOUND", None, "", "USUAL")]
    cases += [(place, *way) for place, parameter in enumerate(parameters) for way in spoilings(function, *parameter)]
    for spoilt, sort, argument, spoil, outcome in cases:
        made = [sound(function, *parameter) for parameter in parameters]
        if argument:
            made[spoilt] = (argument, "", "")
        call = f"proftune_{function}({', '.join(part[0] for part in made)})"
        label = f"{call} {spoil}".replace("\\", "\\\\").replace('"', '\\"')
        call = {"status ": call, "void ": f"({call}, PROFTUNE_OK)"}.get(result, f"{call} ? 0 : -1")
        outcome = outcome if result == "status " else "USUAL"
        expected = outcome.replace("USUAL", look_up(USUAL_STATUS, function) or "PROFTUNE_OK")
        before, after = AROUND.get(function, ("", ""))
        yield " ".join([
            "    {", f'const char *call = "{label}";', *(part[1] for part in made), spoil, before,
            f"int status = {call};", f"judge({sort}, call, status, {expected});", *(part[2] for part in made),
            after, "}",
        ])


with open(sys.argv[2], "w") as out:
    for function in FUNCTIONS:
        print(f"static void call_{function}(void) {{", *calls_of(function), "}", sep="\n", file=out)
    print(f"static void (*const CALLERS[])(void) = {{{', '.join(f'call_{name}' for name in FUNCTIONS)}}};", file=out)

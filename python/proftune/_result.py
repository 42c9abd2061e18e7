"""What all results share: typed fields from the library's JSON, the command's text, and the HTML report."""

import dataclasses
import functools
import html
import json
import math
import types
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from . import _native
from ._arguments import StrPath

AnyResult = TypeVar("AnyResult", bound="Result")


@functools.cache
def field_types(record: type) -> dict[str, Any]:
    return get_type_hints(record)


def typed(kind: Any, value: Any) -> Any:
    """Turns a JSON value into one of this type. JSON has null for NaN."""
    if isinstance(kind, types.UnionType):
        return None if value is None else typed(get_args(kind)[0], value)
    if get_origin(kind) is list:
        return [typed(get_args(kind)[0], item) for item in value]
    if get_origin(kind) is dict:
        key_type, item_type = get_args(kind)
        return {key_type(key): typed(item_type, item) for key, item in value.items()}
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return kind(**{name: typed(field, value[name]) for name, field in field_types(kind).items()})
    if kind is float:
        return math.nan if value is None else float(value)
    return value


def in_frame(page: str) -> str:
    """The frame keeps the page's style and script apart from the notebook's."""
    # Without a base, a link within the page would load the notebook into the frame.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    style = "width: 100%; height: 40rem; border: 0; resize: vertical"
    return f'<iframe title="proftune" sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


@dataclasses.dataclass(frozen=True, repr=False)
class Result:
    """It prints as the command's text, and shows as the HTML report in a notebook."""

    _report: _native.Report

    @classmethod
    def _of(cls: type[AnyResult], report: _native.Report, **ready: object) -> AnyResult:  # noqa: PYI019
        found, ready = json.loads(report.json()), {"_report": report, **ready}
        fields: dict[str, Any] = {
            name: ready[name] if name in ready else typed(kind, found[name])
            for name, kind in get_type_hints(cls).items()
        }
        return cls(**fields)

    def to_dict(self) -> dict[str, Any]:
        """All that the command prints with `--json`."""
        return dict(json.loads(self._report.json()))

    def save_report(self, path: StrPath) -> None:
        """Writes the report as one HTML file."""
        self._report.write_html(path)

    def __repr__(self) -> str:
        return self._report.text().rstrip()

    def _repr_html_(self) -> str:
        return in_frame(self._report.html())


@dataclasses.dataclass(frozen=True)
class Advice:
    """One finding. `gain_seconds` is the most that following it could save."""

    rule: str
    subject: str
    message: str
    gain_seconds: float | None
    evidence: dict[str, Any]

"""HDF5's cache settings and the accelerator's, and opening a file with them."""

import functools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any
from warnings import warn

from . import _native
from ._arguments import StrPath

if TYPE_CHECKING:
    import h5py


def spelled(value: object) -> str:
    """As a configuration file has it."""
    if isinstance(value, (list, tuple)):
        return "x".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


class Settings(Mapping[str, Any]):
    """A read-only mapping with the keys of a configuration file, such as `Settings(rdcc_nbytes="64MiB")`."""

    def __init__(self, base: Mapping[str, Any] | None = None, /, **values: float | str | Sequence[int]) -> None:
        """`values` are laid over a copy of `base`."""
        start = base._native if isinstance(base, Settings) else None
        given = values if start else {**(base or {}), **values}
        self._native: _native.Settings = _native.Settings(start, [(name, spelled(given[name])) for name in given])

    @classmethod
    def _of(cls, native: _native.Settings) -> "Settings":
        settings = cls()
        settings._native = native
        return settings

    @classmethod
    def load(cls, path: StrPath) -> "Settings":
        """Reads a configuration file, as `proftune tune --out` writes it."""
        return cls._of(_native.Settings.load(path))

    @classmethod
    def from_toml(cls, text: str) -> "Settings":
        """Reads the text of a configuration file, which can have sections for some files or datasets."""
        return cls._of(_native.Settings.parse(text))

    def save(self, path: StrPath) -> None:
        """Writes a configuration file, for `proftune run --config`."""
        self._native.save(path)

    def open(self, path: StrPath, mode: str = "r", **options: Any) -> "h5py.File":
        """Like `h5py.File`, with these settings over `options`. A warning names any that only `run` can apply."""
        if names := ", ".join(dict.fromkeys(self._native.beyond_h5py())):
            warn(f"h5py cannot set {names}; start the program with `proftune run --config` for that", stacklevel=2)
        return self._emitted["open_tuned"](path, mode, **options)

    def open_dataset(self, file: "h5py.Group", name: str) -> "h5py.Dataset":
        """Like `file[name]`, with the section for that dataset if there is one."""
        opener = self._emitted.get("open_tuned_dataset")
        return opener(file, name) if opener else file[name]

    @functools.cached_property
    def _emitted(self) -> dict[str, Any]:
        """The functions that `proftune config emit --as python` prints, so that the two cannot differ."""
        functions: dict[str, Any] = {}
        exec(compile(self._native.python(), "<proftune settings>", "exec"), functions)  # noqa: S102
        return functions

    @property
    def _values(self) -> dict[str, Any]:
        return dict(json.loads(self._native.json()))

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"Settings({', '.join(f'{name}={value!r}' for name, value in self.items())})"

    def __reduce__(self) -> tuple[Any, ...]:
        """Worker processes get their settings by pickle."""
        return Settings.from_toml, (self._native.toml(),)

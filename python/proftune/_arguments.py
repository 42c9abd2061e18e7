"""The forms in which callers give paths and lists."""

import os
from collections.abc import Iterable
from typing import TypeAlias, TypeVar

StrPath: TypeAlias = str | os.PathLike[str]
Item = TypeVar("Item", bound=StrPath)


def listed(given: Item | Iterable[Item]) -> list[Item]:
    """One name counts as a list of one, and not as its letters."""
    return [given] if isinstance(given, (str, os.PathLike)) else list(given)

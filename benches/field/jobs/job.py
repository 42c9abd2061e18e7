"""The command line of every Python job: `NAME.py FORM`, in the folder that holds its data."""

import sys
from collections.abc import Callable


def main(*forms: Callable[[], None]) -> None:
    """Calls the function that the only argument names."""
    by_name = {form.__name__: form for form in forms}
    if len(sys.argv) != 2 or sys.argv[1] not in by_name:
        sys.exit(f"usage: {sys.argv[0]} {'|'.join(by_name)}")
    by_name[sys.argv[1]]()

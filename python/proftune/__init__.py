"""Makes HDF5 programs and other scientific codes faster from their own measurements.

`explain` says where an HDF5 program's time goes, and `run`, `tune` and `repack` make it faster. `open_profile` reads
the files of most profilers, and `timer` times your own code.
"""

from . import _native
from ._analysis import (
    Correlation,
    EventStatistics,
    Findings,
    HotSpot,
    Overview,
    Rows,
    Series,
)
from ._errors import (
    ArgumentError,
    Error,
    FileError,
    FormatError,
    OutOfMemoryError,
    ProgramError,
)
from ._outcomes import (
    DatasetCost,
    Explanation,
    FileCost,
    NewLayout,
    Repacking,
    SiteCost,
    Speedup,
    TimeSplit,
    Tuning,
    Verification,
)
from ._profile import Column, Profile, ThreadId, open_profile
from ._programs import explain, repack, run, tune
from ._result import Advice
from ._settings import Settings
from ._timers import Timer, Timers, timer, timers

__version__: str = _native.VERSION

__all__ = [
    "Advice",
    "ArgumentError",
    "Column",
    "Correlation",
    "DatasetCost",
    "Error",
    "EventStatistics",
    "Explanation",
    "FileCost",
    "FileError",
    "Findings",
    "FormatError",
    "HotSpot",
    "NewLayout",
    "OutOfMemoryError",
    "Overview",
    "Profile",
    "ProgramError",
    "Repacking",
    "Rows",
    "Series",
    "Settings",
    "SiteCost",
    "Speedup",
    "ThreadId",
    "TimeSplit",
    "Timer",
    "Timers",
    "Tuning",
    "Verification",
    "explain",
    "open_profile",
    "repack",
    "run",
    "timer",
    "timers",
    "tune",
]

"""The exceptions. Each carries the library's message."""


class Error(Exception):
    """Any failure of proftune."""

    __module__ = "proftune"


class ArgumentError(Error, ValueError):
    """An unknown name, a number out of range, or settings that HDF5 would refuse."""

    __module__ = "proftune"


class FileError(Error, OSError):
    """A file could not be read or written."""

    __module__ = "proftune"


class FormatError(Error, ValueError):
    """A file is damaged, or not of the expected kind."""

    __module__ = "proftune"


class ProgramError(Error):
    """The program could not be started, failed, or used no HDF5 file."""

    __module__ = "proftune"


class OutOfMemoryError(Error, MemoryError):
    """The data does not fit in the memory that the process may have."""

    __module__ = "proftune"

"""The exceptions and the warning."""

import sys
import warnings


class Error(Exception):
    """The base of tpcd's exceptions."""

    __module__ = "tpcd"


class ArgumentError(Error, ValueError):
    """A setting or an argument is wrong."""

    __module__ = "tpcd"


class DataError(Error, ValueError):
    """An array or one frame's data have failed a check. Other frames may be sound."""

    __module__ = "tpcd"


class LimitError(Error):
    """A frame is past one of the `limits`."""

    __module__ = "tpcd"


class EngineError(Error, RuntimeError):
    """The engine cannot start, or has failed."""

    __module__ = "tpcd"


class FileError(Error, OSError):
    """A file cannot be read or written, has no frame, or has changed while it was open."""

    __module__ = "tpcd"


class DataWarning(UserWarning):
    """Data are faulty or doubtful, and what could be used was used."""

    __module__ = "tpcd"


def warn(message: str) -> None:
    """Warns at the caller's own line, however deep in the package this is called."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, DataWarning, stacklevel=level)

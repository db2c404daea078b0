"""Notices that a file is no longer the one that was named, where it must be read a second time."""

import os
from collections.abc import Iterable
from typing import TypeAlias

from ._errors import FileError

Versions: TypeAlias = dict[str, tuple[int, int] | None]  # by absolute path; None if there is no such file


def version_of(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def versions_of(paths: Iterable[str]) -> Versions:
    return {os.path.abspath(path): version_of(path) for path in paths}


def check_versions(versions: Versions) -> None:
    for path, version in versions.items():
        if version_of(path) != version:
            raise FileError(f"{path} changed after the run was opened; open the run again")

"""Calls the functions of tpcd.h. ctypes releases the GIL for each."""

import ctypes
import itertools
import os
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from ctypes import c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError, DataError, EngineError, Error, FileError, LimitError, warn

Table: TypeAlias = NDArray[np.void]

PAYLOADS = {"pages": 0, "clusters": 2, "compressed": 3, "ctf": 7}
ERRORS = {1: ArgumentError, 2: DataError, 3: LimitError, 4: MemoryError, 5: EngineError, 6: FileError}

STATUS, POINTER, TEXT, SIZE = c_int, c_void_p, c_char_p, c_size_t

# The result, then the arguments. Each type's `free` is declared by Handle.
FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "version": (TEXT,),
    "last_error": (TEXT,),
    "take_warnings": (TEXT,),
    "settings_new": (STATUS, POINTER),
    "settings_set": (STATUS, POINTER, TEXT, TEXT),
    "settings_set_gain": (STATUS, POINTER, POINTER, SIZE),
    "setting_name": (TEXT, SIZE),
    "context_new": (STATUS, POINTER, POINTER),
    "context_derive": (STATUS, POINTER, POINTER, POINTER),
    "input_identity": (None, POINTER, POINTER, POINTER, POINTER, POINTER),
    "input_holds": (TEXT, POINTER),
    "input_from_message": (STATUS, POINTER, POINTER, SIZE, POINTER, POINTER),
    "input_status": (POINTER, POINTER, POINTER),
    "reader_open": (STATUS, POINTER, SIZE, POINTER, POINTER),
    "reader_open_memory": (STATUS, TEXT, POINTER, SIZE, POINTER, POINTER),
    "reader_description": (TEXT, POINTER),
    "reader_path": (TEXT, POINTER, SIZE),
    "reader_frames": (SIZE, POINTER),
    "reader_frame_id": (c_uint64, POINTER, SIZE),
    "reader_load": (STATUS, POINTER, SIZE, POINTER),
    "simulator_new": (STATUS, POINTER, POINTER),
    "simulator_set": (STATUS, POINTER, TEXT, TEXT),
    "simulator_set_content": (STATUS, POINTER, TEXT, POINTER, SIZE),
    "simulate": (STATUS, POINTER, c_uint32, POINTER),
    "query_new": (STATUS, TEXT, POINTER),
    "query_set": (STATUS, POINTER, TEXT, TEXT),
    "query_check_setting": (STATUS, POINTER, POINTER, POINTER, TEXT),
    "process_query": (STATUS, POINTER, POINTER, POINTER, POINTER),
    "output_payload": (STATUS, POINTER, c_int, SIZE, POINTER, POINTER),
    "output_counter": (STATUS, POINTER, TEXT, POINTER),
    "output_column": (TEXT, POINTER, SIZE, POINTER),
    "output_rows": (SIZE, POINTER),
    "output_copy_rows": (STATUS, POINTER, POINTER, SIZE),
    "output_add_pads": (STATUS, POINTER, POINTER),
    "fault_name": (TEXT, SIZE),
    "writer_open": (STATUS, TEXT, c_int, c_int, POINTER),
    "writer_add": (STATUS, POINTER, POINTER, POINTER),
    "writer_finish": (STATUS, POINTER),
}


def load() -> ctypes.CDLL:
    # An editable install has the sources in one folder and the library in another.
    for folder in sys.modules[__name__.rpartition(".")[0]].__path__:
        if (path := Path(folder, "libtpcd.so").absolute()).exists():
            library = ctypes.CDLL(str(path))
            for name, (result, *arguments) in FUNCTIONS.items():
                function = getattr(library, f"tpcd_{name}")
                function.restype, function.argtypes = result, arguments
            return library
    raise ImportError("this is tpcd's source without its library; install it with pip")


c = load()


class Handle(c_void_p):
    """Owns an object of the library, and keeps alive what that borrows."""

    def __init__(self, kind: str, borrowed: object = None) -> None:
        super().__init__()
        self.release = getattr(c, f"tpcd_{kind}_free")
        self.release.restype = None
        self.borrowed = borrowed
        self.process = os.getpid()

    def free(self) -> None:
        """Only for an object that no other thread can be using."""
        address, self.value = self.value, None
        if self.process == os.getpid():  # a child lacks the threads that freeing may wait for
            self.release(c_void_p(address))

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        if not is_finalizing():  # an interrupted call may still be running then
            self.free()


def decode(words: bytes) -> str:
    return words.decode(errors="replace")


def encode(words: str) -> bytes:
    if "\0" in words:
        raise ArgumentError(f"{words!r} has a zero character")
    return os.fsencode(words)


def version() -> str:
    return decode(c.tpcd_version())


def names(function: Callable[[int], bytes | None], text_of: Callable[[bytes], str] = decode) -> list[str]:
    """All that one of the library's numbered lists has."""
    return [text_of(name or b"") for name in itertools.takewhile(bool, map(function, itertools.count()))]


Outcome: TypeAlias = tuple[int, str, str]  # the status, the error and the warnings


def attempt(function: Callable[..., int], arguments: tuple[object, ...]) -> Outcome:
    status = function(*arguments)
    return status, decode(c.tpcd_last_error()), decode(c.tpcd_take_warnings())


def conclude(status: int, error: str, warnings: str) -> None:
    for line in warnings.splitlines():
        warn(line)
    if status:
        raise ERRORS.get(status, Error)(error)


def call(function: Callable[..., int], *arguments: object) -> None:
    """Turns a function's warnings and failure into Python's."""
    conclude(*attempt(function, arguments))


def wait_for(
    function: Callable[..., int], *arguments: object, lock: AbstractContextManager[object] | None = None
) -> None:
    """As `call`, for work that can be long. Ctrl-C ends the wait at once, and the work ends by itself."""
    outcomes: list[Outcome | BaseException] = []
    finished = threading.Event()

    def work() -> None:
        try:
            with lock or nullcontext():
                outcomes.append(attempt(function, arguments))
        except BaseException as error:
            outcomes.append(error)
        finished.set()

    if threading.current_thread() is threading.main_thread():
        helper = threading.Thread(target=work, name="tpcd", daemon=True)
        helper.start()
        finished.wait()
        helper.join()  # so that it has let go of the arguments
    else:
        work()
    if isinstance(outcomes[0], BaseException):
        raise outcomes.pop()  # type: ignore[misc]
    conclude(*outcomes[0])

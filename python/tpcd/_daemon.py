"""A running daemon. Only this needs pyzmq."""

import ctypes
import json
import math
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_size_t
from functools import partial
from typing import Any

from ._errors import ArgumentError, DataError, Error, warn
from ._frame import Frame
from ._library import Handle, c, call
from ._query import Health
from ._settings import Settings

RECEIVERS = {"push": "PULL", "pub": "SUB", "pair": "PAIR"}
SILENT_SECONDS = 1


@contextmanager
def open_socket(kind: str, address: str, binds: bool = False) -> Iterator[Any]:
    try:
        import zmq
    except ImportError:
        raise ImportError("talking to a daemon needs pyzmq; install that, or tpcd[daemon]") from None
    with zmq.Context() as context, context.socket(getattr(zmq, kind)) as socket:
        socket.linger, socket.rcvhwm, socket.ipv6 = 0, 1, "[" in address
        if kind == "SUB":
            socket.subscribe(b"")
        try:
            (socket.bind if binds else socket.connect)(address)
        except zmq.ZMQError as error:
            raise ArgumentError(f"cannot {'bind' if binds else 'connect to'} {address}: {error}") from None
        yield socket


class PublishedFrame(Frame):
    def _judge(self) -> Health:
        """Only the daemon knows what was lost before it published the frame."""
        if self.status is None:
            raise Error("the daemon does not say what its frames lack; add status to its output.products")
        return Health(self.status["complete"], self.status["faults"])

    status: dict[str, Any] | None = None


def read_message(parts: list[bytes], settings: Settings) -> Handle:
    data = Handle("input", parts)
    addresses, sizes = (c_char_p * len(parts))(*parts), (c_size_t * len(parts))(*map(len, parts))
    call(c.tpcd_input_from_message, addresses, sizes, len(parts), settings.handle, byref(data))
    return data


def status_of(data: Handle) -> dict[str, Any] | None:
    size = c_size_t()
    address = c.tpcd_input_status(data, byref(size))
    try:
        status = json.loads(ctypes.string_at(address, size.value)) if address else None
        return status and {name: status[name] for name in ("orbits", "complete", "faults")}
    except (ValueError, TypeError, KeyError):
        raise DataError("the message's status is not tpcd's") from None


def frame_of(parts: list[bytes], settings: Settings) -> Frame | None:
    """None at the end of a run."""
    if not (data := read_message(parts, settings)):
        return None
    status = status_of(data)
    framing = Settings({"orbits": status["orbits"]}) if status else settings
    frame = PublishedFrame(partial(read_message, parts, framing), settings)
    frame.status = status
    if status and not status["complete"]:
        warn(f"frame {frame.id}: the daemon published it incomplete")
    return frame


class Daemon:
    """The daemon whose `stats.address` this is. `timeout` is how long to wait for its answer, in seconds."""

    __module__ = "tpcd"

    def __init__(self, address: str = "tcp://127.0.0.1:5552", *, timeout: float = 2) -> None:
        self.address, self.timeout = address, timeout

    def stats(self) -> dict[str, Any]:
        """The stats reply, as `tpcd stats --json` prints it."""
        with open_socket("REQ", self.address) as socket:
            socket.send(b"stats")
            if not socket.poll(1000 * self.timeout):
                raise TimeoutError(f"no answer from {self.address}; is `tpcd serve` running there?")
            reply = socket.recv()
        try:
            stats = json.loads(reply)
        except ValueError:
            stats = None
        if not isinstance(stats, dict) or "verdict" not in stats:
            raise Error(f"what answers at {self.address} is not tpcd")
        return stats

    def frames(
        self, address: str | None = None, *, timeout: float | None = None, **settings: object
    ) -> Iterator[Frame]:
        """The frames that the daemon publishes, until its run ends.

        `address` replaces the first of its `output.address`. TimeoutError is raised if nothing arrives for
        `timeout` seconds, or if the daemon has stopped. Digits, clusters and triggers are the daemon's; other
        tables are made of them.
        """
        stats = self.stats()
        output, orbits = stats["settings"]["output"], stats["settings"]["frame"]["orbits"]
        if output["transport"] != "zeromq":
            raise Error("the daemon publishes into shared memory, which this package does not read")
        peers = stats["peers"]["output"]
        wanted = address or peers[0]["address"]
        for peer in peers:
            is_same = wanted in (peer["address"], peer["numeric"]) or len(peers) == 1
            if is_same and peer["connected"] and output["socket"] != "pub":  # only `pub` gives each a copy
                raise Error(
                    f"the daemon has a consumer at {peer['address']}, from which this would take frames"
                )
        binds = output["method"] == "connect"
        checked = Settings({"orbits": orbits} | settings)
        with open_socket(
            RECEIVERS[output["socket"]], wanted if address or binds else self._reach(wanted), binds
        ) as socket:
            yield from self._receive(socket, timeout, checked)

    def _receive(self, socket: Any, timeout: float | None, settings: Settings) -> Iterator[Frame]:
        has_begun = False
        while True:
            self._await_message(socket, timeout)
            if frame := frame_of(socket.recv_multipart(), settings):
                has_begun = True
                yield frame
            elif has_begun:  # an end before any frame is that of an earlier run
                return

    def _await_message(self, socket: Any, timeout: float | None) -> None:
        """A socket does not tell that its peer has stopped, so a silent daemon is asked for its stats."""
        end = time.monotonic() + (math.inf if timeout is None else timeout)
        while not socket.poll(1000 * max(0, min(SILENT_SECONDS, end - time.monotonic()))):
            if time.monotonic() >= end:
                raise TimeoutError(f"the daemon has published nothing for {timeout:g} s")
            try:
                self.stats()
            except TimeoutError:
                if not socket.poll(0):
                    raise

    def _reach(self, address: str) -> str:
        """A socket that is bound on every interface is reached at the host of the stats."""
        host = re.fullmatch(r"tcp://(.*):\d+", self.address)
        return re.sub(r"(?<=^tcp://)(\*|0\.0\.0\.0|\[::\])(?=:)", host[1] if host else "127.0.0.1", address)

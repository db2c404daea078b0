"""Runs a program, and says what that cost."""

import json
import os
import re
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Command = tuple[str, ...]


@dataclass(frozen=True)
class Run:
    cpu_seconds: float
    wall_seconds: float
    peak_bytes: int | None  # None if it cannot be told
    printed: str


def words(*parts: object) -> Command:
    return tuple(map(str, parts))


def run(command: Command, keeps_output: bool = True) -> Run:
    """Ends the script if the program fails."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        start = time.monotonic()
        try:
            process = subprocess.Popen(
                command, stdout=output if keeps_output else subprocess.DEVNULL, stderr=log
            )
        except OSError as error:
            sys.exit(f"cannot run {command[0]}: {error.strerror}")
        _, status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.monotonic() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        log.seek(0)
        if process.returncode:
            sys.exit(f"{shlex.join(command)}\nended with status {process.returncode}:\n{log.read()}")
        # Linux starts a child's peak at its parent's, which hides a smaller one.
        is_own_peak = usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        peak_bytes = 1024 * usage.ru_maxrss if is_own_peak else None
        return Run(usage.ru_utime + usage.ru_stime, wall_seconds, peak_bytes, output.read())


def warm_frame(bench: Command) -> Run:
    """One of the frames that `tpcd bench` times on one thread, less the share that other processes took."""
    whole = run(bench)
    report = json.loads(whole.printed)
    wall_seconds = 1 / report["frames_per_second"]
    cpu_seconds = wall_seconds * whole.cpu_seconds / whole.wall_seconds
    return Run(cpu_seconds, wall_seconds, report["peak_memory_bytes"], whole.printed)


def quicker_of_two(measure: Callable[[], Run]) -> Run:
    """A virtual machine's host takes back memory that lay unused, and the first run pays to get it again."""
    return min(measure(), measure(), key=lambda one: one.cpu_seconds)


@dataclass(frozen=True)
class Tpcd:
    path: Path

    def command(self, name: str, *arguments: object, orbits: int, threads: int = 1) -> Command:
        frame = "--set", f"frame.orbits={orbits}", "--set", "frame.first_orbit=0"
        engine = "--backend", "cpu", "--threads", threads
        return words(self.path, name, *arguments, *frame, *engine, "--json", "--quiet")

    def run(self, name: str, *arguments: object, orbits: int) -> Any:
        return json.loads(run(self.command(name, *arguments, orbits=orbits)).printed)

    def tell(self, *arguments: str) -> str:
        return run(words(self.path, *arguments)).printed

    def instruction_sets(self) -> list[str]:
        """Those that engine.isa offers and this processor has."""
        offered = re.findall(r"`engine\.isa`.*one of auto, ([^|]+) \|", self.tell("config", "--manual"))
        return [name for name in offered[0].split(", ") if self.can_use(name)]

    def can_use(self, instruction_set: str) -> bool:
        options = "--sectors", 0, "--frames", 1, "--set", f"engine.isa={instruction_set}"
        trial = self.command("bench", *options, orbits=1)
        return subprocess.run(trial, capture_output=True, check=False).returncode == 0

"""What must be true of a daemon at any moment, and what the kernel knows of it."""

import os
from pathlib import Path
from typing import Any


def broken_equations(stats: Any) -> list[str]:
    pages, frames = stats["pages"], stats["frames"]
    kept = sum(pages[fate] for fate in ("decoded", "skipped", "rejected", "held"))
    equations = {
        "pages.received": (pages["received"], kept + sum(pages["dropped"].values())),
        "pages.rejected": (pages["rejected"], sum(stats["rejected_for"].values())),
        "frames.received": (
            frames["received"],
            frames["published"] + frames["held"] + sum(frames["dropped"].values()),
        ),
    }
    return [
        f"{name} is {whole}, but its parts add up to {parts}"
        for name, (whole, parts) in equations.items()
        if whole != parts
    ]


def process_memory(pid: int, field: str) -> int:
    words = Path(f"/proc/{pid}/status").read_text().split()
    return 1024 * int(words[words.index(f"{field}:") + 1])


def process_cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

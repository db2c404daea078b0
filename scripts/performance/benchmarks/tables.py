"""Turns timings into figures, and those into Markdown."""

import json
import statistics
from dataclasses import dataclass

from .program import Command, Run

Figures = dict[str, float | None]


@dataclass(frozen=True)
class Row:
    label: str
    command: Command
    base: Command | None = None  # what it is compared with
    warm: Command | None = None  # `tpcd bench` for the same work
    floor: Command | None = None
    zstd: Command | None = None  # a general compressor on the same data
    counter: str = "digits"  # the path in tpcd's JSON to the count of the items of work
    is_warm: bool = False  # the command and its base are `tpcd bench`, and only their timed frames count
    has_own_count: bool = True  # or else its base's
    peer_question: Command = ()  # the arguments that ask a peer for the same work
    name: str = ""  # on the command line, for a peer's seconds


@dataclass(frozen=True)
class Table:
    heading: str  # of the column of labels
    columns: tuple[str, ...]
    rows: list[Row]


@dataclass(frozen=True)
class Column:
    heading: str
    scale: float = 1
    digits: int = 3  # significant ones


COLUMNS = {
    "items": Column("Million items", 1e-6),
    "cpu_seconds": Column("CPU ms", 1e3),
    "rate": Column("Million a second", 1e-6),
    "peak_bytes": Column("Peak MB", 1e-6),
    "time_ratio": Column("Relative time"),
    "memory_ratio": Column("Relative memory"),
    "speed_up": Column("Speed-up"),
    "base_ratio": Column("Times the other's speed"),
    "peer_ratio": Column("Times {peer}'s speed"),
    "warm_peer_ratio": Column("The same, on warm frames"),
    "floor_ratio": Column("Times the floor's time", digits=2),
    "zstd_ratio": Column("Times zstd's speed"),
}


def ratio(numerator: float | None, denominator: float | None) -> float | None:
    return None if numerator is None or not denominator else numerator / denominator


def count_in(run: Run, path: str) -> int:
    found = json.loads(run.printed)
    for key in path.split("."):
        found = found[key]
    return int(found)


def figures_of(row: Row, runs: dict[Command, Run], peer_seconds: float | None) -> Figures:
    own, base = runs[row.command], runs[row.base or row.command]
    base_items = count_in(base, row.counter)
    items = count_in(own, row.counter) if row.has_own_count else base_items
    growth = ratio(items, base_items)
    floor_seconds = runs[row.floor].cpu_seconds if row.floor else None
    return {
        "items": items,
        "cpu_seconds": own.cpu_seconds,
        "wall_seconds": own.wall_seconds,
        "peak_bytes": own.peak_bytes,
        "rate": ratio(items, own.cpu_seconds),
        "base_cpu_seconds": base.cpu_seconds,
        "time_ratio": ratio(ratio(own.cpu_seconds, base.cpu_seconds), growth),
        "memory_ratio": ratio(ratio(own.peak_bytes, base.peak_bytes), growth),
        "base_ratio": ratio(base.cpu_seconds, own.cpu_seconds),
        "speed_up": ratio(base.wall_seconds, own.wall_seconds),
        "peer_rate": ratio(items, peer_seconds),
        "peer_ratio": ratio(peer_seconds, own.cpu_seconds),
        "warm_peer_ratio": ratio(peer_seconds, runs[row.warm].cpu_seconds if row.warm else None),
        "floor_rate": ratio(items, floor_seconds),
        "zstd_ratio": ratio(runs[row.zstd].cpu_seconds if row.zstd else None, own.cpu_seconds),
        "floor_ratio": ratio(own.cpu_seconds, floor_seconds),
    }


def medians(rounds: list[Figures]) -> Figures:
    """Not the best: a shared host has rare quick spells, and a command that meets one skews its ratios."""
    known = {key: [value for one in rounds if (value := one[key]) is not None] for key in rounds[0]}
    return {key: statistics.median(values) if values else None for key, values in known.items()}


def rounded(value: float, digits: int = 3) -> str:
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])
    return f"{value:,.{max(0, digits - 1 - exponent)}f}"


def markdown(table: Table, figures: dict[str, Figures], peer: str) -> str:
    """A column without any figure, such as a peer's if there is none, is left out."""
    keys = [key for key in table.columns if any(row[key] is not None for row in figures.values())]
    lines = [[table.heading, *(COLUMNS[key].heading.format(peer=peer) for key in keys)]]
    lines += [[label, *(cell(COLUMNS[key], row[key]) for key in keys)] for label, row in figures.items()]
    heading, *body = (f"| {' | '.join(line)} |" for line in lines)
    return "\n".join([heading, "|---|" + "--:|" * len(keys), *body])


def cell(column: Column, value: float | None) -> str:
    return "-" if value is None else rounded(value * column.scale, column.digits)

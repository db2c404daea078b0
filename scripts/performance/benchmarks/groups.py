"""What is timed. Each group is one table, and makes the inputs that it needs."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import crowds
from .inputs import (
    COLLISIONS,
    DIGITS_IN_RUN,
    SECTORS,
    Inputs,
    Sample,
    counted,
    reverse_heartbeats,
    shuffle_digits,
    shuffle_heartbeats,
)
from .program import Command, Tpcd, run, words
from .tables import Row, Table

# The workloads fill every sector, since a peer may pay for empty ones, and are short, since it may be slow.
WORKLOAD_ORBITS = {"pbpb": 3, "pp": 16}

WARM_FRAMES = 4  # that `tpcd bench` times, after two that it does not


@dataclass(frozen=True)
class Plan:
    inputs: Inputs
    workload_orbits: int | None = None
    is_tiny: bool = False
    other: Tpcd | None = None  # the build that `builds` compares with
    isa: str = "auto"  # of both builds

    def orbits(self, wanted: int) -> int:
        return 1 + wanted // 128 if self.is_tiny else wanted

    def sample(self, collisions: str, sectors: int, orbits: int) -> Sample:
        return Sample(collisions, 1 + sectors // SECTORS if self.is_tiny else sectors, self.orbits(orbits))

    def workload(self, collisions: str) -> Sample:
        return self.sample(collisions, SECTORS, self.workload_orbits or WORKLOAD_ORBITS[collisions])

    def usual_samples(self) -> list[Sample]:
        return [self.sample("pbpb", 1, 32), self.sample("pp", 4, 32)]

    def command(self, name: str, source: Path, orbits: int, *options: object, threads: int = 1) -> Command:
        """With --strict, so that nothing is quick because it dropped its input."""
        arguments = source, "-o", os.devnull, "--strict", *options
        return self.inputs.tpcd.command(name, *arguments, orbits=orbits, threads=threads)

    def cluster(self, sample: Sample, *options: object, threads: int = 1) -> Command:
        return self.command("cluster", self.inputs.pages(sample), sample.orbits, *options, threads=threads)

    def warm(
        self, work: str, source: Path, orbits: int, *options: object, tpcd: Tpcd | None = None
    ) -> Command:
        arguments = "--work", work, "--input", source, "--frames", WARM_FRAMES, *options
        return (tpcd or self.inputs.tpcd).command("bench", *arguments, orbits=orbits)

    def against_plain(self, heading: str, variants: Callable[[Sample], dict[str, Command]]) -> Table:
        rows = [
            Row(f"{COLLISIONS[sample.collisions]}: {label}", command, base=self.cluster(sample))
            for sample in self.usual_samples()
            for label, command in variants(sample).items()
        ]
        return Table(heading, ("time_ratio",), rows)

    def warm_against_plain(self, heading: str, variants: dict[str, tuple[str, ...]]) -> Table:
        rows = []
        for sample in self.usual_samples():
            cluster = partial(self.warm, "cluster", self.inputs.pages(sample), sample.orbits)
            for label, options in variants.items():
                name = f"{COLLISIONS[sample.collisions]}: {label}"
                rows.append(Row(name, cluster(*options), cluster(), counter="frame.samples", is_warm=True))
        return Table(heading, ("time_ratio",), rows)


def workloads(plan: Plan) -> Table:
    inputs, pbpb, pp = plan.inputs, plan.workload("pbpb"), plan.workload("pp")

    def row(name: str, work: str, sample: Sample, source: Path, result: Path) -> Row:
        return Row(
            f"`{work}`: {sample}",
            plan.command(work, source, sample.orbits),
            warm=plan.warm(work, source, sample.orbits),
            floor=words("cat", source, result),
            counter="digits" if work == "cluster" else "clusters",
            peer_question=words(work, source, sample.orbits),
            name=name,
        )

    rows = [
        row("pbpb", "cluster", pbpb, inputs.pages(pbpb), inputs.clusters(pbpb)),
        row("pp", "cluster", pp, inputs.pages(pp), inputs.clusters(pp)),
        row("decompress", "decompress", pbpb, inputs.compressed(pbpb), inputs.clusters(pbpb)),
        row("seed", "seed", pbpb, inputs.clusters(pbpb), inputs.starts(pbpb)),
    ]
    return Table("Work", ("rate", "peer_ratio", "warm_peer_ratio", "floor_ratio", "peak_bytes"), rows)


def builds(plan: Plan) -> Table:
    inputs, (pbpb, pp) = plan.inputs, plan.usual_samples()

    def row(label: str, work: str, sample: Sample, source: Path, *options: str) -> Row:
        own, other = (
            plan.warm(work, source, sample.orbits, *options, "--set", f"engine.isa={plan.isa}", tpcd=tpcd)
            for tpcd in (inputs.tpcd, plan.other)
        )
        return Row(label, own, base=other, counter="frame.bytes", is_warm=True)

    rows = [
        row("`seed`, Pb-Pb", "seed", pbpb, inputs.clusters(pbpb)),
        row("`decompress`, Pb-Pb", "decompress", pbpb, inputs.compressed(pbpb)),
        row("`compress` to the flat buffer, Pb-Pb", "compress", pbpb, inputs.clusters(pbpb)),
    ]
    for sample in (pp, pbpb):
        name, pages = COLLISIONS[sample.collisions], inputs.pages(sample)
        rows += [
            row(f"`cluster`, {name}", "cluster", sample, pages),
            row(
                f"`cluster`, {name}, a noisy pad in each region",
                "cluster",
                sample,
                inputs.noisy_pages(sample),
            ),
            row(f"`digits`, {name}", "cluster", sample, pages, "--set", "output.products=digits"),
        ]
    return Table("Work", ("base_ratio", "memory_ratio"), rows)


def formats(plan: Plan) -> Table:
    def variants(sample: Sample) -> dict[str, Command]:
        sources = {f"format {number}": plan.inputs.pages(sample, number) for number in (1, 2, 3, 5)}
        sources["digits"] = plan.inputs.digits(sample)
        return {label: plan.command("cluster", source, sample.orbits) for label, source in sources.items()}

    return plan.against_plain("Input", variants)


def gain(plan: Plan) -> Table:
    option = (
        "--set",
        f"clustering.gain={plan.inputs.gain_map()}",
        "--set",
        "clustering.gain_values=corrections",
    )
    return plan.warm_against_plain("Input", {"with a gain map": option})


def order(plan: Plan) -> Table:
    inputs = plan.inputs

    def variants(sample: Sample) -> dict[str, Command]:
        pages, digits = inputs.pages(sample), inputs.digits(sample)
        sources = {
            "heartbeat frames reversed": inputs.changed(pages, reverse_heartbeats),
            "heartbeat frames shuffled": inputs.changed(pages, shuffle_heartbeats),
            f"digits shuffled in runs of {DIGITS_IN_RUN:,}": inputs.changed(digits, shuffle_digits),
        }
        return {label: plan.command("cluster", source, sample.orbits) for label, source in sources.items()}

    return plan.against_plain("Input", variants)


def empty(plan: Plan) -> Table:
    kinds = {"empty pages": plan.inputs.empty_pages, "one sample in each row": plan.inputs.lone_samples}
    rows = [
        Row(f"{counted(orbits, 'orbit')}: {label}", plan.command("cluster", make(orbits), orbits))
        for orbits in map(plan.orbits, (32, 256))
        for label, make in kinds.items()
    ]
    return Table("All sectors", ("cpu_seconds", "peak_bytes"), rows)


def isa(plan: Plan) -> Table:
    names = plan.inputs.tpcd.instruction_sets()
    return plan.warm_against_plain(
        "`engine.isa`", {f"`{name}`": ("--set", f"engine.isa={name}") for name in names}
    )


def growth(plan: Plan) -> Table:
    wider = [plan.sample("pp", sectors, 32) for sectors in (1, 6, SECTORS)]
    longer = [plan.sample("pbpb", 1, orbits) for orbits in (32, 128, 256)]
    rows = [
        Row(str(sample), plan.cluster(sample), base=plan.cluster(series[0]))
        for series in (wider, longer)
        for sample in series
    ]
    return Table("Input", ("time_ratio", "memory_ratio"), rows)


def threads(plan: Plan) -> Table:
    cores = len(os.sched_getaffinity(0))
    counts = sorted({min(cores, 2**power) for power in range(1, 10)})
    rows = [
        Row(
            f"{sample}: {counted(count, 'thread')}", plan.cluster(sample, threads=count), plan.cluster(sample)
        )
        for sample in map(plan.workload, WORKLOAD_ORBITS)
        for count in counts
    ]
    return Table("Input", ("speed_up",), rows)


def compress(plan: Plan) -> Table:
    sample = plan.sample("pbpb", 1, 32)
    source = plan.inputs.clusters(sample)
    options = {"with its seeding": (), "`compression.tracks: false`": ("--set", "compression.tracks=false")}
    rows = [
        Row(
            f"{sample}: {label}", plan.command("compress", source, sample.orbits, *option), counter="clusters"
        )
        for label, option in options.items()
    ]
    return Table("`compress`", ("rate", "peak_bytes"), rows)


def ctf(plan: Plan) -> Table:
    inputs, sample, has_zstd = plan.inputs, plan.sample("pbpb", 2, 32), bool(shutil.which("zstd"))

    def rows(kind: str, *options: str) -> list[Row]:
        stem = f"{sample.stem}.{kind}"
        flat = inputs.written(f"{stem}.comp", sample.orbits, "compress", inputs.clusters(sample), *options)
        coded = inputs.written(f"{stem}.ctf", sample.orbits, "convert", flat)
        pack = words("zstd", "-3", "--single-thread", "--force", flat)
        packed = has_zstd and inputs.kept(f"{stem}.zst", lambda path: run(words(*pack, "-o", path)))
        return [
            Row(
                f"{work}, {kind}",
                plan.warm(work, source, sample.orbits),
                zstd=words(*zstd, "--stdout") if has_zstd else None,
                counter="frame.clusters",
                is_warm=True,
                peer_question=words(work, source, sample.orbits),
            )
            for work, source, zstd in (
                ("encode", flat, pack),
                ("decode", coded, ("zstd", "--decompress", packed)),
            )
        ]

    both = rows("rounded", "--set", "compression.rounding=true") + rows("lossless")
    return Table(str(sample), ("rate", "peer_ratio", "zstd_ratio"), both)


def crowded(plan: Plan) -> Table:
    cases = (
        ("decompress", "on tracks, in one row", crowds.tracks_in_one_row, 1_000_000, ".comp"),
        (
            "decompress",
            "unattached, in one row at one time",
            crowds.unattached_at_one_time,
            1_000_000,
            ".comp",
        ),
        ("seed", "on a few spots", crowds.spots, 100_000, ".clusters"),
    )
    rows = []
    for work, label, make, clusters, ending in cases:
        least = clusters // 1000 if plan.is_tiny else clusters
        few, many = (
            plan.command(work, plan.inputs.crowd(make, count, ending), crowds.ORBITS)
            for count in (least, 10 * least)
        )
        rows.append(Row(f"`{work}`: {label}", few, counter="clusters"))
        rows.append(Row(f"`{work}`: {label}, ten times as many", many, base=few, counter="clusters"))
    return Table("Clusters", ("items", "time_ratio", "memory_ratio"), rows)


def tools(plan: Plan) -> Table:
    sample = plan.workload("pbpb")
    source, cluster = plan.inputs.pages(sample), plan.cluster(sample)
    commands = {
        "cluster": cluster,
        "inspect": plan.inputs.tpcd.command("inspect", source, "--strict", orbits=sample.orbits),
        "report": plan.command("report", source, sample.orbits),
    }
    rows = [
        Row(f"`{name}`: {sample}", command, base=cluster, has_own_count=False)
        for name, command in commands.items()
    ]
    return Table("Command", ("time_ratio", "memory_ratio"), rows)


GROUPS = {
    group.__name__: group
    for group in (
        workloads,
        builds,
        formats,
        gain,
        order,
        empty,
        isa,
        growth,
        threads,
        compress,
        ctf,
        crowded,
        tools,
    )
}

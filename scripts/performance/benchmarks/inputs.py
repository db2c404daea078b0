"""Simulated inputs, made once and kept in a folder."""

import random
import struct
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import o2wire

from .program import Tpcd

SECTORS, ROWS, PADS, ENDPOINTS = 36, 152, 14560, 720
BINS_IN_ORBIT = 445
DIGIT = struct.Struct("<ifHBB")
DIGITS_IN_RUN = 1000
COLLISIONS = {"pbpb": "Pb-Pb", "pp": "pp"}
NOISY_ROWS = 8, 24, 40, 55, 72, 89, 105, 120, 133, 146  # one in each region
DENSE = 4  # the page format that the detector sends


@dataclass(frozen=True)
class Sample:
    """One simulated frame, in the first few sectors."""

    collisions: str
    sectors: int
    orbits: int

    def __str__(self) -> str:
        collisions = COLLISIONS[self.collisions]
        return f"{collisions}, {counted(self.sectors, 'sector')}, {counted(self.orbits, 'orbit')}"

    @property
    def stem(self) -> str:
        return f"{self.collisions}-{self.sectors}x{self.orbits}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def shuffled(pieces: list[bytes]) -> bytes:
    random.Random(1).shuffle(pieces)
    return b"".join(pieces)


# Pages stay together in their heartbeat frames, since a block may run over into the next page.
def heartbeats(pages: bytes) -> list[bytes]:
    return [heartbeat for link in o2wire.by_link(o2wire.cut_pages(pages)).values() for heartbeat in link]


def reverse_heartbeats(pages: bytes) -> bytes:
    return b"".join(reversed(heartbeats(pages)))


def shuffle_heartbeats(pages: bytes) -> bytes:
    return shuffled(heartbeats(pages))


def shuffle_digits(digits: bytes) -> bytes:
    size = DIGITS_IN_RUN * DIGIT.size
    return shuffled([digits[at : at + size] for at in range(0, len(digits), size)])


def rewrite(change: Callable[[bytes], bytes], source: Path, target: Path) -> None:
    target.write_bytes(change(source.read_bytes()))


def write_crowd(make: Callable[[int], bytes], clusters: int, target: Path) -> None:
    target.write_bytes(make(clusters))


@dataclass(frozen=True)
class Inputs:
    tpcd: Tpcd
    folder: Path

    def kept(self, name: str, make: Callable[[Path], object]) -> Path:
        path = self.folder / name
        if not path.exists():
            print(f"making {path}", file=sys.stderr)
            self.folder.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_name(f"unfinished-{name}")
            make(unfinished)
            unfinished.rename(path)
        return path

    def written(self, name: str, orbits: int, command: str, *arguments: object) -> Path:
        return self.kept(name, lambda path: self.tpcd.run(command, *arguments, "-o", path, orbits=orbits))

    def simulated(self, sample: Sample, ending: str, *arguments: object) -> Path:
        options = "--collisions", sample.collisions, "--sectors", f"0-{sample.sectors - 1}", *arguments
        return self.written(sample.stem + ending, sample.orbits, "simulate", *options)

    def pages(self, sample: Sample, version: int = DENSE) -> Path:
        return self.simulated(sample, f".v{version}.raw", "--zs", version)

    def noisy_pages(self, sample: Sample) -> Path:
        return self.simulated(
            sample, ".noisy.raw", "--noisy-pads", ",".join(f"{row}:30" for row in NOISY_ROWS)
        )

    def digits(self, sample: Sample) -> Path:
        return self.simulated(sample, ".digits")

    def clusters(self, sample: Sample) -> Path:
        return self.written(f"{sample.stem}.clusters", sample.orbits, "cluster", self.pages(sample))

    def compressed(self, sample: Sample) -> Path:
        return self.written(f"{sample.stem}.comp", sample.orbits, "compress", self.clusters(sample))

    def starts(self, sample: Sample) -> Path:
        return self.written(f"{sample.stem}.starts", sample.orbits, "seed", self.clusters(sample))

    def kept_apart(self, name: str, write: Callable[..., None], *arguments: object) -> Path:
        """Made in another process: this one's peak of memory would hide those of the timed programs."""

        def make(path: Path) -> None:
            with ProcessPoolExecutor(1) as other:
                other.submit(write, *arguments, path).result()

        return self.kept(name, make)

    def changed(self, source: Path, change: Callable[[bytes], bytes]) -> Path:
        return self.kept_apart(f"{change.__name__}-{source.name}", rewrite, change, source)

    def crowd(self, make: Callable[[int], bytes], clusters: int, ending: str) -> Path:
        return self.kept_apart(f"{make.__name__}-{clusters}{ending}", write_crowd, make, clusters)

    def gain_map(self) -> Path:
        chance = random.Random(1)
        sector = struct.pack(f"<{PADS}f", *(chance.uniform(0.85, 1.15) for _ in range(PADS)))
        turned = (sector[4 * number :] + sector[: 4 * number] for number in range(SECTORS))
        return self.kept("gain.f32", lambda path: path.write_bytes(b"".join(turned)))

    def lone_samples(self, orbits: int) -> Path:
        """Pages with one sample in each row, spread over the frame."""
        digits = (
            DIGIT.pack(row * BINS_IN_ORBIT * orbits // ROWS, 20, 10 * sector, row, 30)
            for sector in range(SECTORS)
            for row in range(ROWS)
        )
        source = self.kept(f"lone-{orbits}.digits", lambda path: path.write_bytes(b"".join(digits)))
        return self.written(f"lone-{orbits}.raw", orbits, "convert", source)

    def empty_pages(self, orbits: int) -> Path:
        """An empty page from every endpoint in every orbit."""
        header = struct.Struct("<BBHxB2xHH8xI14xB9xI12x")
        version, dense_link, tpc, stop, zero_suppressed = 7, 22, 3, 1, 2

        def make(path: Path) -> None:
            with path.open("wb") as file:
                for orbit in range(orbits):
                    for endpoint in range(ENDPOINTS):
                        fee, size = endpoint << 6 | dense_link, header.size
                        fields = version, size, fee, tpc, size, size, orbit, stop, zero_suppressed
                        file.write(header.pack(*fields))

        return self.kept(f"empty-{orbits}.raw", make)

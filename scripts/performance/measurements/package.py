"""Compare the Python package with `tpcd cluster`, and follow its memory over many frames.

Both use one thread of the cpu engine. The package is that of the program's build. Takes about a minute.
"""

import argparse
import os
import statistics
import subprocess
import sys
from typing import Any

from rig import Rig, print_head, print_row

OPTIONS: dict[str, dict[str, Any]] = {
    "--rounds": {"type": int, "default": 5, "help": "of each comparison, whose median is shown"},
    "--only": {"choices": ["pbpb", "pp", "memory"]},
}
WORKLOADS = {
    "pbpb": ("Pb-Pb, 1 sector, 8 frames", "--collisions", "pbpb", "--sectors", 0, "--frames", 8),
    "pp": ("pp, 4 sectors, 8 frames", "--sectors", "0-3", "--frames", 8),
}

# It counts all but the start of the interpreter and its imports.
TIMING = """
import sys, time, tpcd
start = time.process_time()
clusters = sum(len(frame.clusters()) for frame in tpcd.open(sys.argv[1], backend="cpu", threads=1))
print(time.process_time() - start, clusters)
"""

MEMORY = """
import os, sys, tpcd
for frame in tpcd.open(sys.argv[1], backend="cpu", threads=1):
    frame.clusters(), frame.clusters(qmax_cutoff=frame.id % 20, positions=True), frame.complete
    if frame.id in (10, 100, 1000):
        with open("/proc/self/statm") as pages:
            print(int(pages.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6)
"""


def run_python(rig: Rig, code: str, name: str) -> list[float]:
    environment = os.environ | {"PYTHONPATH": str(rig.tpcd.parent / "python"), "OMP_NUM_THREADS": "1"}
    words = [sys.executable, "-B", "-c", code, name]
    return list(map(float, subprocess.check_output(words, cwd=rig.folder, env=environment).split()))


def compare(rig: Rig, rounds: int, title: object, *options: object) -> None:
    rig.run("simulate", "-o", "run.tf", "--force", *options)
    ratios = []
    for _ in range(rounds):
        command = rig.start("cluster", "run.tf", "-o", os.devnull, "--backend", "cpu", "--threads", 1)
        usage, expected = rig.usage_at_end(command), rig.finish(command)["clusters"]
        seconds, clusters = run_python(rig, TIMING, "run.tf")
        if clusters != expected:
            sys.exit(f"the package found {clusters:.0f} clusters, and the command {expected}")
        ratios.append(seconds / (usage.ru_utime + usage.ru_stime))
    print_row(title, f"{statistics.median(ratios):.2f}", f"{min(ratios):.2f} to {max(ratios):.2f}")


def measure(options: argparse.Namespace) -> None:
    with Rig(options.tpcd) as rig:
        print_head("Input", "CPU time of `frame.clusters()` over `tpcd cluster`", "Range")
        for name, workload in WORKLOADS.items():
            if options.only in (None, name):
                compare(rig, options.rounds, *workload)
        if options.only in (None, "memory"):
            rig.run(
                "simulate", "-o", "many.tf", "--sectors", 0, "--frames", 1000, settings={"frame.orbits": 2}
            )
            print_head("Resident MB after 10 frames", "100", "1,000")
            print_row(*(f"{size:.1f}" for size in run_python(rig, MEMORY, "many.tf")))

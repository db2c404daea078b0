"""scripts/performance/bench, on tiny inputs. Nothing here depends on how long anything took."""

import json
import shutil
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from harness import BINARY, ROOT, run


class Bench(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)

    def bench(self, *arguments):
        options = "--tpcd", BINARY, "--folder", self.folder, "--tiny", "--rounds", "1"
        return run([sys.executable, "-B", ROOT / "scripts/performance/bench", *options, *arguments])

    def test_every_group_reaches_the_manual(self):
        page = Path(shutil.copy(ROOT / "docs/performance.md", self.folder))
        peer = """sh -c 'test -s "$1" && echo "$0 of $2 orbits" && echo 2.5'"""
        others = "--against", BINARY, "--peer", peer, "--peer-seconds", "pp=4", "--peer-name", "A&B"
        done = self.bench("--manual", page, *others)
        self.assertEqual(done.returncode, 0, done.stderr)
        groups = json.loads((self.folder / "figures.json").read_text())["groups"]

        manual = page.read_text()
        for name, rows in groups.items():
            table = manual.partition(f"<!-- bench {name} -->")[2].partition("<!-- end -->")[0].strip()
            self.assertIn(f"## {name}\n\n{table}\n", done.stdout)
            self.assertEqual([line.split(" | ")[0][2:] for line in table.splitlines()[2:]], list(rows))

        for row, peer_seconds in zip(groups["workloads"].values(), (2.5, 4, 2.5, 2.5), strict=True):
            self.assertAlmostEqual(row["peer_ratio"], peer_seconds / row["cpu_seconds"])
            self.assertAlmostEqual(row["rate"], row["items"] / row["cpu_seconds"])
        self.assertIn("A&B", ElementTree.parse(page.with_suffix(".svg")).getroot().itertext())

        # The variants of the two samples are the same work.
        variants = [row for name in ("formats", "gain", "order", "isa") for row in groups[name].values()]
        self.assertEqual(len({row["items"] for row in variants}), 2)
        self.assertEqual({row["items"] for row in groups["empty"].values()}, {0, 36 * 152})

        for row in groups["builds"].values():
            self.assertAlmostEqual(row["base_ratio"], row["base_cpu_seconds"] / row["cpu_seconds"])

        first, wider = list(groups["growth"].values())[:2]
        base_rate = first["items"] / wider["base_cpu_seconds"]
        self.assertAlmostEqual(wider["time_ratio"], base_rate / wider["rate"])

    def test_a_peer_that_gives_no_time_is_an_error(self):
        for peer, complaint in (("echo soon", "must be its CPU seconds"), ("false", "ended with status 1")):
            done = self.bench("workloads", "--peer", peer)
            self.assertEqual(done.returncode, 1)
            self.assertIn(complaint, done.stderr)

    def test_a_peer_runs_in_every_round_and_its_median_counts(self):
        calls = self.folder / "calls"
        peer = f"""sh -c 'echo >>{calls}; n=$(wc -l <{calls}); echo $((n * n))'"""
        done = self.bench("workloads", "--peer", peer, "--rounds", "3")
        self.assertEqual(done.returncode, 0, done.stderr)
        rows = json.loads((self.folder / "figures.json").read_text())["groups"]["workloads"].values()
        self.assertEqual([round(row["items"] / row["peer_rate"]) for row in rows], [25, 36, 49, 64])

    def test_a_group_taken_for_the_page_is_refused_before_any_work(self):
        done = self.bench("--manual", "gain")
        self.assertEqual(done.returncode, 2)
        self.assertIn("there is no gain", done.stderr)

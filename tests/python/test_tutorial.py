"""Runs the blocks of the tutorial as they are printed."""

import csv

from arrays import module
from harness import run
from package import ENVIRONMENT, PackageTest, blocks_of


class Tutorial(PackageTest):
    def test_it_leads_to_a_plot(self):
        module("matplotlib")
        *python, (language, shell) = blocks_of("tutorial.md")
        printed = self.python("".join(code for _, code in python)).splitlines()
        self.assertRegex(printed[1], r"^2 2 [1-9]\d+ True \{\}$")
        clusters, fewer, _, strong = map(int, printed[2].split())
        self.assertTrue(clusters > fewer > strong > 0, printed)
        self.assert_drawn("tutorial.png", panels=3)

        done = run([language, "-e", "-c", shell], env=ENVIRONMENT)
        self.assertEqual(done.returncode, 4, done.stderr)
        self.assertNotIn("tpcd: warning", done.stderr)
        self.assertIn("report.html", self.files())
        with open("clusters.csv") as table:
            self.assertEqual(len(list(csv.DictReader(table))), clusters)

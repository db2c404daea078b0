"""The Python package of the build that is tested, and what its tests share."""

import os
import re
import sys
import textwrap
import unittest
import warnings
from pathlib import Path

from arrays import module
from harness import BINARY, ROOT, ProgramTest, run

# With TPCD_INSTALLED=1 the package is the one that the interpreter has.
FOLDERS = [] if os.environ.get("TPCD_INSTALLED") == "1" else [str(Path(BINARY).parent / "python")]
ENVIRONMENT = os.environ | {
    "PYTHONPATH": os.pathsep.join([*FOLDERS, os.environ.get("PYTHONPATH", "")]),
    "PYTHONDONTWRITEBYTECODE": "1",
    "PATH": f"{Path(BINARY).parent}:{os.environ['PATH']}",
    "MPLBACKEND": "agg",
}

sys.path[:0] = FOLDERS
try:
    np, tpcd = module("numpy"), module("tpcd")
except unittest.SkipTest:  # unittest takes it for an error during an import
    np = tpcd = None


def blocks_of(page):
    """The language and the code of each block in a page of the manual."""
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", (ROOT / "docs" / page).read_text())


@unittest.skipUnless(tpcd, "numpy is not installed, or the target tpcd_python is not built")
class PackageTest(ProgramTest):
    """A warning that a test does not expect is an error."""

    def setUp(self):
        super().setUp()
        catcher = warnings.catch_warnings()
        catcher.__enter__()
        self.addCleanup(catcher.__exit__)
        warnings.simplefilter("error", tpcd.DataWarning)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)

    def python(self, code):
        """What the code prints in an interpreter of its own."""
        words = [sys.executable, "-W", "error::RuntimeWarning", "-W", "error::UserWarning"]
        done = run([*words, "-c", textwrap.dedent(code)], env=ENVIRONMENT)
        self.assertEqual(done.returncode, 0, code + done.stderr)
        return done.stdout

    def assert_same(self, table, expected):
        self.assertEqual(table.dtype, expected.dtype)
        self.assertEqual(len(table), len(expected))
        self.assertTrue(table.tobytes() == expected.tobytes(), "the rows differ")

    def assert_drawn(self, name, panels=1):
        picture = module("matplotlib.image").imread(name)[..., :3]
        for panel in np.array_split(picture, panels, axis=1):
            self.assertGreater((np.ptp(panel, axis=2) > 0.2).mean(), 0.003, f"a panel of {name} has no data")

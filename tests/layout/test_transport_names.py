"""Only daemon/transport uses ZeroMQ's interface, and only the module uses FairMQ's."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def folders_that_use(pattern: str) -> set[str]:
    files = (path for folder in ("lib", "cuda", "daemon", "cli") for path in (ROOT / folder).rglob("*.[ch]*"))
    return {str(path.parent.relative_to(ROOT)) for path in files if re.search(pattern, path.read_text())}


class TransportNames(unittest.TestCase):
    def test_zeromq(self) -> None:
        self.assertEqual(folders_that_use(r"\b(zmq|ZMQ)_\w"), {"daemon/transport"})

    def test_fairmq(self) -> None:
        self.assertEqual(folders_that_use(r"fair::mq|<fairmq/"), {"lib/shmem/fairmq"})

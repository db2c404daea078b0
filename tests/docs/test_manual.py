"""The manual's links lead somewhere, and the files and faults that it should name exist."""

import re
import unittest

from harness import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("tests/*/*.md")]
SOURCE_FOLDERS = "cli", "cmake", "config", "cuda", "daemon", "lib", "python", "scripts", "systemd", "tests"
PATH = re.compile(rf"(?<![\w/.-])(?:{'|'.join(SOURCE_FOLDERS)})/[\w/.@-]*[\w/]")


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def links(page):
    """Yields the file and the anchor of each link within the repository."""
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        name, _, anchor = target.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    """The anchors that GitHub gives to the page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)$", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(unittest.TestCase):
    def test_every_link_leads_to_a_file_and_a_heading(self):
        for page in PAGES:
            for file, anchor in links(page):
                with self.subTest(page=page.name, link=f"{file.name}#{anchor}"):
                    self.assertTrue(file.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(file))

    def test_the_readme_links_to_every_page(self):
        linked = {file for file, _ in links(ROOT / "README.md")}
        self.assertEqual(set(ROOT.glob("docs/*.md")) - linked, set())

    def test_every_path_in_the_manual_exists(self):
        for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
            paths = PATH.findall(page.read_text())
            missing = [path for path in paths if not (ROOT / path.removesuffix("TARGET/")).exists()]
            self.assertEqual(missing, [], page.name)

    def test_every_page_that_the_code_names_exists(self):
        for folder in SOURCE_FOLDERS:
            for file in filter(lambda path: path.is_file(), (ROOT / folder).rglob("*")):
                for page in re.findall(rb"\bdocs/[\w-]+\.md", file.read_bytes()):
                    self.assertTrue((ROOT / page.decode()).exists(), f"{file} names {page.decode()}")

    def test_the_table_of_faults_is_the_codes(self):
        faults = re.findall(r'X\(\w+, "(.*?)", "(.*?)", "(.*?)"\)', (ROOT / "lib/pages/faults.h").read_text())
        table = (ROOT / "docs/formats.md").read_text().partition("### Faults")[2].partition("\n## ")[0]
        self.assertEqual(
            re.findall(r"(?m)^\| `(.*)` \| (.*) \| (.*) \|$", table),
            [(name, meaning, drops) for name, drops, meaning in faults],
        )

"""What the pages point to exists, and the README leads to each of them."""

import re
import unittest
from collections.abc import Iterator
from pathlib import Path

from pages import PAGES, ROOT, anchors, prose

SOURCE_FOLDERS = ("bench client cmake examples include lib master packaging placement scripts "
                  "slave tests").split()


def links(page: Path) -> Iterator[tuple[Path, str]]:
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose(page.read_text())):
        yield (page.parent / path).resolve() if path else page, anchor


def sources() -> dict[Path, str]:
    paths = (path for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*"))
    return {path: path.read_text(errors="replace") for path in paths if path.is_file()}


class Links(unittest.TestCase):
    maxDiff = None

    def test_a_link_leads_to_a_file_and_to_its_heading(self) -> None:
        broken = [f"{page.name}: {target}#{anchor}"
                  for page in [*PAGES, *ROOT.glob("bench/**/*.md")] for target, anchor in links(page)
                  if not target.exists() or (anchor and anchor not in anchors(target.read_text()))]
        self.assertEqual(broken, [])

    def test_the_readme_lists_every_page(self) -> None:
        readme = ROOT / "README.md"
        self.assertEqual(set(PAGES) - {target for target, _ in links(readme)}, {readme})

    def test_a_page_that_the_code_names_exists(self) -> None:
        missing = [f"{path}: {name}" for path, text in sources().items()
                   for name in re.findall(r"\bdocs/[\w-]+\.md", text) if not (ROOT / name).exists()]
        self.assertEqual(missing, [])

    def test_a_function_or_source_file_that_a_page_names_exists(self) -> None:
        texts = sources()
        words = set(re.findall(r"\b(?:dg|mm|DG|MM|DESKGRID|MINIMPI)_\w+", "".join(texts.values())))
        missing = []
        for page in PAGES:
            for span in re.findall(r"`([^`\n]+)`", prose(page.read_text())):
                if re.fullmatch(r"(dg|mm|DG|MM|DESKGRID|MINIMPI)_\w*[^\W_]", span):
                    exists = span in words
                elif re.fullmatch(r"[a-z_/*]+\.(c|h|py)", span):
                    exists = any(path.match(span) for path in texts)
                else:
                    continue
                if not exists:
                    missing.append(f"{page.name}: {span}")
        self.assertEqual(missing, [])


if __name__ == "__main__":
    unittest.main()

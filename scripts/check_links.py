#!/usr/bin/env python3
"""Checks that each link in the manual leads somewhere, and that the README leads to each page. Run it from the top."""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

README = Path("README.md")
CODE_BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)
LINK = re.compile(r'\]\(([^)\s:]+)\)|src="([^":]+)"')


def prose_of(page: Path) -> str:
    return CODE_BLOCK.sub("", page.read_text())


def anchors_of(page: Path) -> set[str]:
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in HEADING.findall(prose_of(page))}


def links_of(page: Path) -> Iterator[tuple[Path, str]]:
    """The file and the anchor of each link. The anchor may be empty."""
    for match in LINK.finditer(prose_of(page)):
        name, _, anchor = (match[1] or match[2]).partition("#")
        yield (page.parent / name if name else page), anchor


def check_page(page: Path) -> Iterator[str]:
    for target, anchor in links_of(page):
        if not target.exists():
            yield f"{page}: {target} does not exist"
        elif anchor and anchor not in anchors_of(target):
            yield f"{page}: {target} has no heading for #{anchor}"


def main() -> int:
    pages = sorted(Path("docs").glob("*.md"))
    faults = [fault for page in [README, *pages] for fault in check_page(page)]

    listed = {target for target, _ in links_of(README)}
    faults += [f"{README}: no link leads to {page}" for page in pages if page not in listed]

    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

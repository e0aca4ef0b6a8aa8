"""Every link within the manual leads to a file and a heading, and the README leads to every page."""

import re

from support.harness import TESTS

README = TESTS.parent / "README.md"
PAGES = sorted((TESTS.parent / "docs").glob("*.md"))


def links(page):
    for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", page.read_text()):
        path, _, heading = target.partition("#")
        yield (page.parent / path).resolve() if path else page, heading


def headings(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def test_no_link_is_broken():
    assert not [(page.name, file.name, heading) for page in (README, *PAGES) for file, heading in links(page)
                if not file.exists() or (heading and heading not in headings(file))]


def test_the_readme_leads_to_every_page():
    assert set(PAGES) <= {file for file, _ in links(README)}

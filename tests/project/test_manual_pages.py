"""The manual pages are sound roff, and have every command, option, setting and function."""

import re
from pathlib import Path

import pytest

from support.harness import BUILD, TESTS, listed_commands, listed_flags, need, run

PAGES = BUILD / "packaging/pages"
HEADERS = TESTS.parent / "plugin/include"


def shown(page):
    overstruck = run(need("mandoc"), "-Tascii", page, cwd=PAGES).stdout
    return re.sub(".\b", "", overstruck)


def test_mandoc_has_no_warning():
    pages = [page for page in PAGES.glob("man?/*") if not page.read_text().startswith(".so ")]
    assert len(pages) == len(listed_commands()) + 3
    assert not run(need("mandoc"), "-Tlint", "-Wwarning", *pages).stdout


def test_each_command_has_a_page_with_its_options():
    for command in listed_commands():
        assert f"numatrace-{command}(1)" in shown("man1/numatrace.1")
        options = shown(f"man1/numatrace-{command}.1").split("OPTIONS")[1]
        assert re.findall(r"^ {7}(?:-\w, )?(--[a-z-]+)", options, re.MULTILINE) == listed_flags(command)
    assert shown("man1/numatrace-run.1").count("As --") == len(listed_flags("run")) - 1


@pytest.mark.parametrize("name", ["numatrace", "numatrace_sampling"])
def test_each_function_has_a_page_that_agrees_with_the_header(name):
    header = (HEADERS / f"{name}.h").read_text()
    functions = set(re.findall(r"\b(numatrace_(?!private|batch_callback)\w+)\(", header))
    assert functions
    for function in functions:
        synopsis = shown(f"man3/{function}.3").split("SYNOPSIS")[1].split("DESCRIPTION")[0]
        assert f"{function}(" in synopsis
    # A declaration that differs from the header's is an error.
    Path("synopsis.c").write_text(synopsis)
    run(need("gcc"), "-fsyntax-only", f"-I{HEADERS}", "synopsis.c")

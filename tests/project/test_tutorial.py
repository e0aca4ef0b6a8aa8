"""The tutorial works as it is written: its commands and patches are taken from the page."""

import os
import re
import shutil
from pathlib import Path

from support.harness import NUMATRACE, PASSIVE, TESTS, need, need_perf, run

DOCS = TESTS.parent / "docs"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FINDING = re.compile(r"^\d+\. ([a-z-]+ at .*)", re.MULTILINE)


def follow_the_page():
    """Gives what each block of commands printed, and the output that the page shows for it."""
    variables = {"PATH": f"{NUMATRACE.parent}:{os.environ['PATH']}", **PASSIVE}
    exports, printed = "", ""
    for kind, text in BLOCK.findall((DOCS / "tutorial.md").read_text()):
        if kind == "sh":
            printed = run("sh", "-ec", exports + text, env=variables).stdout
            exports += "".join(re.findall(r"^export .*\n", text, re.MULTILINE))
        elif kind == "diff":
            Path("fix.patch").write_text(text)
            assert "Hunk" not in run(need("patch"), "--fuzz=0", "smooth.c", "fix.patch").stdout
        else:
            yield printed, text


def test_the_tutorial_finds_and_fixes_what_it_says():
    need_perf()
    shutil.copy(DOCS / "examples/smooth.c", ".")
    steps = list(follow_the_page())
    for printed, shown in steps:
        assert set(FINDING.findall(shown)) <= set(FINDING.findall(printed)), printed
        assert set(re.findall(r"smooth\.c:\d+", shown)) <= set(re.findall(r"smooth\.c:\d+", printed)), printed

    report, advice, diff, prediction, last = (printed for printed, _ in steps)
    assert "allocation-churn" in advice and "false-sharing" in advice
    assert re.search(r"^page faults .* better$", diff, re.MULTILINE)
    assert [finding.split()[0] for finding in FINDING.findall(prediction)] == ["serial-first-touch"]
    assert not FINDING.findall(last)
    assert report.splitlines()[0] == diff.splitlines()[0] == last.splitlines()[0]  # The program's result.

"""On a terminal, all that numatrace prints fits the width, and only numatrace itself sends escape codes."""

import contextlib
import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
from pathlib import Path

import pytest

from support.harness import NUMATRACE, TESTS, build, environment, listed_commands, run

EVIL = "evil\033[2J\u009b2J\u202e"
MACHINE = "package:4 numa:4 core:2 pu:1"


def in_terminal(columns, *words, **variables):
    """What a command prints on a terminal of that width, on stdout and stderr."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    env = environment({"TERM": "xterm", "COLUMNS": "", "NO_COLOR": "1", **variables})
    output = b""
    with subprocess.Popen([NUMATRACE, *words], stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        with contextlib.suppress(OSError):  # That is how Linux tells that the other end has closed.
            while piece := os.read(ours, 4096):
                output += piece
    os.close(ours)
    # A line of progress erases itself.
    return re.sub(r"\r\033\[Knumatrace: .*?, \d+ of \d+|\r\033\[K", "", output.decode()).replace("\r\n", "\n")


def check_fit(text, columns):
    """A path that is too long for any line stays whole, so that it can be copied."""
    assert text and not set(text) & set("\033\u009b\u202e")
    too_long = [line for line in text.splitlines() if len(line) > columns]
    assert not [line for line in too_long if not re.fullmatch(r" *\S*/\S*( \\)?", line)]


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    directory = tmp_path_factory.mktemp("terminal") / "trace"
    program = build("cli/long_names.cpp", "-fopenmp", f"-I{TESTS.parent}/plugin/include")
    run(NUMATRACE, "run", "-o", directory, "--stacks", program)
    return directory


@pytest.mark.parametrize("columns", [40, 60, 80, 200])
def test_help_and_mistakes_fit(columns):
    for words in [], ["--help"], ["--version"], [EVIL]:
        check_fit(in_terminal(columns, *words), columns)
    for command in listed_commands():
        check_fit(in_terminal(columns, command, "--help"), columns)
        check_fit(in_terminal(columns, command, f"--{EVIL}"), columns)
        if command != "doctor":
            check_fit(in_terminal(columns, command, f"/absent/{EVIL}"), columns)
    check_fit(in_terminal(columns, "report", "--by", "objetc", "trace"), columns)


@pytest.mark.parametrize("columns", [60, 80, 200])
def test_results_with_long_names_fit(traced, columns):
    views = ["object", "function", "callers", "region", "thread", "object,function,line,region"]
    for words in (["report"], ["report", "--on", MACHINE], ["report", "--by", "offset", "--object", "*"],
                  ["report", "--function", "absent"], *(["report", "--by", view] for view in views),
                  ["advise"], ["diff", traced, "--top", "all"], ["merge"]):
        check_fit(in_terminal(columns, *words, traced), columns)


def test_a_wrapped_command_can_be_copied(traced):
    Path("it's a run with blanks in its name").symlink_to(traced)
    for command, label in ("report", "Next"), ("merge", "next:"):
        text = in_terminal(50, command, "it's a run with blanks in its name").rpartition(label)[2]
        assert "\\\n" in text
        assert "share" in run("sh", "-c", text, env={"PATH": f"{NUMATRACE.parent}:/bin"}).stdout


def test_doctor_fits():
    check_fit(in_terminal(60, "doctor", f"./{EVIL}"), 60)


def test_a_name_keeps_its_escape_codes_as_text(traced):
    assert r"evil\x1b[2J\xc2\x9b2J\xe2\x80\xae" in in_terminal(200, "report", traced, "--by", "region")


def test_width_and_colour_follow_the_environment(traced):
    assert "\033[" in in_terminal(80, "report", traced, NO_COLOR="")
    check_fit(in_terminal(80, "report", traced, NO_COLOR="", TERM="dumb"), 80)
    check_fit(in_terminal(200, "report", traced, COLUMNS=60), 60)
    assert max(map(len, in_terminal(200, "report", traced, "--by", "function").splitlines())) > 100

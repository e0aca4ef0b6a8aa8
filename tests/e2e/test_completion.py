"""Bash completion, as a user meets it: in an interactive shell, by pressing Tab."""

import os
import pty
import select
import subprocess
from pathlib import Path

import pytest

from support.harness import NUMATRACE, TESTS, environment, listed_commands, listed_flags, need, run

FRAMEWORK = Path("/usr/share/bash-completion/bash_completion")
# Prints what is offered, and keeps it from the line, which the test then discards.
SETUP = f"""
source {FRAMEWORK}
source '{TESTS.parent}/packaging/completion.bash'
complete -W 'its-own' guest
tell() {{ _numatrace "$@"; printf '<%s>' "${{COMPREPLY[*]}}"; echo DONE; COMPREPLY=(); }}
complete -F tell numatrace
PATH='{NUMATRACE.parent}':$PATH PS1= HISTFILE=
"""


@pytest.fixture
def offers():
    if not FRAMEWORK.exists():
        pytest.skip("bash-completion is not installed")
    Path("trace").mkdir()
    Path("topology.xml").touch()
    Path("setup").write_text(SETUP)
    ours, theirs = pty.openpty()
    shell = subprocess.Popen([need("bash"), "--rcfile", "setup", "-i"], stdin=theirs, stdout=theirs,
                             stderr=theirs, env=environment({"TERM": "dumb", "INPUTRC": os.devnull}),
                             start_new_session=True)

    def read_until(mark):
        text = ""
        while mark not in text:
            assert select.select([ours], [], [], 60)[0], text
            text += os.read(ours, 4096).decode()
        return text

    def press_tab(line):
        os.write(ours, f"numatrace {line}\t\x15".encode())
        return set(read_until(">DONE").rpartition(">DONE")[0].rpartition("<")[2].split())

    # Until the shell shows its prompt, the terminal's driver would act on the keys itself.
    os.write(ours, b"PS1=READ''Y\n")
    read_until("READY")
    yield press_tab
    shell.kill()
    shell.wait()
    os.close(ours)
    os.close(theirs)


def test_every_command_and_flag_of_the_help_is_offered(offers):
    assert offers("") == offers("help ") == set(listed_commands())
    for command in listed_commands():
        assert offers(f"{command} -") == set(listed_flags(command))


def test_values_operands_and_the_program(offers):
    expected = {
        "re": {"report"},
        "--v": {"--version"},
        "report --by c": {"callers", "cpu", "cpu-node"},
        "report trace --by object,li": {"object,line"},
        "report --format=": {"text", "json", "csv"},
        "report --format=json --by=o": {"object", "offset"},
        "report --on t": {"trace", "topology.xml"},
        "report --top t": set(),
        "report --by line t": {"trace"},
        "diff trace t": {"trace"},
        "import t": {"trace", "topology.xml"},
        "export --to s": {"samples-csv"},
        "run --sampler ": {"auto", "pebs", "ibs", "timer", "signal", "none"},
        "run -o t": {"trace"},
        "run --stacks numatr": {"numatrace"},
        "run -o trace -- numatr": {"numatrace"},
        "run --rate=10 -o trace -- guest ": {"its-own"},
        "run guest --sampler i": {"its-own"},
        "doctor numatr": {"numatrace"},
        "absent -": set(),
    }
    assert {line: offers(line) for line in expected} == expected


def test_every_offered_value_is_accepted():
    choices = [(command, words[0], choice) for command in listed_commands()
               for words in map(str.split, run(NUMATRACE, "completions", command).stdout.splitlines()[1:])
               for choice in words[2:]]
    assert ("report", "--by", "cpu-node") in choices
    for words in choices:
        run(NUMATRACE, *words, "--help")

"""The numatrace program: its help, its mistakes, and what `run`, `merge` and `finish` do around a trace."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from support.harness import (BUILD, LIBRARY, NUMATRACE, TESTS, build, checked, listed_commands, listed_flags,
                             mpirun, need, run)

HELLO_STATUS = 5


def variables_under_run(*options, env=None):
    lines = run(NUMATRACE, "run", *options, "--", "env", env=env).stdout.splitlines()
    return dict(line.split("=", 1) for line in lines if "=" in line)


def test_version():
    assert re.match(r"numatrace \d+\.\d+\.\d+\n", run(NUMATRACE, "--version").stdout)


def test_every_listed_command_has_help():
    commands = listed_commands()
    assert {"run", "merge", "report", "doctor"} <= set(commands)
    assert not {"finish", "save-topology", "exercise"} & set(commands)
    for command in commands:
        text = run(NUMATRACE, command, "--help").stdout
        assert text.startswith(f"Usage: numatrace {command} ")
        assert text == run(NUMATRACE, "help", command).stdout


def test_the_manual_has_every_command_and_setting():
    manual = (TESTS.parent / "docs/commands.md").read_text()
    variables = [f"`NUMATRACE_{flag[2:].upper().replace('-', '_')}`" for flag in listed_flags("run")[:-1]]
    commands = [f"`{name} " for name in listed_commands()]
    assert variables and commands
    assert not [word for word in variables + commands if word not in manual]


@pytest.mark.parametrize("words, message", [
    ([], "Usage: numatrace COMMAND"),
    (["mrege"], "did you mean `numatrace merge`"),
    (["--verison"], "did you mean `numatrace --version`"),
    (["./app"], "`numatrace run PROGRAM` traces"),
    (["run"], "run needs"),
    (["run", "--smapler=none", "touch", "ran"], "did you mean --sampler?"),
    (["run", "--frobnicate", "touch", "ran"], "has no option --frobnicate\n"),
    (["run", "-sampler", "none", "touch", "ran"], "has no option -sampler; did you mean --sampler?"),
    (["run", "--sampler", "timr", "touch", "ran"], "did you mean timer?"),
    (["report", "--by", "object,lien", "out"], "did you mean line?"),
    (["advise", "--format", "JSON", "out"], "did you mean json?"),
    (["diff", "--fail-on", "fault", "a", "b"], "did you mean faults?"),
    (["export", "--to", "samples", "out"], "did you mean samples-csv?"),
    (["report", "--bind", "spraed", "out"], "did you mean spread?"),
    (["report", "--format", "xml", "out"], "expected text, json or csv\n"),
    (["run", "-x", "touch", "ran"], "has no option -x"),
    (["run", "--rate"], "--rate needs a value"),
    (["run", "--help=yes"], "--help takes no value"),
    (["run", "--rate", "0", "touch", "ran"], "--rate '0': expected a whole number from 1"),
    (["run", "--max-size", "lots", "touch", "ran"], "such as 500M"),
    (["run", "--stacks=maybe", "touch", "ran"], "on or off"),
    (["run", "--sampler", "a\x1b[2Jb", "touch", "ran"], r"'a\x1b[2Jb'"),
    (["run", "-o", "", "touch", "ran"], "expected a path"),
    (["merge"], "merge needs DIR"),
    (["merge", "a", "b"], "'b' is one argument too many"),
    (["finish", "a", "b", "soon"], "not a number of seconds"),
])
def test_wrong_usage_stops_before_anything_happens(words, message):
    result = run(NUMATRACE, *words, status=2)
    assert message in result.stderr
    assert not result.stdout and not os.listdir()


def test_output_that_cannot_be_written_is_a_failure():
    assert "No space" in run("sh", "-c", '"$0" --help >/dev/full', NUMATRACE, status=1).stderr


def test_flags_become_variables():
    variables = variables_under_run("-o", "a/b", "--rate=50", "--stacks", "--kernel=off",
                                    env={"NUMATRACE_RATE": 7, "NUMATRACE_SAMPLER": "none"})
    expected = {"OUTPUT": str(Path("a/b").resolve()), "RATE": "50", "STACKS": "on", "KERNEL": "off",
                "SAMPLER": "none"}
    assert {name: variables[f"NUMATRACE_{name}"] for name in expected} == expected


@pytest.mark.parametrize("loader", [[NUMATRACE, "run"], ["env", f"LD_PRELOAD={LIBRARY}"]])
def test_a_mistyped_variable_is_told_once_for_a_job(loader):
    script = f"ls >/dev/null; ls >/dev/null; {build('cli/hello.c', '-fopenmp')} || true"
    result = run(*mpirun(2), *loader, "sh", "-c", script, env={"NUMATRACE_SAMPLR": "none"})
    (warning,) = [line for line in result.stderr.splitlines() if "SAMPLR" in line]
    assert warning.endswith("did you mean NUMATRACE_SAMPLER?")


def test_each_run_is_a_job_of_its_own():
    keys = {variables_under_run(env={"NUMATRACE_RUN_JOB": "outer"})["NUMATRACE_RUN_JOB"] for _ in range(2)}
    assert len(keys) == 2 and all(key.isalnum() for key in keys)


def test_the_library_is_preloaded_first_and_once():
    variables = variables_under_run(env={"LD_PRELOAD": f"libm.so.6 {LIBRARY}:libdl.so.2"})
    assert variables["LD_PRELOAD"] == f"{LIBRARY}:libm.so.6:libdl.so.2"


def test_run_becomes_the_program_and_leaves_its_arguments_alone():
    result = run(NUMATRACE, "run", "sh", "-c", 'echo $$ $NUMATRACE_RUN_TARGET $PPID "$@"; exit 9', "sh",
                 "--help", "-o", status=9)
    pid, target, parent, *arguments = result.stdout.split()
    assert (target, int(parent), arguments) == (pid, os.getpid(), ["--help", "-o"])


@pytest.mark.parametrize("program, status, message", [
    ("no-such-program", 127, "command not found"),
    ("orphan", 127, "write ./orphan"),
    ("./absent", 127, "No such file"),
    ("./orphan", 127, "interpreter"),
    ("./text", 126, "Permission denied"),
    ("/", 126, "Is a directory"),
])
def test_a_program_that_cannot_start_fails_as_in_a_shell(program, status, message):
    Path("text").write_text("text")
    Path("orphan").write_text("#!/no/such/interpreter\n")
    Path("orphan").chmod(0o755)
    assert message in run(NUMATRACE, "run", program, status=status).stderr


def test_an_unusable_output_directory_stops_the_run():
    Path("file").touch()
    message = run(NUMATRACE, "run", "-o", "file/out", "touch", "ran", status=1).stderr
    assert "file/out: Not a directory" in message and "with -o" in message
    Path("locked").mkdir(mode=0o555)
    as_anyone = [need("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    message = run(*as_anyone, NUMATRACE, "run", "-o", "locked", "touch", "ran", status=1).stderr
    assert "locked: Permission denied" in message
    assert not Path("ran").exists()


def message_of_untraced_run(program):
    result = run(NUMATRACE, "run", "-o", "out", program, status=HELLO_STATUS)
    assert result.stdout == "hello\n"
    assert "runs untraced" in result.stderr and not Path("out").exists()
    return result.stderr


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_a_static_program_runs_untraced(flag):
    assert "statically linked" in message_of_untraced_run(build("cli/hello.c", flag))


def test_a_program_of_another_architecture_is_named_as_such():
    image = bytearray(build("cli/hello.c").read_bytes())
    image[18:20] = (0x7777).to_bytes(2, "little")  # e_machine: one that no emulator has registered.
    Path("foreign").write_bytes(image)
    Path("foreign").chmod(0o755)
    assert "another architecture" in run(NUMATRACE, "run", "./foreign", status=126).stderr


@pytest.mark.parametrize("mode, message", [(0o4755, "is setuid"), (0o2755, "is setgid")])
def test_a_program_that_changes_its_ids_runs_untraced(mode, message):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file to another user")
    if os.statvfs(".").f_flag & os.ST_NOSUID or "NoNewPrivs:\t1" in Path("/proc/self/status").read_text():
        pytest.skip("setuid has no effect here")
    shutil.copy(build("cli/hello.c"), "hello")
    os.chown("hello", 65534, 65534)
    os.chmod("hello", mode)
    assert message in message_of_untraced_run("./hello")


def test_a_setuid_program_of_ones_own_is_traced():
    shutil.copy(build("cli/hello.c"), "hello")
    os.chmod("hello", 0o4755)
    assert "is setuid" in run(NUMATRACE, "run", "-o", "out", "./hello", status=HELLO_STATUS).stderr
    checked("out")


def test_a_program_with_the_address_sanitizer_still_runs():
    program = build("cli/hello.c", "-fsanitize=address")
    result = run(NUMATRACE, "run", "-o", "out", program, status=HELLO_STATUS)
    assert result.stdout == "hello\n" and "ASan" not in result.stderr
    checked("out")


def test_a_run_ends_with_one_line_whose_command_works():
    result = run(NUMATRACE, "run", "-o", "it's $here", "--sampler=signal", build("cli/hello.c"),
                 status=HELLO_STATUS)
    line = re.fullmatch(r"numatrace: trace in .* \(1 rank, [\d,]+ samples?\); next: (.*)\n", result.stderr)
    assert line and result.stdout == "hello\n"
    assert shlex.split(line[1]) == ["numatrace", "report", str(Path("it's $here").resolve())]
    assert "merged already" in run(NUMATRACE, "merge", "it's $here").stderr


def test_every_command_tells_of_a_wrapper_that_names_no_function():
    run(NUMATRACE, "run", "-o", "out", build("cli/hello.c"), status=HELLO_STATUS)
    for command in ["report"], ["advise"], ["diff", "out"], ["html", "-o", "page.html"]:
        told = run(NUMATRACE, *command, "out", "--not-wrapper", "nowhere").stderr
        assert told.count("--not-wrapper 'nowhere' has no effect") == 1, command


@pytest.fixture
def journal_of_killed_run():
    script = """if True:
        import glob, os, time
        while not any(map(os.path.getsize, glob.glob("out/journal/*.journal"))):
            time.sleep(0.01)
        os.kill(os.getpid(), 9)"""
    run(NUMATRACE, "run", "-o", "out", sys.executable, "-c", script, status=-9)
    (journal,) = Path("out/journal").glob("*.journal")
    return journal


def test_a_failed_or_crashed_finish_says_so_once_and_merge_recovers(journal_of_killed_run):
    finish = [NUMATRACE, "finish", "out", journal_of_killed_run.stem, 1]
    failed = run("sh", "-c", 'ulimit -f 0; exec "$@"', "sh", *finish, status=1)
    crashed = run(*finish, env={"LD_PRELOAD": build("cli/crash_in_otf2.c", "-shared", "-fPIC")}, status=1)
    for result in failed, crashed:
        assert re.fullmatch(r"numatrace: .*journals are kept.*: numatrace merge out\n", result.stderr)
        assert not result.stdout
    assert "Aborted" in crashed.stderr

    assert "incomplete trace in out (1 rank" in run(NUMATRACE, "merge", "out").stderr
    checked("out")


def test_merge_of_nothing_names_the_directory():
    message = run(NUMATRACE, "merge", "absent", status=1).stderr
    assert "absent" in message and "journals are kept" not in message


@pytest.mark.parametrize("name", ["moved", "with space: and $LIB"])
def test_an_installed_tree_works_after_being_moved(name):
    run(need("cmake"), "--install", BUILD, "--prefix", Path("installed").resolve())
    prefix = Path("installed").rename(name).resolve()
    assert (prefix / "include/numatrace.h").exists()
    numatrace, temporary = prefix / "bin/numatrace", {"TMPDIR": Path.cwd()}
    Path("link").symlink_to(numatrace)

    maps = run("./link", "run", "-o", "out", "cat", "/proc/self/maps", env=temporary).stdout
    assert f"{prefix}/lib/libnumatrace.so" in maps and str(LIBRARY) not in maps
    checked("out")
    run(numatrace, "report", "out")

    (prefix / "lib/libnumatrace.so").unlink()
    assert "side by side" in run(numatrace, "run", "true", env=temporary, status=1).stderr

"""libnumatrace_sampling.so, as it is installed."""

import re
from pathlib import Path

import pytest

from support import pmus
from support.harness import BUILD, PROGRAMS, TESTS, need, need_perf, refusing, run, trace

EXAMPLE = TESTS.parent / "docs/examples/sampling.c"
SOFTWARE = ["timer", "signal"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run(need("cmake"), "--install", BUILD / "plugin", "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def link(prefix):
    def compile_and_link(source, *flags):
        program = prefix / "".join([source.parent.name, source.stem, *flags])
        if not program.exists():
            run(need("gcc"), "-O2", "-g", "-Wall", "-Wextra", "-Werror", f"-I{PROGRAMS}",
                f"-I{prefix}/include", source, "-o", program, "-pthread", f"-L{prefix}/lib",
                f"-Wl,-rpath,{prefix}/lib,--as-needed", "-lnumatrace_sampling", *flags)
        return program
    return compile_and_link


@pytest.fixture
def uses(link):
    return link(PROGRAMS / "api/sampling.c")


def need_sampler(sampler):
    if sampler != "signal":
        need_perf()


def standing_in(machine):
    """The library's threads share their descriptors, which the collector does not."""
    return {**machine.install(), "STAND_IN_ONE_TABLE": 1}


def quietly(*command, **options):
    result = run(*command, timeout=30, **options)
    assert result.stderr == ""
    return result.stdout


def test_the_library_exports_the_headers_functions_alone(prefix):
    assert sorted(file.name for file in (prefix / "include").iterdir()) == [
        "numatrace.f90", "numatrace.h", "numatrace_sampling.h"]
    header = prefix / "include/numatrace_sampling.h"
    declared = re.findall(r"^(?!typedef)\w.*?(numatrace_\w+)\(", header.read_text(), re.MULTILINE)
    symbols = run(need("nm"), "-D", "--defined-only", prefix / "lib/libnumatrace_sampling.so").stdout
    assert sorted(line.split()[-1] for line in symbols.splitlines()) == sorted(declared)
    for language in ["-xc", "-std=c99"], ["-xc++", "-std=c++98"]:
        run(need("gcc"), *language, "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only", header)


@pytest.mark.parametrize("sampler", ["auto", "signal"])
def test_the_example_finds_the_large_array_and_leaks_nothing(link, sampler):
    output = quietly(link(EXAMPLE, "-std=c99", "-fsanitize=leak"), sampler)
    small, large = map(int, re.findall(r": (\d+) samples", output))
    assert large >= 4 and large > small and output.endswith("lost: 0\n")


@pytest.mark.parametrize("sampler", SOFTWARE)
@pytest.mark.parametrize("case", ["fields", "chosen_threads"])
def test_samples_of_the_chosen_threads_are_decoded(uses, case, sampler):
    need_sampler(sampler)
    assert quietly(uses, case, sampler) == "" and not list(Path().iterdir())


@pytest.mark.parametrize("sampler", SOFTWARE)
def test_a_stop_frees_everything(link, sampler):
    need_sampler(sampler)
    quietly(link(PROGRAMS / "api/sampling.c", "-fsanitize=address"), "nothing_is_left", sampler)


def test_what_a_slow_callback_loses_is_counted(uses):
    need_perf()
    quietly(uses, "slow_callback", "timer")


def test_misuse_is_refused_with_a_message(uses):
    assert quietly(uses, "misuse") == ""


def test_only_auto_moves_on_from_a_sampler_that_is_forbidden(link):
    example = [*refusing("perf_event_open"), link(EXAMPLE, "-std=c99", "-fsanitize=leak")]
    assert "sampler: signal" in quietly(*example)
    assert re.fullmatch(r"timer: a seccomp filter refuses [^\n]*\n", run(*example, "timer", status=1).stderr)


@pytest.mark.parametrize("sampler", SOFTWARE)
def test_it_works_beside_the_preloaded_library(uses, sampler):
    need_sampler(sampler)
    traced = trace(uses, "chosen_threads", sampler, options=["--sampler", sampler])
    first = traced.rows("object")[0]
    assert "data" in first["name"] and first["samples"] >= 16


def test_it_may_be_unloaded(link, prefix):
    command = [link(PROGRAMS / "api/unloading.c", "-ldl"), prefix / "lib/libnumatrace_sampling.so"]
    quietly(*command)
    assert trace(*command, options=["--sampler", "signal"]).run["samples"] >= 8


@pytest.mark.parametrize("machine, sampler", [
    (pmus.sapphire_rapids(), "pebs"), (pmus.zen4(linux=614), "ibs"),
    (pmus.zen3(linux=601, paranoid=0), "ibs")], ids=["pebs", "ibs", "ibs per CPU"])
def test_hardware_samples_have_their_level_and_latency(uses, machine, sampler):
    need_perf()
    assert quietly(uses, "hardware", env=standing_in(machine)) == f"{sampler}\n"


@pytest.mark.parametrize("asked, outcome", [("auto", "timer sampled\n"), ("pebs", "pebs silent\n")])
def test_only_auto_moves_on_from_a_sampler_that_is_silent(uses, asked, outcome):
    need_perf()
    assert quietly(uses, "silence", asked, env=standing_in(pmus.skylake_sp(silent=True))) == outcome


def traffic_on(uses, machine):
    rows = [line.split(",") for line in quietly(uses, "bandwidth", env=standing_in(machine)).splitlines()]
    return {tuple(row[:3]): [int(count) * 1e9 / int(row[6]) if count != "-1" else None for count in row[3:6]]
            for row in rows}


def test_bandwidth_is_read_for_each_controller_and_socket(uses):
    traffic = traffic_on(uses, pmus.skylake_sp(paranoid=0))
    read, write = 64 * pmus.READ_COUNTS, 64 * pmus.WRITE_COUNTS
    assert len(traffic) == 8
    assert traffic["1", "DRAM", "imc 2"] == pytest.approx([read, write, read + write], rel=0.3)
    assert traffic["0", "DRAM", "all"][0] == pytest.approx(3 * read, rel=0.3)


def test_bandwidth_that_the_hardware_does_not_divide_has_only_a_total(uses):
    assert traffic_on(uses, pmus.zen3(paranoid=0))["0", "DRAM", "all"] == [
        None, None, pytest.approx(8 * 64 * pmus.READ_COUNTS, rel=0.3)]


def test_bandwidth_that_is_forbidden_names_the_cure(uses):
    assert "perf_event_paranoid=0" in quietly(uses, "bandwidth", env=standing_in(pmus.skylake_sp()))

"""Placement plans on a real kernel: nodes 0 and 1 have CPUs 0-1 and 2-3, and node 2 has memory only.

The emulator's timing means nothing, so only places are checked.
"""

import shlex

import pytest

from support.harness import NUMATRACE, checked, line_of
from support.plans import PLANNED, paths_command, paths_plan, program, shown, write
from support.vm import run_in_vm

ARRAY = line_of("plan/team.c", "// the array")
SPREAD = ["OMP_PLACES=cores", "OMP_PROC_BIND=spread"]
NODE_MEBIBYTES = 256
THREADS = 2
GRIDS = ["grid", "scratch"]


def topology_with_hbm():
    """The emulated machine as hwloc would see it if its firmware called node 2 HBM."""
    def part(kind, index, cpus, nodes, inner="", extra=""):
        return (f'<object type="{kind}" os_index="{index}" cpuset="{cpus:#x}" complete_cpuset="{cpus:#x}" '
                f'nodeset="{nodes:#x}" complete_nodeset="{nodes:#x}" {extra}>\n{inner}</object>\n')

    def package(index, kinds):
        cpus, nodes = 3 << 2 * index, sum(1 << node for node in kinds)
        size = f'local_memory="{NODE_MEBIBYTES << 20}"'
        memory = [part("NUMANode", node, cpus, 1 << node, extra=f'subtype="{kind}" {size}')
                  for node, kind in kinds.items()]
        units = [part("PU", cpu, 1 << cpu, nodes) for cpu in (2 * index, 2 * index + 1)]
        return part("Package", index, cpus, nodes, "".join(memory + units))

    machine = part("Machine", 0, 15, 7, package(0, {0: "DRAM", 2: "HBM"}) + package(1, {1: "DRAM"}))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<topology version="2.0">\n{machine}</topology>\n'


def stencil_commands(hbm_topology):
    def traced(name, compiler, rows, *options, variables=()):
        # While the emulator steps, a higher rate leaves the guest no time for anything but its interrupts.
        return ["env", *SPREAD, *variables, NUMATRACE, "run", "-o", name, "--rate", 250, *options,
                program("plan/stencil.c", compiler=compiler), rows, "step"]

    for compiler, later_rows in [("gcc", 1000), ("clang", 1600)]:
        yield traced(compiler, compiler, 1000)
        yield [NUMATRACE, "advise", compiler, "--plan", f"{compiler}.plan"]
        yield traced(f"{compiler}-placed", compiler, later_rows, "--placement", f"{compiler}.plan")
    yield [NUMATRACE, "advise", "gcc", "--on", hbm_topology, "--plan", "hbm.plan"]
    yield traced("hbm", "gcc", 1000, "--placement", "hbm.plan", variables=[f"HWLOC_XMLFILE={hbm_topology}"])


def showing_commands(directory):
    """Programs that print where their pages are, each into the file NAME.out."""
    gcc, clang = program("plan/team.c"), program("plan/team.c", compiler="clang")
    cases = {
        "block": (paths_plan("block"), SPREAD, paths_command()),
        "interleave": (paths_plan("interleave"), SPREAD, paths_command()),
        "places": (f"{ARRAY} block", ["OMP_NUM_THREADS=4", "OMP_PLACES={2},{0},{1},{3}"], [gcc, 5]),
        "self-pinned": (f"{ARRAY} block", ["KMP_AFFINITY=explicit,proclist=[3,0]"],
                        [clang, 8, 4, 0, 2, 3, 2]),
        "membind": (f"{ARRAY} block", [*SPREAD, "numactl", "--membind", "1,2"], [gcc, 4]),
        "spill": (f"{ARRAY} memory CPU-less", [], [gcc, NODE_MEBIBYTES * 9 // 8]),
    }
    for name, (plan, prefix, command) in cases.items():
        words = ["env", *prefix, NUMATRACE, "run", "-o", name, "--sampler", "none",
                 "--placement", write(plan, directory / f"{name}.plan"), *command]
        yield ["sh", "-c", f"{shlex.join(map(str, words))} >{name}.out"]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """One boot for all the tests."""
    directory = tmp_path_factory.mktemp("vm")
    hbm_topology = write(topology_with_hbm(), directory / "hbm.xml")
    run_in_vm([*stencil_commands(hbm_topology), *showing_commands(directory)],
              "--mem", NODE_MEBIBYTES, "--step-while", "step", cwd=directory)
    return directory


def objects(trace, *options):
    return {row["name"]: row for row in trace.rows("object", "--function", "relax", *options)}


def remote_share(directory):
    """The threads have equal parts, but the emulator gives them very unequal times."""
    trace, shares, samples = checked(directory), [], 0
    for thread in range(THREADS):
        rows = [row for name, row in objects(trace, "--thread", thread).items() if name in GRIDS]
        samples += sum(row["samples"] for row in rows)
        remote = sum(row["locality"]["remote"] * row["share"] for row in rows)
        shares.append(remote / sum(row["share"] for row in rows))
    assert samples > 100
    return sum(shares) / THREADS


def nodes(runs, name):
    return shown((runs / f"{name}.out").read_text(), 2)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_plan_from_advise_makes_a_serially_initialised_stencil_local(runs, compiler):
    before, after = remote_share(runs / compiler), remote_share(runs / f"{compiler}-placed")
    print(f"remote: {before:.1%} before, {after:.1%} after")
    assert 0.4 < before < 0.6 and after < 0.05


def test_the_plan_from_advise_steers_an_object_onto_the_memory_only_node(runs):
    assert "2" not in objects(checked(runs / "gcc"))["sources"]["nodes"]
    steered = objects(checked(runs / "hbm"))["sources"]
    assert max(steered["nodes"], key=steered["nodes"].get) == "2" and steered["memory"]["HBM"] > 0.95


def test_every_allocator_and_static_is_divided_and_later_data_is_not(runs):
    for name, found in nodes(runs, "block").items():
        assert found == ("0" * 32 + "1" * 32 if name in PLANNED or name == "mremap" else "0" * 64), name


def test_interleaving_is_even_despite_huge_and_recycled_pages(runs):
    for name, found in nodes(runs, "interleave").items():
        assert found in (["01" * 32, "10" * 32] if name in PLANNED or name == "mremap" else ["0" * 64]), name


def test_blocks_follow_the_places_before_any_thread_exists(runs):
    assert set(nodes(runs, "places").values()) == {"1" * 16 + "0" * 32 + "1" * 16}


def test_blocks_move_when_the_real_team_differs(runs):
    assert nodes(runs, "self-pinned") == {"before": "1" * 32 + "0" * 32, "after": "0" * 16 + "1" * 48}


def test_only_allowed_nodes_are_used_and_ordinary_memory_first(runs):
    assert set(nodes(runs, "membind").values()) == {"1" * 64}


def test_a_full_node_spills_over(runs):
    found = nodes(runs, "spill")["after"]
    assert found.startswith("2" * 32) and found[-1] in "01"
    assert any("on node 2" in note for note in checked(runs / "spill").run["notes"])

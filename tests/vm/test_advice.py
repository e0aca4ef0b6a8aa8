"""The kinds of finding that take several nodes, measured under a real kernel. All runs share one boot."""

import pytest

from support import corpus, harness, vm

CORES = {"OMP_PLACES": "cores", "OMP_PROC_BIND": "spread"}
BY_SOCKET = ["--map-by", "ppr:1:socket:PE=2", "--bind-to", "core"]
ON_FIRST_NODE = ["taskset", "-c", "0"]


def env(threads, **variables):
    return ["env", f"OMP_NUM_THREADS={threads}", *(f"{name}={value}" for name, value in variables.items())]


def two_ranks(*binding):
    return [harness.open_mpi("mpirun"), "-np", "2", *binding]


def with_cpus_by_rank(first, second):
    script = f'cpus={second}; [ "$OMPI_COMM_WORLD_RANK" = 0 ] && cpus={first}; exec taskset -c "$cpus" "$@"'
    return [*two_ranks("--bind-to", "none"), "sh", "-c", script, "sh"]


@pytest.fixture(scope="module")
def advice(tmp_path_factory):
    directory = tmp_path_factory.mktemp("advice")
    copies, ranks = corpus.build("copies.c"), corpus.build("copies.c", "-DUSE_MPI")
    runs = {
        "unpinned": (env(4), copies),
        "pinned": (env(4, **CORES), copies),
        "straddling": (env(2, **CORES) + with_cpus_by_rank("0,2", "1,3"), ranks),
        "crowded": (env(1) + with_cpus_by_rank("0", "1"), ranks),
        "by-socket": (env(2, **CORES) + two_ranks(*BY_SOCKET), ranks),
        "other-node": (env(1) + ["numactl", "--membind=1"] + ON_FIRST_NODE, copies),
        "slow-node": (env(1) + ["numactl", "--membind=2"] + ON_FIRST_NODE, copies),
        "own-node": (env(1) + ["numactl", "--membind=0-1"] + ON_FIRST_NODE, copies),
        "far-buffer": (ON_FIRST_NODE, corpus.build("far_buffer.cpp", "-lnuma")),
        "near-buffer": (ON_FIRST_NODE, corpus.build("far_buffer.cpp", "-lnuma", repaired=True)),
    }
    harness.need("numactl")
    vm.run_in_vm([[*launcher, harness.NUMATRACE, "run", "-o", name, "--", program]
                  for name, (launcher, program) in runs.items()], cwd=directory, env={"CORPUS_SECONDS": 0.5})
    return {name: corpus.advise(directory / name) for name in runs}


@pytest.mark.parametrize("run, kind, words", [
    ("unpinned", "unpinned-threads", "OMP_PLACES=cores OMP_PROC_BIND=spread"),
    ("straddling", "bad-binding", "straddles"),
    ("straddling", "bad-binding", "--map-by ppr:1:socket:PE=2 --bind-to core"),
    ("crowded", "bad-binding", "Node 0 has 2 of the 2 ranks"),
    ("other-node", "bad-binding", "--localalloc"),
])
def test_faulty_launch(advice, run, kind, words):
    finding = corpus.check_first(advice[run], kind)
    assert words in finding["text"] and not finding["predicted"]


@pytest.mark.parametrize("run, name", [("slow-node", "copies.c"), ("far-buffer", "far_buffer.cpp")])
def test_hot_data_on_the_memory_only_node(advice, run, name):
    finding = corpus.check_first(advice[run], "slow-tier", name)
    assert len(finding["objects"]) == 1
    assert "node 2" in finding["evidence"] and "--membind=0-1" in finding["fix"]


@pytest.mark.parametrize("run", ["pinned", "by-socket", "own-node", "near-buffer"])
def test_repaired_twins_get_nothing(advice, run):
    assert corpus.kinds(advice[run]) == []
    assert advice[run]["memory_share"] > 0.1

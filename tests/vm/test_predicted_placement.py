"""A prediction from this host, against what a real kernel does on the machine that it was made for."""

from support import harness
from support.harness import NUMATRACE
from support.vm import run_in_vm

ARRAYS = ["serial", "matching", "reversed", "mismatched", "cyclic"]


def remote_shares(trace, *options):
    """Both threads work equally long, but a busy host gives the emulated CPUs unequal numbers of samples."""
    shares = dict.fromkeys(ARRAYS, 0)
    for thread in (0, 1):
        for row in trace.rows("object", "--region", "use", "--thread", thread, *options):
            if row["name"] in shares:
                shares[row["name"]] += row["locality"]["remote"] / 2
    return shares


def test_the_predicted_remote_share_is_within_five_points_of_the_measured_one():
    harness.need_perf()
    program = harness.build("prediction/schedules.c", "-fopenmp")
    here = harness.trace(program, 24, 400, options=["--rate", 10000], directory="here")
    run_in_vm([[NUMATRACE, "run", "-o", "there", "--rate", 3000, program, 24, 800]],
              env={"OMP_PLACES": "{0},{2}", "OMP_PROC_BIND": "true"})
    predicted = remote_shares(here, "--on", "package:2 numa:1 core:2 pu:1")
    measured = remote_shares(harness.checked("there"))
    print({name: (round(predicted[name], 3), round(measured[name], 3)) for name in ARRAYS})
    assert measured["matching"] < 0.05 and measured["reversed"] > 0.95
    for name in ARRAYS:
        assert abs(predicted[name] - measured[name]) < 0.05, name

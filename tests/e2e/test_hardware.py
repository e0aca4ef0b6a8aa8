"""The hardware samplers, from a described sysfs and a stand-in for the kernel, through to the report."""

import os
from collections import Counter

import otf2
import pytest

from support import pmus
from support.harness import NUMATRACE, has_memory_pmu, line_of, need_perf, run, trace
from support.pmus import ATOM, AUX, CORE, IBS, LOADS, STORES

PROGRAM = "hardware/accesses.c"
EACH = 2 * 50  # Samples of each kind of operation.
LOAD, STORE, THEN_STORE = 1 << 1, 1 << 2, 1 << 5


def on(machine, *options, argument=""):
    need_perf()
    return trace(pmus.accesses(), argument, options=options, env=machine.install())


def samples_by(traced, view):
    return {row["name"]: row["samples"] for row in traced.rows(view)}


def warnings(traced):
    return [line for line in traced.result.stderr.splitlines() if "trace in" not in line]


def accesses(traced):
    """How many samples have each (kind, bytes, latency), as the archive holds them."""
    found = Counter()
    with otf2.reader.open(str(traced.directory / "traces.otf2")) as reader:
        for _, event in reader.events:
            if isinstance(event, otf2.events.Metric) and len(event.values) > 2:
                values = dict(zip((member.name for member in event.metric.members), event.values))
                if "FAULTS" not in values:
                    access = values["ACCESS"]
                    size = 1 << (access >> 8 & 0xff) >> 1
                    found[access & (LOAD | STORE | THEN_STORE), size, access >> 32] += 1
    return found


def check_loads_and_stores(traced, sampler, levels):
    assert not warnings(traced)
    assert traced.run.items() >= {"sampler": sampler, "unit": "accesses", "samples": 5 * EACH,
                                  "addressed": 5 * EACH, "node_known": 5 * EACH, "lost": 0}.items()
    rows = traced.rows("object")
    assert {row["name"]: (row["samples"], row["weight"] // EACH) for row in rows} == {
        "cached": (EACH, 1000), "joined": (EACH, 1000), "local": (EACH, 2000), "remote": (EACH, 4000),
        "written": (EACH, 2000)}
    assert {row["first_touch"] for row in rows} == {line_of(PROGRAM, "first touch")}
    assert samples_by(traced, "level") == dict.fromkeys(["L1", "local DRAM", "remote DRAM", *levels], EACH)
    assert samples_by(traced, "function") == {"load_word": 3 * EACH, "triple_int": EACH, "store_word": EACH}
    assert accesses(traced) == {(LOAD | THEN_STORE, 4, 70): EACH, (LOAD, 8, 90): EACH, (LOAD, 8, 250): EACH,
                                (LOAD, 8, 420): EACH, (STORE, 8, 0): EACH}


@pytest.mark.parametrize("machine, events", [
    (pmus.skylake_sp(), [(CORE, LOADS), (CORE, STORES)]),
    (pmus.skylake_sp(linux=418), [(CORE, LOADS), (CORE, STORES)]),
    (pmus.sapphire_rapids(), [(CORE, AUX), (CORE, LOADS), (CORE, STORES)]),
    (pmus.alder_lake(), [(CORE, AUX), (CORE, LOADS), (CORE, STORES), (ATOM, LOADS), (ATOM, STORES)]),
], ids=["Skylake-SP", "Skylake-SP on 4.18", "Sapphire Rapids", "Alder Lake"])
def test_pebs_samples_loads_and_stores(machine, events):
    check_loads_and_stores(on(machine), "pebs", ["L3", "fill buffer"])
    opened = machine.opened(AUX, LOADS, STORES)
    assert [(event.type, event.role) for event in opened] == 2 * events
    assert {event.frequency for event in opened if event.role != AUX} == {500}


def test_the_real_kernel_takes_the_group_and_fills_the_shared_ring():
    """The events are software ones that have addresses, so that everything but the hardware is real."""
    software, dummy, faults, minor_faults = 1, 9, 2, 5
    machine = pmus.no_pmu().core("cpu", software, faults, minor_faults, aux=True)
    machine.pmus["cpu"]["events/mem-loads-aux"] = f"event={dummy}"
    traced = on(machine, "--stacks", "--rate", 100000)
    assert traced.run["sampler"] == "pebs"
    assert {kind & (LOAD | STORE) for kind, _, _ in accesses(traced)} == {LOAD, STORE}
    assert {"cached", "local", "remote", "joined", "written"} & set(samples_by(traced, "object"))
    assert line_of(PROGRAM, "first touch") in " ".join(samples_by(traced, "line"))


def test_cores_that_are_offline_get_no_events():
    machine = pmus.alder_lake(efficiency_cores="")
    assert on(machine).run["sampler"] == "pebs"
    assert {event.type for event in machine.opened(LOADS, STORES)} == {CORE}


def test_knights_landing_samples_misses_without_latency():
    traced = on(pmus.knights_landing())
    assert traced.run["sampler_reason"] == "loads that miss L2"
    assert samples_by(traced, "object") == {"remote": EACH, "local": EACH}
    assert samples_by(traced, "level") == {"beyond L2": 2 * EACH}
    assert accesses(traced) == {(LOAD, 8, 0): 2 * EACH}


def test_the_latency_threshold_and_the_rate_reach_the_kernel():
    machine = pmus.skylake_sp(max_rate=2000)
    traced = on(machine, "--min-latency", 300, "--rate", 50000)
    assert set(samples_by(traced, "object")) == {"remote", "written"}
    assert "over 300 cycles" in traced.run["sampler_reason"]
    assert {(event.config1, event.frequency) for event in machine.opened(LOADS)} == {(300, 2000)}


@pytest.mark.parametrize("machine, role, first", [(pmus.sapphire_rapids(later_max_rate=250), LOADS, 500),
                                                  (pmus.zen4(linux=614, later_max_rate=250), IBS, 3000)],
                         ids=["pebs", "ibs"])
def test_threads_are_sampled_after_the_kernel_has_lowered_its_limit(machine, role, first):
    traced = on(machine)
    assert not warnings(traced)
    assert traced.run["samples"] == 5 * EACH
    assert [event.frequency for event in machine.opened(role)] == [first, 250]


@pytest.mark.parametrize("machine, per_cpu, cache", [
    (pmus.zen4(linux=614), False, "L3"),
    (pmus.zen4(linux=612, paranoid=1), False, "L3"),
    (pmus.zen3(linux=601, paranoid=0), True, "L3"),
    (pmus.zen3(linux=418, paranoid=0), True, "local cache"),
], ids=["filtered", "per thread", "per CPU", "raw registers"])
def test_ibs_on_each_generation_of_kernels(machine, per_cpu, cache):
    """The joined load's registers name a wrong source, as they do by an erratum of Zen 3."""
    traced = on(machine)
    check_loads_and_stores(traced, "ibs", [cache, "fill buffer"])
    assert ("per CPU" in (traced.run["sampler_reason"] or "")) == per_cpu
    assert {event.tid == -1 for event in machine.opened(IBS)} == {per_cpu}


@pytest.mark.parametrize("machine, modified", [
    (pmus.Machine(0x17, 0x31, linux=514, paranoid=0).ibs(), True),
    (pmus.zen3(linux=514, paranoid=0), False),
    (pmus.zen3(linux=514, paranoid=0, model=0x30), False),
], ids=["Rome", "Milan", "Trento"])
def test_zen_3_does_not_tell_of_modified_lines(machine, modified):
    """A clear bit means a modified line on Zen 2. On Zen 3 it means nothing."""
    (cached,) = [row for row in on(machine).rows("object") if row["name"] == "cached"]
    assert bool(cached["modified_share"]) == modified


def test_events_per_cpu_follow_the_threads():
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("only one CPU is allowed here")
    machine = pmus.zen3(linux=515, paranoid=0)
    traced = on(machine, argument="move")
    assert {row["cpu"]: row["samples"] for row in traced.rows("cpu")} == {cpus[0]: 250, cpus[-1]: 250}
    assert [event.cpu for event in machine.opened(IBS)] == [*cpus, cpus[-1]]


@pytest.mark.parametrize("machine", [pmus.sapphire_rapids(paranoid=1), pmus.zen3(linux=515, paranoid=0)],
                         ids=["pebs", "ibs per CPU"])
def test_stacks_and_kernel_samples(machine):
    traced = on(machine, "--stacks", "--kernel")
    assert traced.run["samples"] == traced.run["addressed"] == 6 * EACH
    assert traced.run["node_known"] == 5 * EACH
    (kernel,) = [row for row in traced.rows("object") if "kernel" in row["name"]]
    assert kernel["samples"] == EACH
    (stores,) = [row for row in traced.rows("callers") if row["name"].startswith("store_word")][:1]
    assert [frame["function"] for frame in stores["call_stack"]][:3] == ["store_word", "sweep", "work"]


@pytest.mark.parametrize("machine", [pmus.skylake_sp(), pmus.zen4(linux=614)], ids=["pebs", "ibs"])
def test_kernel_samples_are_left_out_where_forbidden(machine):
    assert on(machine, "--kernel").run["samples"] == 5 * EACH


@pytest.mark.parametrize("machine, unannounced", [(pmus.alder_lake(), 3), (pmus.zen4(linux=614), 3),
                                                  (pmus.zen3(linux=515, paranoid=0), 0)],
                         ids=["pebs", "ibs", "ibs per CPU"])
def test_losses_are_counted_by_cause(machine, unannounced):
    causes = on(machine, argument="lose").run["lost_by_cause"]
    assert (causes["ring_full"], causes["in_kernel"], causes["throttled"]) == (2 * (5 + unannounced), 4, 8)


def test_a_thread_that_sleeps_while_throttled_loses_one_tick_at_most():
    threads, samples_in_10_ms = 2, 5
    causes = on(pmus.skylake_sp(), argument="doze").run["lost_by_cause"]
    assert causes["throttled"] == threads * samples_in_10_ms


@pytest.mark.parametrize("machine, reason", [
    (pmus.no_pmu(), "no PEBS or IBS here"),
    (pmus.skylake_sp(max_precise=0), "pebs: the PMU cannot sample precisely; a virtual machine"),
    (pmus.zen4(), "ibs: before Linux 6.14 it needs CAP_PERFMON or `sysctl kernel.perf_event_paranoid=1`"),
    (pmus.zen3(linux=601, paranoid=1), "ibs: this kernel has it only for whole CPUs"),
], ids=["no PMU", "guest", "paranoid 2", "paranoid 1"])
def test_auto_moves_on_quietly_and_records_why(machine, reason):
    traced = on(machine)
    assert not warnings(traced)
    assert (traced.run["sampler"], traced.run["unit"]) == ("timer", "nanoseconds")
    assert traced.run["sampler_reason"].startswith(reason)


def test_loads_are_refused_without_their_leader():
    machine = pmus.sapphire_rapids()
    del machine.pmus["cpu"]["events/mem-loads-aux"]
    assert on(machine).run["sampler_reason"].startswith("pebs: the kernel wants an auxiliary event")


def test_a_named_sampler_that_is_missing_warns():
    traced = on(pmus.zen4(linux=614), "--sampler", "pebs")
    (warning,) = warnings(traced)
    assert "using the ibs sampler instead (pebs: this machine offers no PEBS" in warning
    assert traced.run["samples"] == 5 * EACH


@pytest.mark.parametrize("machine, sampler", [(pmus.sapphire_rapids(silent=1), "timer"),
                                              (pmus.zen3(linux=418, paranoid=0, silent=2), "signal")],
                         ids=["PMU", "PMU and timer"])
def test_a_silent_sampler_is_replaced(machine, sampler):
    traced = on(machine, argument="spin")
    assert not warnings(traced)
    assert (traced.run["sampler"], traced.run["unit"]) == (sampler, "nanoseconds")
    assert "it opened, but gave no sample" in traced.run["sampler_reason"]
    assert traced.rows("object")[0]["name"] == "local"


def test_a_sampler_that_has_delivered_stays():
    traced = on(pmus.skylake_sp(), argument="spin")
    assert traced.run.items() >= {"sampler": "pebs", "samples": 5 * EACH}.items()


def test_idling_is_no_silence():
    assert on(pmus.skylake_sp(silent=1), argument="sleep").run["sampler"] == "pebs"


def test_a_thread_that_cannot_follow_gets_no_samples_of_another_unit():
    traced = on(pmus.skylake_sp(main_thread_only=True))
    assert (traced.run["samples"], traced.run["unsampled_threads"]) == (5 * EACH // 2, 1)
    assert "some threads are not sampled (pebs: no file descriptor" in traced.result.stderr


def test_doctor_tries_the_hardware():
    need_perf()
    output = run(NUMATRACE, "doctor", env=pmus.zen4(paranoid=0, silent=1).install()).stdout
    text = " ".join(output.split())
    assert "pebs unavailable: this machine offers no PEBS" in text
    assert "ibs unavailable: it " in text
    assert "ok bandwidth counted at 4 memory controllers" in text


def test_on_a_real_pmu():
    if not has_memory_pmu():
        pytest.skip("this machine has neither PEBS nor IBS")
    traced = trace(NUMATRACE, "exercise", options=["--sampler", "auto"])
    reason = traced.run["sampler_reason"] or ""
    if any(word in reason for word in ("paranoid", "seccomp", "virtual machine")):
        pytest.skip(f"the PMU may not be used here: {reason}")
    assert traced.run["sampler"] in ("pebs", "ibs"), reason
    assert traced.rows("object")[0]["name"] == "next"
    assert set(samples_by(traced, "level")) - {"unknown", "L1"}
    assert any(latency > 20 for _, _, latency in accesses(traced))

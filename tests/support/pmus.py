"""Machines for programs/hardware/stand_in.c: their sysfs, and the events that they accept.

The accepted configurations are written out as numbers, so that they check the encoding from sysfs.
"""

from collections import namedtuple
from dataclasses import dataclass, field
from pathlib import Path

from support.harness import build

AUX, LOADS, STORES, MISSES, IBS, COUNTER = range(6)
CORE, ATOM, IBS_OP, FIRST_UNCORE = 4, 10, 11, 20
READ_COUNTS, WRITE_COUNTS = 50_000_000, 20_000_000  # Per second and counter.
EVENT_FORMAT = {"format/event": "config:0-7", "format/umask": "config:8-15"}
FLAGS = "-D_GNU_SOURCE", "-pthread", "-fcf-protection=none"

Opened = namedtuple("Opened", "pid type role tid cpu config1 frequency")


@dataclass
class Machine:
    family: int
    model: int
    linux: int = 612
    paranoid: int = 2
    max_precise: int = 3
    max_rate: int = 100000
    later_max_rate: int = 0  # If set, the limit from the second thread on.
    silent: int = 0  # 1: the PMU opens and delivers nothing. 2: so does the timer.
    main_thread_only: bool = False
    pmus: dict = field(default_factory=dict)
    rules: list = field(default_factory=list)

    def add(self, name, number, files, events, percent_running=100):
        """The events are (role, config, counts per second)."""
        self.pmus[name] = {"type": number, **files}
        self.rules += [(number, *event, percent_running) for event in events]
        return self

    def core(self, name, number, loads, stores, aux=False, cpus=None):
        def terms(config):
            return f"event={config & 0xff:#04x},umask={config >> 8:#x}"

        files = {**EVENT_FORMAT, "format/ldlat": "config1:0-15",
                 "events/mem-loads": terms(loads) + ",ldlat=3", "events/mem-stores": terms(stores)}
        events = [(LOADS, loads, 0), (STORES, stores, 0)]
        if aux:
            files["events/mem-loads-aux"] = "event=0x03,umask=0x82"
            events.append((AUX, 0x8203, 0))
        return self.add(name, number, files if cpus is None else {**files, "cpus": cpus}, events)

    def ibs(self):
        newer = {"format/swfilt": "config2:0"} if self.linux >= 614 else {}
        return self.add("ibs_op", IBS_OP, {"format/cnt_ctl": "config:19", **newer}, [(IBS, 1 << 19, 0)])

    def uncore(self, name, reads, writes, files, cpumask="0,1", **options):
        events = [(COUNTER, config, counts)
                  for configs, counts in ((reads, READ_COUNTS), (writes, WRITE_COUNTS)) for config in configs]
        return self.add(name, FIRST_UNCORE + len(self.pmus), {**EVENT_FORMAT, "cpumask": cpumask, **files},
                        events, **options)

    def install(self, directory="machine"):
        """Gives the variables under which a program finds itself on this machine. CPU n is on socket n."""
        self.root = Path(directory).resolve()
        header = (self.linux, self.paranoid, self.max_precise, self.max_rate, self.silent,
                  (self.family, self.model) == (0x19, 0x11), "cpu_atom" in self.pmus, self.main_thread_only,
                  self.later_max_rate)
        files = {
            "rules": "\n".join(" ".join(str(int(number)) for number in row) for row in (header, *self.rules)),
            "proc/sys/kernel/perf_event_paranoid": self.paranoid,
            "proc/sys/kernel/perf_event_max_sample_rate": self.max_rate,
            "sys/devices/system/cpu/modalias":
                f"cpu:type:x86,ven0000fam{self.family:04X}mod{self.model:04X}:feature:,0000",
            **{f"sys/devices/system/cpu/cpu{cpu}/topology/physical_package_id": cpu for cpu in (0, 1)},
            **{f"sys/bus/event_source/devices/{pmu}/{name}": text
               for pmu, own in self.pmus.items() for name, text in own.items()},
        }
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(f"{text}\n")
        library = build("hardware/stand_in.c", "-shared", "-fPIC", "-U_FORTIFY_SOURCE", *FLAGS)
        return {"STAND_IN": self.root, "LD_PRELOAD": library, "NUMATRACE_SAMPLER": "auto"}

    def opened(self, *roles):
        log = self.root / "opened"
        lines = log.read_text().splitlines() if log.exists() else []
        events = [Opened(*map(int, line.split())) for line in lines]
        return [event for event in events if event.role in roles]


def accesses():
    """The program that the stand-in samples."""
    return build("hardware/accesses.c", *FLAGS)


def no_pmu(**options):
    return Machine(6, 85, **options)


def skylake_sp(**options):
    machine = Machine(6, 85, **options).core("cpu", CORE, 0x01cd, 0x82d0)
    names = {"events/cas_count_read": "event=0x04,umask=0x03",
             "events/cas_count_write": "event=0x04,umask=0x0c"}
    for number in range(3):
        machine.uncore(f"uncore_imc_{number}", [0x0304], [0x0c04], names)
    return machine


def sapphire_rapids(**options):
    """With HBM, a gap in the controllers' numbers, and free-running counters that must not be added."""
    machine = Machine(6, 143, **options).core("cpu", CORE, 0x01cd, 0x02cd, aux=True)
    names = {"events/cas_count_read": "event=0x05,umask=0xcf",
             "events/cas_count_write": "event=0x05,umask=0xf0"}
    for number in 10, 2:
        machine.uncore(f"uncore_imc_{number}", [0xcf05], [0xf005], names)
    free = {"events/data_read": "event=0xff,umask=0x20", "events/data_write": "event=0xff,umask=0x30"}
    machine.uncore("uncore_imc_free_running_0", [0x20ff], [0x30ff], free)
    return machine.uncore("uncore_hbm_0", [0xcf05], [0xf005], {})


def granite_rapids(**options):
    names = {f"events/cas_count_{direction}_sch{half}": f"event={5 + half:#04x},umask={mask}"
             for direction, mask in (("read", "0xcf"), ("write", "0xf0")) for half in (0, 1)}
    machine = Machine(6, 173, **options).core("cpu", CORE, 0x01cd, 0x02cd)
    return machine.uncore("uncore_imc_0", [0xcf05, 0xcf06], [0xf005, 0xf006], names)


def alder_lake(efficiency_cores="1", **options):
    machine = Machine(6, 151, **options).core("cpu_core", CORE, 0x01cd, 0x02cd, aux=True, cpus="0")
    machine.core("cpu_atom", ATOM, 0x05d0, 0x06d0, cpus=efficiency_cores)
    free = {"events/data_read": "event=0xff,umask=0x20", "events/data_write": "event=0xff,umask=0x30"}
    machine.uncore("uncore_imc_0", [], [], {}, cpumask="0")
    return machine.uncore("uncore_imc_free_running_0", [0x20ff], [0x30ff], free, cpumask="0")


def knights_landing(**options):
    machine = Machine(6, 87, max_precise=2, **options)
    machine.add("cpu", CORE, {**EVENT_FORMAT, "caps/pmu_name": "knights-landing"}, [(MISSES, 0x0404, 0)])
    machine.uncore("uncore_imc_0", [0x0103], [0x0203], {}, cpumask="0")
    machine.uncore("uncore_imc_uclk_0", [], [], {}, cpumask="0")
    return machine.uncore("uncore_edc_eclk_0", [0x0101], [0x0102], {}, cpumask="0")


def _fabric(machine, percent_running):
    channels = [0x3807, 0x3847, 0x3887, 0x38c7, 0x100003807, 0x100003847, 0x100003887, 0x1000038c7]
    return machine.uncore("amd_df", channels, [], {"format/event": "config:0-7,32-35,59-60"},
                          percent_running=percent_running)


def zen3(percent_running=50, model=0x01, **options):
    return _fabric(Machine(0x19, model, **options).add("cpu", CORE, EVENT_FORMAT, []).ibs(), percent_running)


def zen4(**options):
    machine = _fabric(Machine(0x19, 0x11, **options).add("cpu", CORE, EVENT_FORMAT, []).ibs(), 50)
    for number in range(4 if machine.linux >= 607 else 0):
        machine.uncore(f"amd_umc_{number}", [0x10a], [0x20a], {"format/rdwrmask": "config:8-9"},
                       cpumask=number // 2)
    return machine

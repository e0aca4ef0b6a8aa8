"""Exports a run for Perfetto, and reads the file by the rules of Perfetto's JSON importer.

It sorts the events by time, stably. Slices nest on each thread. Each end of a flow binds to the innermost
open slice, and a flow must start before it ends. A thread's id is unique among all processes, and is not 0.
"""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal

from support.harness import NUMATRACE, run


@dataclass
class Slice:
    process: str
    thread: str
    name: str
    category: str
    start: int  # Nanoseconds since the start of the run.
    end: int = 0
    args: dict = field(default_factory=dict)


@dataclass
class Timeline:
    about: dict
    stderr: str
    slices: list = field(default_factory=list)
    flows: list = field(default_factory=list)  # The sending slice, the receiving one, and the arguments.
    counters: dict = field(default_factory=lambda: defaultdict(list))  # (time, value) by process and name.
    marks: list = field(default_factory=list)  # (process, name, time)


def _names(events, kind, key):
    pairs = [(event[key], event["args"]["name"]) for event in events if event["name"] == kind]
    assert len(dict(pairs)) == len(pairs) and all(number > 0 for number, _ in pairs)
    return dict(pairs)


def exported(directory="out", **options):
    result = run(NUMATRACE, "export", directory, "--to", "perfetto", **options)
    assert result.stdout.isascii()
    document = json.loads(result.stdout, parse_float=Decimal)
    timeline = Timeline(document["otherData"], result.stderr)
    metadata = [event for event in document["traceEvents"] if event["ph"] == "M"]
    processes, threads = _names(metadata, "process_name", "pid"), _names(metadata, "thread_name", "tid")
    stacks, started = defaultdict(list), {}
    for event in sorted(document["traceEvents"], key=lambda event: event["ts"]):
        process, stack, time = processes[event["pid"]], stacks[event["tid"]], int(event["ts"] * 1000)
        if event["ph"] == "B":
            stack.append(Slice(process, threads[event["tid"]], event["name"], event["cat"], time,
                               args=event.get("args", {})))
            timeline.slices.append(stack[-1])
        elif event["ph"] == "E":
            closed = stack.pop()
            assert (closed.name, closed.category) == (event["name"], event["cat"])
            closed.end = time
            closed.args.update(event.get("args", {}))
        elif event["ph"] == "s":
            assert event["id"] not in started
            started[event["id"]] = stack[-1], event["args"]
        elif event["ph"] == "f":
            sender, args = started.pop(event["id"])
            assert event["bp"] == "e"
            timeline.flows.append((sender, stack[-1], args))
        elif event["ph"] == "C":
            ((unit, value),) = event["args"].items()
            timeline.counters[process, f"{event['name']} {unit}"].append((time, float(value)))
        elif event["ph"] == "i":
            timeline.marks.append((process, event["name"], time))
        else:
            assert event["ph"] == "M"
    assert not started and not any(stacks.values())
    return timeline

"""Checks an archive with OTF2's own readers, and sums up what it holds.

A location is named by the pair (rank, thread). Times are nanoseconds on the archive's clock.
"""

from collections import Counter, defaultdict, namedtuple
from dataclasses import dataclass, field
from pathlib import Path

import otf2

from support import harness

Interval = namedtuple("Interval", "location name start end depth")
Message = namedtuple("Message", "sender receiver communicator tag size sent received")  # Ranks of the world.
Collective = namedtuple("Collective", "location operation communicator root sent received")
Access = namedtuple("Access", "location kind target size")  # One-sided: "put", "get" or "accumulate".
_Visit = namedtuple("_Visit", "time region")
NO_ROOT = 2**32 - 1
ALSO_TOUCH = 1 << 48


def _list():
    return field(default_factory=list)


def _counter():
    return field(default_factory=Counter)


@dataclass
class Contents:
    locations: list = _list()  # Without the empty ones that stand in for untraced processes.
    processes: dict = field(default_factory=dict)  # Names by rank, such as "rank 2 (not traced)".
    hosts: dict = field(default_factory=dict)  # The traced ranks of each host name.
    numa_nodes: dict = field(default_factory=dict)  # The nodes' numbers, by host name.
    properties: dict = field(default_factory=dict)
    enters: Counter = _counter()  # By region name.
    enters_at: dict = field(default_factory=lambda: defaultdict(Counter))  # By location, then region name.
    intervals: list = _list()
    messages: list = _list()  # Those with both ends.
    unmatched: int = 0  # Sends and receives without their other end.
    collectives: list = _list()  # One per member; the operation reads like "ALLREDUCE".
    accesses: list = _list()
    teams: Counter = _counter()  # How often each tuple of locations ran as a team.
    curves: dict = field(default_factory=lambda: defaultdict(list))  # (time, per cent remote) by location.
    bandwidth: dict = field(default_factory=lambda: defaultdict(list))  # (time, B/s) by location and metric.
    samples: Counter = _counter()  # By location.
    touches: Counter = _counter()
    events: Counter = _counter()  # By type, such as "MpiIsend".
    stacks: Counter = _counter()  # Of the samples with calling contexts: (name, line) pairs, outermost first.

    @property
    def complete(self):
        return self.properties["NUMATRACE::COMPLETE"] == "true"

    @property
    def calling_contexts(self):
        return self.properties["NUMATRACE::CALLING_CONTEXTS"] == "true"

    @property
    def communication_complete(self):
        return self.properties["OTF2::MPI_COMMUNICATION_COMPLETE"] == "true"

    @property
    def ranks(self):
        return sorted({rank for rank, _ in self.locations})


def _name(location):
    return location._ref & 0xFFFFFFFF, location._ref >> 32


def _path(context):
    return [*_path(context.parent), context] if context else []


class _Timeline:
    """Follows one location. Its methods are named after the events that they take."""

    def __init__(self, location, contents, ends):
        self.definition = location
        self.name = _name(location)
        self.contents = contents
        self.ends = ends
        self.open = []
        self.time = 0
        self.count = 0
        self.entered = []  # Calling contexts, as is the path of the last event that had one.
        self.path = []

    def _close(self, kind, what):
        assert self.open and self.open[-1][:2] == (kind, what), f"{self.name}: a {kind} ends out of turn"
        return self.open.pop()[2]

    def Enter(self, event):
        self.open.append(("region", event.region, event.time))
        self.contents.enters[event.region.name] += 1
        self.contents.enters_at[self.name][event.region.name] += 1

    def Leave(self, event):
        start = self._close("region", event.region)
        depth = sum(kind == "region" for kind, _, _ in self.open)
        self.contents.intervals.append(Interval(self.name, event.region.name, start, event.time, depth))

    def _move_to(self, context, distance):
        """OTF2's rules: the distance is 1 more than the new nodes, and entered regions stay."""
        path = _path(context)
        kept = len(path) - (distance - 1)
        assert 0 <= kept and path[:kept] == self.path[:kept], f"{self.name}: new nodes pass for old ones"
        assert path[:len(self.entered)] == self.entered and kept >= len(self.entered)
        self.path = path

    def CallingContextEnter(self, event):
        assert event.unwind_distance >= 2
        self._move_to(event.calling_context, event.unwind_distance)
        self.entered = self.path
        self.Enter(_Visit(event.time, event.calling_context.region))

    def CallingContextLeave(self, event):
        assert _path(event.calling_context) == self.entered
        self.path = self.entered = self.entered[:-1]
        self.Leave(_Visit(event.time, event.calling_context.region))

    def CallingContextSample(self, event):
        previous = self.path
        self._move_to(event.calling_context, event.unwind_distance)
        assert event.unwind_distance == 1 + sum(node not in previous for node in self.path)
        assert event.interrupt_generator.period > 0 and len(self.path) > len(self.entered)
        self.contents.stacks[tuple(
            (node.region.name, node.source_code_location and node.source_code_location.line_number)
            for node in self.path)] += 1

    def ThreadFork(self, event):
        self.open.append(("fork", None, event.time))

    def ThreadJoin(self, event):
        self._close("fork", None)

    def ThreadTeamBegin(self, event):
        members = event.thread_team.group.members
        assert self.definition in members, f"{self.name} is not in its team"
        self.open.append(("team", event.thread_team, event.time))
        if self.definition is members[0]:
            self.contents.teams[tuple(map(_name, members))] += 1

    def ThreadTeamEnd(self, event):
        self._close("team", event.thread_team)

    def _world_rank(self, communicator, peer):
        group = communicator.group
        return self.name[0] if group.group_type == otf2.GroupType.COMM_SELF else _name(group.members[peer])[0]

    def MpiSend(self, event):
        channel = self.name[0], self._world_rank(event.communicator, event.receiver), event.communicator
        self.ends[(*channel, event.msg_tag)][0].append((event.time, event.msg_length))

    def MpiRecv(self, event):
        channel = self._world_rank(event.communicator, event.sender), self.name[0], event.communicator
        self.ends[(*channel, event.msg_tag)][1].append(event.time)

    def MpiCollectiveEnd(self, event):
        operation = str(event.collective_op).rpartition(".")[2]
        root = None if event.root == NO_ROOT else event.root
        self.contents.collectives.append(Collective(self.name, operation, event.communicator.name, root,
                                                    event.size_sent, event.size_received))

    MpiIsend = MpiSend
    MpiIrecv = MpiRecv
    NonBlockingCollectiveComplete = MpiCollectiveEnd

    def _access(self, event, kind, size):
        target = self._world_rank(event.win.comm, event.remote)
        self.contents.accesses.append(Access(self.name, kind, target, size))

    def RmaPut(self, event):
        self._access(event, "put", event.bytes)

    def RmaGet(self, event):
        self._access(event, "get", event.bytes)

    def RmaAtomic(self, event):
        self._access(event, "accumulate", event.bytes_sent)

    def Metric(self, event):
        members = event.metric.members
        if members[0].name == "remote share":
            assert 0 <= event.values[0] <= 100
            self.contents.curves[self.name].append((event.time, event.values[0]))
        elif members[0].unit == "B/s":
            for member, value in zip(members, event.values, strict=True):
                self.contents.bandwidth[self.name, member.name].append((event.time, value))
        elif members[1].name == "FAULTS":
            self.contents.touches[self.name] += 1
        else:
            self.contents.samples[self.name] += 1
            if event.values[-1] & ALSO_TOUCH:
                self.contents.touches[self.name] += 1


def _read_definitions(definitions, contents):
    for node in definitions.system_tree_nodes:
        if node.class_name == "node":
            contents.hosts[node.name], contents.numa_nodes[node.name] = [], []
        elif node.class_name == "NUMA node":
            contents.numa_nodes[node.parent.name].append(int(node.name.split()[-1]))
    for group in definitions.location_groups:
        contents.processes[group._ref] = group.name
        if group.system_tree_parent.class_name == "node":
            contents.hosts[group.system_tree_parent.name].append(group._ref)
    for location in definitions.locations:
        assert _name(location)[0] == location.group._ref
        if location.group.system_tree_parent.class_name == "node":
            contents.locations.append(_name(location))
    contents.locations.sort()


def _read_events(reader, contents):
    ends = defaultdict(lambda: ([], []))
    timelines = {location._ref: _Timeline(location, contents, ends)
                 for location in reader.definitions.locations}
    clock = reader.definitions.clock_properties
    first, last = clock.global_offset, clock.global_offset + clock.trace_length
    for location, event in reader.events:
        timeline = timelines[location._ref]
        assert max(first, timeline.time) <= event.time <= last, f"{timeline.name}: {event} is out of order"
        timeline.time = event.time
        timeline.count += 1
        kind = type(event).__name__
        contents.events[kind] += 1
        if hasattr(timeline, kind):
            getattr(timeline, kind)(event)
    for timeline in timelines.values():
        assert not timeline.open, f"{timeline.name} ends within a {timeline.open[-1][0]}"
        assert timeline.count == timeline.definition.number_of_events, f"{timeline.name}: wrong event count"
    return ends


def _match_messages(ends, contents):
    """Receives may complete in another order than they match; but the nth never precedes the nth send."""
    for (sender, receiver, communicator, tag), (sends, receives) in ends.items():
        contents.unmatched += abs(len(sends) - len(receives))
        contents.messages += [Message(sender, receiver, communicator.name, tag, size, sent, received)
                              for (sent, size), received in zip(sends, receives)]
    contents.messages.sort(key=lambda message: message.sent)
    if contents.communication_complete:
        assert contents.unmatched == 0, "the archive claims complete communication, but lacks message ends"
        early = [message for message in contents.messages if message.received < message.sent]
        assert not early, f"{len(early)} messages arrive before they are sent, such as {early[0]}"


def _read_properties(anchor):
    lines = harness.run(harness.need("otf2-print"), "-I", anchor, timeout=60).stdout.splitlines()
    names, values = ([line.split(None, 2)[2] for line in lines if line.startswith(f"Property {column}")]
                     for column in ("name", "value"))
    return dict(zip(names, values))


def check(directory):
    """Fails unless the archive in the directory is valid, and gives its Contents."""
    anchor = Path(directory) / "traces.otf2"
    assert anchor.exists(), f"there is no archive in {directory}"
    printed = harness.run(harness.need("otf2-print"), "-Werror", "--silent", anchor, timeout=60)
    assert not printed.stderr, printed.stderr
    contents = Contents(properties=_read_properties(anchor))
    with otf2.reader.open(str(anchor), batch_events=1000) as reader:
        _read_definitions(reader.definitions, contents)
        _match_messages(_read_events(reader, contents), contents)
    if contents.calling_contexts:
        assert not contents.events["Enter"] and not contents.events["Leave"]
        assert contents.stacks.total() == contents.samples.total()
    else:
        assert not any(kind.startswith("CallingContext") for kind in contents.events)
    return contents

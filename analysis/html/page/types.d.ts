// What ../facts.c and ../sums.c put into the page. docs/json.md explains the keys shared with reports.

/** A position in `files`, and a line number. */
type SourceLine = [number, number];

interface Row {
    name: string | null;
    samples: number;
    weight: number;
    addressed_weight: number;
    share: number;
    locality: {local: number; near: number; remote: number; unknown: number};
    other_socket: number;
    store_share: number;
    moved_samples: number;
    latency: {samples: number; mean: number | null; p99: number | null};
}

interface ObjectRow extends Row {
    object_id: number;
    kind: string;
    bytes: number;
    bytes_all_ranks: number;
    bytes_estimated: boolean;
    site: string | null;
    site_function: string | null;
    first_touch: string | null;
    allocator: string | null;
    allocations: number;
    lifetime_seconds: number | null;
    allocation_stack: {function: string | null; place: string | null}[];
    placement: {origin: string; function: string | null; page_size: number | null; estimated: boolean};
    site_source: SourceLine | null;
    touch_source: SourceLine | null;
    /** The part of its samples that are among the points. */
    plotted_share: number;
    smallest_block: number;
    largest_block: number;
}

interface RegionRow extends Row {
    family: 'work' | 'mpi' | 'wait' | 'outside';
    visits?: number;
    seconds?: number;
}

interface Prediction {
    machine: string;
    assumptions: string[];
}

interface Run {
    program: string | null;
    command: string | null;
    mpi_library: string | null;
    ranks: number;
    threads: number;
    hosts: number;
    seconds: number;
    sampler: string;
    unit: 'nanoseconds' | 'accesses' | 'events' | 'mixed';
    samples: number;
    addressed: number;
    address_inferred: number;
    node_known: number;
    node_inferred: number;
    object_known: number;
    object_inferred: number;
    lost: number;
    imported: boolean;
    prediction: Prediction | null;
    bandwidth: {
        host: string | null;
        socket: number;
        memory: string | null;
        total: number | null;
        peak: number | null;
    }[];
}

interface Finding {
    kind: string;
    where: string | null;
    predicted: boolean;
    gain_bound: number;
    problem: string;
    evidence: string;
    fix: string;
    gain_model: string;
    /** The first few. */
    objects: {name: string; site: string | null; via: string | null; bytes: number | null; share: number}[];
    /** Of all. */
    object_ids: number[];
    source: SourceLine | null;
}

interface Advice {
    findings: Finding[];
    verdict: string | null;
    conclusive: boolean;
    in_doubt: boolean;
    memory_share: number;
    waiting: {mpi_share: number; openmp_share: number; rank_imbalance: number; thread_imbalance: number};
    limits: string[];
    prediction: Prediction | null;
}

interface MachineNode {
    number: number;
    has_cpus: boolean;
    has_memory: boolean;
    cpus: number;
    memory: string | null;
    bytes: number;
    /** -1 if it belongs to none. */
    package: number;
}

interface Host {
    id: number;
    name: string | null;
    nodes: MachineNode[];
}

interface Thread {
    host: number;
    rank: number;
    thread: number;
    affinity: string | null;
    bound_node: number;
}

/** One thread; or, if `thread` is null, all of some ranks. */
interface Lane {
    first_rank: number;
    last_rank: number;
    thread: number | null;
    threads: number;
}

interface SourceFile {
    path: string;
    state: 'read' | 'newer' | 'shorter' | 'missing' | 'unreadable' | 'omitted' | 'no-room';
    /** Lines by their numbers. An empty one is null. */
    text: [number, string | null][];
}

/** Of `size` keys in full detail, `kept` are told apart. See ../cube.h. */
interface Axis {
    name: string;
    size: number;
    kept: number;
}

interface Cube {
    count: number;
    axes: Axis[];
    sums: string[];
    /** A number for each cell, by the name of an axis or sum. */
    columns: Record<string, Float64Array>;
    /** Those of Facts. */
    nestings: number[][];
}

/**
 * `object`, `region`, `line`, `rank`, `lane` and `level` are positions in the lists of Facts, and one past
 * the end stands for the others. `time` divides the run, and `offset`, `first` and `last` divide a block.
 * `region` is the innermost, and beside it stands a `nesting` for those around it.
 */
interface Cubes {
    /** By object, region and locality, never coarser. `cycles` is latency times the `timed` weight. */
    totals: Cube;
    /** As `totals`, by object, region and level. */
    levels: Cube;
    /** By object, region, cpu_node, node and locality. */
    flows: Cube;
    /** As `flows`, by position in `threads` too. */
    threads: Cube;
    /** By object, region, line and locality. */
    lines: Cube;
    /** Nanoseconds by lane, region and time. */
    activity: Cube;
    /** By lane, region, locality and time. */
    remote: Cube;
    /** Single samples: object, rank, thread number, lane, time, offset, region and locality. */
    points: Cube;
    /** The bytes of sampled pages by object, rank and node, from the part `first` to `last`. */
    pages: Cube;
    /** As `pages`, for first touches by thread number. */
    touchers: Cube;
}

interface Facts {
    version: string;
    run: Run;
    /** Seconds since 1970. */
    started: number;
    from_digests: boolean;
    total: Row;
    remarks: {label: string; warns: boolean; text: string}[];
    advice: Advice;
    objects: ObjectRow[];
    regions: RegionRow[];
    /** Sets of regions that lie around another. See ../nesting.h. */
    nestings: number[][];
    lines: {name: string; function: string | null; module: string | null; source: SourceLine | null}[];
    /** How many there are, listed or not. */
    all: {objects: number; regions: number; lines: number};
    files: SourceFile[];
    hosts: Host[];
    threads: Thread[];
    ranks: number[];
    lanes: Lane[];
    levels: {name: string; distance: number}[];
    cubes: Cubes;
}

/** Positions in `objects` and `regions`. */
interface Choice {
    object: number | null;
    region: number | null;
}

/** What each part of the page is drawn from. */
interface View {
    facts: Facts;
    choice: Choice;
    /** Changes the choice, and draws all parts again. */
    choose(change: Partial<Choice>): void;
    /** Draws the part with that id again. */
    redraw(id: string): void;
}

type Content = Node | string | null | undefined | false | Content[];
type Attributes = Record<string, string | number | boolean | null | undefined | ((event: any) => void)>;

// TypeScript 4 does not know it.
declare const DecompressionStream: new (format: 'deflate') => ReadableWritablePair<Uint8Array, Uint8Array>;

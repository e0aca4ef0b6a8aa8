#include "import/recording.h"

#include "base/text.h"
#include "import/container.h"

#include <stdio.h>
#include <sys/utsname.h>

enum {
    MOST_NODES = 4096,
    MOST_MEMORY_RANGES = 1 << 20,
    LONGEST_COMMAND = 16 << 10,
    DIRECTORY_OF_THREADS = 1, /**< The version of the directory form whose records lie in other files. */
};

void nt_recording_init(struct nt_recording *recording)
{
    *recording = (struct nt_recording){.host = "", .kernel_release = "", .cpu_id = "", .command = ""};
}

void nt_recording_deinit(struct nt_recording *recording)
{
    nt_interner_free(&recording->texts);
    NT_VEC_FREE(&recording->event_names);
    nt_map_free(&recording->pmu_names);
    nt_map_free(&recording->build_ids);
    NT_VEC_FREE(&recording->cpu_nodes);
    NT_VEC_FREE(&recording->cpu_packages);
    nt_map_free(&recording->node_bytes);
    nt_ranges_free(&recording->physical_memory);
}

static const char *keep(struct nt_recording *recording, const char *text, size_t length)
{
    return length ? nt_interner_get(&recording->texts, nt_interner_add(&recording->texts, text, length, NULL))
                  : "";
}

const char *nt_recording_text(struct nt_recording *recording, struct nt_cursor *bytes, size_t size)
{
    const char *text = nt_cursor_take(bytes, size, 1);
    return text ? keep(recording, text, strnlen(text, NT_MIN(size, (size_t)UINT16_MAX))) : "";
}

const char *nt_recording_hexadecimal(struct nt_recording *recording, const unsigned char *id, size_t size)
{
    char text[2 * NT_PERF_BUILD_ID_BYTES + 1];
    size = NT_MIN(size, (size_t)NT_PERF_BUILD_ID_BYTES);
    for (size_t i = 0; i < size; i++)
        snprintf(text + 2 * i, 3, "%02x", id[i]);
    return keep(recording, text, 2 * size);
}

static const char *read_string(struct nt_recording *recording, struct nt_cursor *bytes)
{
    return nt_recording_text(recording, bytes, nt_cursor_u32(bytes));
}

/** Counts down the items of a list, and stops at damage. */
static bool has_more(uint64_t *count, const struct nt_cursor *bytes)
{
    return !bytes->overrun && (*count)-- > 0;
}

void nt_recording_add_build_id(struct nt_recording *recording, struct nt_perf_record *record)
{
    nt_cursor_u32(&record->body); /* The machine: the host, or a guest. */
    const unsigned char *id = nt_cursor_take(&record->body, NT_PERF_BUILD_ID_BYTES + 4, 1);
    const char *path = nt_recording_text(recording, &record->body, record->body.left);
    if (!id || (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) >= PERF_RECORD_MISC_GUEST_KERNEL)
        return;
    size_t size = NT_PERF_BUILD_ID_BYTES;
    if (record->misc & NT_PERF_MISC_BUILD_ID_SIZE)
        size = id[NT_PERF_BUILD_ID_BYTES];
    else /* Older versions of perf fill shorter ids up with zeros. */
        while (size > 0 && memcmp(id + size - 4, "\0\0\0\0", 4) == 0)
            size -= 4;
    *nt_map_insert(&recording->build_ids, (uintptr_t)path) =
        (uintptr_t)nt_recording_hexadecimal(recording, id, size);
}

static void read_build_ids(struct nt_recording *recording, struct nt_cursor *bytes)
{
    while (!bytes->overrun && bytes->left >= sizeof(struct perf_event_header)) {
        const size_t size = nt_perf_record_size(bytes->next);
        const unsigned char *start = nt_cursor_take(bytes, size, 1);
        bytes->overrun |= size < sizeof(struct perf_event_header);
        if (!bytes->overrun) {
            struct nt_perf_record record = nt_perf_record_at(start);
            nt_recording_add_build_id(recording, &record);
        }
    }
}

static void read_host(struct nt_recording *recording, struct nt_cursor *bytes)
{
    recording->host = read_string(recording, bytes);
}

static void read_kernel_release(struct nt_recording *recording, struct nt_cursor *bytes)
{
    recording->kernel_release = read_string(recording, bytes);
}

static void read_cpu_id(struct nt_recording *recording, struct nt_cursor *bytes)
{
    recording->cpu_id = read_string(recording, bytes);
}

static void read_command(struct nt_recording *recording, struct nt_cursor *bytes)
{
    char command[LONGEST_COMMAND];
    size_t length = 0;
    for (uint64_t count = nt_cursor_u32(bytes); has_more(&count, bytes) && length < sizeof command;)
        length += (size_t)snprintf(command + length, sizeof command - length, "%s%s", length ? " " : "",
                                   read_string(recording, bytes));
    recording->command = keep(recording, command, NT_MIN(length, sizeof command - 1));
}

static void read_event_names(struct nt_recording *recording, struct nt_cursor *bytes)
{
    uint64_t count = nt_cursor_u32(bytes);
    const uint32_t attr_size = nt_cursor_u32(bytes);
    for (recording->event_names.count = 0; has_more(&count, bytes);) {
        nt_cursor_take(bytes, attr_size, 1);
        const uint32_t ids = nt_cursor_u32(bytes);
        NT_VEC_APPEND(&recording->event_names, read_string(recording, bytes));
        nt_cursor_take(bytes, ids, sizeof(uint64_t));
    }
}

/** Gives @p value to the CPUs of the list that comes next. No CPU may be listed twice. */
static void read_cpu_list(struct nt_recording *recording, struct nt_cursor *bytes, nt_by_cpu *values,
                          uint16_t value)
{
    unsigned long cpu, last;
    const char *list = read_string(recording, bytes);
    while (!bytes->overrun && nt_text_next_range(&list, &cpu, &last)) {
        if (last >= NT_PERF_MOST_CPUS) {
            bytes->overrun = true;
            return;
        }
        while (values->count <= last)
            NT_VEC_APPEND(values, NT_NO_NODE);
        for (; cpu <= last; cpu++) {
            bytes->overrun |= values->items[cpu] != NT_NO_NODE;
            values->items[cpu] = value;
        }
    }
}

static void read_packages(struct nt_recording *recording, struct nt_cursor *bytes)
{
    recording->cpu_packages.count = 0;
    uint16_t package = 0;
    for (uint64_t count = nt_cursor_u32(bytes); has_more(&count, bytes); package++)
        read_cpu_list(recording, bytes, &recording->cpu_packages, package);
    /* Some virtual machines give lists that overlap. Then the packages are unknown. */
    if (bytes->overrun)
        recording->cpu_packages.count = 0;
    bytes->overrun = false;
}

static void read_nodes(struct nt_recording *recording, struct nt_cursor *bytes)
{
    recording->cpu_nodes.count = 0;
    nt_map_clear(&recording->node_bytes);
    for (uint64_t count = nt_cursor_u32(bytes); has_more(&count, bytes);) {
        const uint32_t node = nt_cursor_u32(bytes);
        bytes->overrun |= node >= MOST_NODES;
        *nt_map_insert(&recording->node_bytes, node) = nt_cursor_u64(bytes) << 10;
        nt_cursor_u64(bytes); /* What was free. */
        read_cpu_list(recording, bytes, &recording->cpu_nodes, (uint16_t)node);
    }
}

static void read_pmu_names(struct nt_recording *recording, struct nt_cursor *bytes)
{
    for (uint64_t count = nt_cursor_u32(bytes); has_more(&count, bytes);) {
        const uint32_t type = nt_cursor_u32(bytes);
        *nt_map_insert(&recording->pmu_names, type) = (uintptr_t)read_string(recording, bytes);
    }
}

static void add_memory_block(struct nt_ranges *memory, uint64_t start, uint64_t size, uint32_t node)
{
    struct nt_range block = {.start = start, .end = start + size, .owner = node};
    if (nt_ranges_find(memory, start)) { /* A block that spans nodes tells nothing. */
        nt_ranges_cut(memory, block.start, block.end, NULL, NULL);
        block.owner = NT_NO_NODE;
    }
    struct nt_range *before = nt_ranges_find(memory, start - 1);
    if (before && before->owner == block.owner)
        before->end = block.end;
    else
        nt_ranges_add(memory, &block);
}

static void read_memory_blocks(struct nt_recording *recording, struct nt_cursor *bytes)
{
    struct nt_ranges *memory = &recording->physical_memory;
    const uint64_t version = nt_cursor_u64(bytes), block_size = nt_cursor_u64(bytes);
    if (version != 1 || block_size == 0)
        return;
    nt_ranges_free(memory);
    for (uint64_t count = nt_cursor_u64(bytes); has_more(&count, bytes);) {
        const uint64_t node = nt_cursor_u64(bytes);
        nt_cursor_u64(bytes); /* The number of blocks comes twice. */
        const uint64_t blocks = nt_cursor_u64(bytes);
        const unsigned char *bitmap =
            nt_cursor_take(bytes, blocks / 64 + (blocks % 64 != 0), sizeof(uint64_t));
        bytes->overrun |= node >= MOST_NODES || blocks > UINT64_MAX / block_size;
        for (uint64_t block = 0; block < blocks && !bytes->overrun; block++) {
            if (bitmap[block / 8] >> block % 8 & 1)
                add_memory_block(memory, block * block_size, block_size, (uint32_t)node);
            bytes->overrun = memory->count > MOST_MEMORY_RANGES;
        }
    }
}

static void read_clocks(struct nt_recording *recording, struct nt_cursor *bytes)
{
    nt_cursor_take(bytes, 2, sizeof(uint32_t)); /* The version, and the clock. */
    const uint64_t wall = nt_cursor_u64(bytes);
    recording->wall_clock_lead = wall - nt_cursor_u64(bytes);
}

enum {
    FEATURE_DIRECTORY = 24
};

static const struct {
    const char *name;
    void (*read)(struct nt_recording *recording, struct nt_cursor *bytes);
} features[] = {
    [2] = {"list of build ids", read_build_ids},   [3] = {"host name", read_host},
    [4] = {"kernel release", read_kernel_release}, [9] = {"CPU id", read_cpu_id},
    [11] = {"command line", read_command},         [12] = {"description of events", read_event_names},
    [13] = {"CPU topology", read_packages},        [14] = {"NUMA topology", read_nodes},
    [16] = {"list of PMUs", read_pmu_names},       [22] = {"memory topology", read_memory_blocks},
    [29] = {"clock reading", read_clocks},
};

bool nt_recording_wants_feature(uint64_t number)
{
    return number == FEATURE_DIRECTORY || (number < NT_COUNT_OF(features) && features[number].read);
}

bool nt_recording_add_feature(struct nt_recording *recording, uint64_t number, struct nt_cursor bytes,
                              struct nt_error *error)
{
    if (number == FEATURE_DIRECTORY)
        return nt_cursor_u64(&bytes) != DIRECTORY_OF_THREADS || nt_fail(error, NT_DIRECTORY_FORM);
    if (bytes.left > 0) /* perf leaves empty what it could not find out. */
        features[number].read(recording, &bytes);
    return !bytes.overrun || nt_fail(error, "it is damaged: its %s is unreadable", features[number].name);
}

static const char *text_of(const struct nt_map *texts, uint64_t key)
{
    const uint64_t *text = nt_map_find(texts, key);
    return text ? (const char *)(uintptr_t)*text : "";
}

const char *nt_recording_build_id(const struct nt_recording *recording, const char *path)
{
    const uint32_t text = nt_interner_find(&recording->texts, path, strlen(path));
    return text ? text_of(&recording->build_ids, (uintptr_t)nt_interner_get(&recording->texts, text)) : "";
}

const char *nt_recording_pmu_name(const struct nt_recording *recording, uint32_t type)
{
    return text_of(&recording->pmu_names, type);
}

uint16_t nt_recording_node_at(const struct nt_recording *recording, uint64_t address)
{
    const struct nt_range *range = address ? nt_ranges_find(&recording->physical_memory, address) : NULL;
    return range ? (uint16_t)range->owner : NT_NO_NODE;
}

bool nt_recording_is_local(const struct nt_recording *recording)
{
    struct utsname host;
    return uname(&host) == 0 && strcmp(host.nodename, recording->host) == 0;
}

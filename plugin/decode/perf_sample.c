#include "decode/perf_sample.h"

#include "base/compiler.h"
#include "decode/byte_cursor.h"

#define BRANCH_HW_INDEX (UINT64_C(1) << 17)
#define BRANCH_COUNTERS (UINT64_C(1) << 19)

/** The next @p size bytes as a number if the field is @p present, else 0. */
static uint64_t number(struct nt_cursor *cursor, bool present, size_t size)
{
    return present ? nt_cursor_number(cursor, size) : 0;
}

static uint64_t word(struct nt_cursor *cursor, bool present)
{
    return number(cursor, present, sizeof(uint64_t));
}

static size_t bits_in(uint64_t mask)
{
    return (size_t)__builtin_popcountll(mask);
}

static void read_counter(struct nt_cursor *cursor, uint64_t format, struct nt_perf_sample *sample)
{
    const size_t times = bits_in(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    const size_t extras = bits_in(format & (PERF_FORMAT_ID | NT_PERF_FORMAT_LOST));
    const uint64_t first = word(cursor, true);
    nt_cursor_take(cursor, times, sizeof(uint64_t));
    const bool is_group = format & PERF_FORMAT_GROUP;
    if (is_group && first == 0)
        return;
    sample->count = is_group ? word(cursor, true) : first;
    word(cursor, format & PERF_FORMAT_ID);
    sample->lost = word(cursor, format & NT_PERF_FORMAT_LOST);
    if (is_group)
        nt_cursor_take(cursor, first - 1, (1 + extras) * sizeof(uint64_t));
}

static void skip_branches(struct nt_cursor *cursor, uint64_t branch_type)
{
    const uint64_t count = word(cursor, true);
    word(cursor, branch_type & BRANCH_HW_INDEX);
    nt_cursor_take(cursor, count, (branch_type & BRANCH_COUNTERS ? 4 : 3) * sizeof(uint64_t));
}

static void read_registers(struct nt_cursor *cursor, uint64_t mask, struct nt_perf_sample *sample)
{
    enum {
        PERF_IP = 8,
        PERF_FLAGS = 9,
        PERF_R8 = 16,
        PERF_R15 = 23
    };
    static const enum nt_register legacy[] = {NT_RAX, NT_RBX, NT_RCX, NT_RDX, NT_RSI, NT_RDI, NT_RBP, NT_RSP};
    const uint64_t abi = word(cursor, true);
    sample->has_registers = abi == PERF_SAMPLE_REGS_ABI_64;
    for (; abi != PERF_SAMPLE_REGS_ABI_NONE && mask; mask &= mask - 1) {
        const unsigned index = (unsigned)__builtin_ctzll(mask);
        const uint64_t value = word(cursor, true);
        if (index < NT_COUNT_OF(legacy))
            sample->registers.general[legacy[index]] = value;
        else if (index == PERF_IP)
            sample->registers.ip = value;
        else if (index == PERF_FLAGS)
            sample->registers.flags = value;
        else if (index >= PERF_R8 && index <= PERF_R15)
            sample->registers.general[NT_R8 + index - PERF_R8] = value;
    }
}

static void read_stack(struct nt_cursor *cursor, struct nt_perf_sample *sample)
{
    const uint64_t room = word(cursor, true);
    const void *bytes = nt_cursor_take(cursor, room, 1);
    const uint64_t filled = word(cursor, room > 0);
    if (bytes)
        sample->stack =
            (struct nt_stack_copy){sample->registers.general[NT_RSP], bytes, NT_MIN(filled, room)};
}

bool nt_perf_sample_parse(const struct perf_event_attr *attr, const void *body, size_t size,
                          struct nt_perf_sample *sample)
{
    const uint64_t type = attr->sample_type;
    struct nt_cursor at = {.next = body, .left = size};
    *sample = (struct nt_perf_sample){0};
    sample->id = word(&at, type & PERF_SAMPLE_IDENTIFIER);
    sample->ip = word(&at, type & PERF_SAMPLE_IP);
    sample->pid = (uint32_t)number(&at, type & PERF_SAMPLE_TID, sizeof(uint32_t));
    sample->tid = (uint32_t)number(&at, type & PERF_SAMPLE_TID, sizeof(uint32_t));
    sample->time = word(&at, type & PERF_SAMPLE_TIME);
    sample->address = word(&at, type & PERF_SAMPLE_ADDR);
    if (type & PERF_SAMPLE_ID)
        sample->id = word(&at, true);
    word(&at, type & PERF_SAMPLE_STREAM_ID);
    sample->cpu = (uint32_t)word(&at, type & PERF_SAMPLE_CPU);
    sample->period = word(&at, type & PERF_SAMPLE_PERIOD);
    if (type & PERF_SAMPLE_READ)
        read_counter(&at, attr->read_format, sample);
    sample->callchain_length = word(&at, type & PERF_SAMPLE_CALLCHAIN);
    sample->callchain = nt_cursor_take(&at, sample->callchain_length, sizeof(uint64_t));
    sample->raw_size = (uint32_t)number(&at, type & PERF_SAMPLE_RAW, sizeof(uint32_t));
    sample->raw = nt_cursor_take(&at, sample->raw_size, 1);
    if (type & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(&at, attr->branch_sample_type);
    if (type & PERF_SAMPLE_REGS_USER)
        read_registers(&at, attr->sample_regs_user, sample);
    if (type & PERF_SAMPLE_STACK_USER)
        read_stack(&at, sample);
    sample->weight = word(&at, type & (PERF_SAMPLE_WEIGHT | NT_PERF_SAMPLE_WEIGHT_STRUCT));
    if (type & NT_PERF_SAMPLE_WEIGHT_STRUCT)
        sample->weight &= UINT32_MAX;
    sample->data_source = word(&at, type & PERF_SAMPLE_DATA_SRC);
    word(&at, type & PERF_SAMPLE_TRANSACTION);
    if (word(&at, type & PERF_SAMPLE_REGS_INTR) != PERF_SAMPLE_REGS_ABI_NONE)
        nt_cursor_take(&at, bits_in(attr->sample_regs_intr), sizeof(uint64_t));
    sample->physical_address = word(&at, type & NT_PERF_SAMPLE_PHYS_ADDR);
    word(&at, type & NT_PERF_SAMPLE_CGROUP);
    sample->data_page_size = word(&at, type & NT_PERF_SAMPLE_DATA_PAGE_SIZE);
    return !at.overrun;
}

/* The fields are spelled out here because the headers of older systems lack the later ones. */
#include "decode/data_source.h"

#include "base/compiler.h"

#include <stdbool.h>

enum {
    OP_LOAD = 0x2,
    OP_STORE = 0x4,
    SNOOP_MODIFIED = 0x10,
    LOCK_NOT_AVAILABLE = 0x1,
    LOCK_LOCKED = 0x2,
    TLB_HIT = 0x2,
    TLB_MISS = 0x4,
    TLB_L1 = 0x8,
    TLB_L2 = 0x10,
    HOPS_SAME_NODE = 1,
};

/** The flags of `mem_lvl`, which `mem_lvl_num` supersedes. */
enum {
    OLD_HIT = 0x2,
    OLD_MISS = 0x4,
    OLD_L1 = 0x8,
    OLD_FILL_BUFFER = 0x10,
    OLD_L2 = 0x20,
    OLD_L3 = 0x40,
    OLD_LOCAL_RAM = 0x80,
    OLD_REMOTE_RAM = 0x300,
    OLD_CACHE_ONE_HOP = 0x400,
    OLD_CACHE_TWO_HOPS = 0x800,
    OLD_IO = 0x1000,
    OLD_UNCACHED = 0x2000,
};

struct fields {
    unsigned op, old_level, snoop, lock, tlb, level_number, remote, hops;
};

static unsigned bits(uint64_t value, unsigned first, unsigned count)
{
    return (unsigned)(value >> first) & ((1U << count) - 1);
}

static enum nt_level numbered_level(unsigned number)
{
    static const enum nt_level levels[16] = {
        [1] = NT_LEVEL_L1,           [2] = NT_LEVEL_L2,           [3] = NT_LEVEL_L3,
        [4] = NT_LEVEL_L4,           [5] = NT_LEVEL_FILL_BUFFER, /* L2's */
        [6] = NT_LEVEL_L4,                                       /* Memory-side cache */
        [7] = NT_LEVEL_L1, /* "L0", the nearer half of what other cores call L1 */
        [8] = NT_LEVEL_UNCACHED,     [9] = NT_LEVEL_CXL,          [10] = NT_LEVEL_IO,
        [11] = NT_LEVEL_LOCAL_CACHE, [12] = NT_LEVEL_FILL_BUFFER, [13] = NT_LEVEL_LOCAL_DRAM,
        [14] = NT_LEVEL_PERSISTENT,
    };
    return levels[number];
}

/** Of a load. Intel's driver always knows whether it was locked, and never which TLB it hit. */
static bool is_from_amd(const struct fields *fields)
{
    return (fields->lock & LOCK_NOT_AVAILABLE) || fields->tlb == (TLB_HIT | TLB_L1) ||
           fields->tlb == (TLB_HIT | TLB_L2);
}

static enum nt_level flagged_level(const struct fields *fields)
{
    static const struct {
        unsigned flag;
        enum nt_level level;
    } nearest_first[] = {
        {OLD_L1, NT_LEVEL_L1},
        {OLD_FILL_BUFFER, NT_LEVEL_FILL_BUFFER},
        {OLD_L2, NT_LEVEL_L2},
        {OLD_L3, NT_LEVEL_L3},
        {OLD_LOCAL_RAM, NT_LEVEL_LOCAL_DRAM},
        {OLD_CACHE_ONE_HOP | OLD_CACHE_TWO_HOPS, NT_LEVEL_REMOTE_CACHE},
        {OLD_IO, NT_LEVEL_IO},
        {OLD_UNCACHED, NT_LEVEL_UNCACHED},
    };
    /* One hop is another socket on Intel, but on AMD up to Linux 6.5 a core complex of this node. */
    if ((fields->old_level & ~(unsigned)OLD_HIT) == OLD_CACHE_ONE_HOP && is_from_amd(fields))
        return NT_LEVEL_LOCAL_CACHE;
    for (unsigned i = 0; i < NT_COUNT_OF(nearest_first); i++)
        if (fields->old_level & nearest_first[i].flag)
            return nearest_first[i].level;
    return NT_LEVEL_UNKNOWN;
}

static enum nt_level beyond(enum nt_level missed)
{
    switch (missed) {
    case NT_LEVEL_L1:
    case NT_LEVEL_FILL_BUFFER:
        return NT_LEVEL_BEYOND_L1;
    case NT_LEVEL_L2:
        return NT_LEVEL_BEYOND_L2;
    case NT_LEVEL_L3:
    case NT_LEVEL_L4:
        return NT_LEVEL_BEYOND_L3;
    default:
        return NT_LEVEL_UNKNOWN;
    }
}

static enum nt_level on_another_node(enum nt_level level)
{
    switch (level) {
    case NT_LEVEL_LOCAL_DRAM:
        return NT_LEVEL_REMOTE_DRAM;
    case NT_LEVEL_L1:
    case NT_LEVEL_L2:
    case NT_LEVEL_L3:
    case NT_LEVEL_L4:
    case NT_LEVEL_LOCAL_CACHE:
        return NT_LEVEL_REMOTE_CACHE;
    default:
        return level;
    }
}

static enum nt_level level_of(const struct fields *fields, bool remote)
{
    enum nt_level level = numbered_level(fields->level_number);
    if (level == NT_LEVEL_UNKNOWN)
        level = flagged_level(fields);
    if ((fields->old_level & (OLD_HIT | OLD_MISS)) == OLD_MISS)
        return beyond(level);
    /* Up to Broadwell, the number says L3 for these. */
    if (fields->old_level & OLD_REMOTE_RAM)
        return NT_LEVEL_REMOTE_DRAM;
    return remote ? on_another_node(level) : level;
}

struct nt_data_source nt_data_source_decode(uint64_t value)
{
    const struct fields fields = {
        .op = bits(value, 0, 5),
        .old_level = bits(value, 5, 14),
        .snoop = bits(value, 19, 5),
        .lock = bits(value, 24, 2),
        .tlb = bits(value, 26, 7),
        .level_number = bits(value, 33, 4),
        .remote = bits(value, 37, 1),
        .hops = bits(value, 43, 3),
    };
    const bool said_remote = fields.remote && fields.hops != HOPS_SAME_NODE;
    const enum nt_level level = level_of(&fields, said_remote);
    const bool remote = said_remote || level == NT_LEVEL_REMOTE_DRAM || level == NT_LEVEL_REMOTE_CACHE;
    const int flags = (fields.op & OP_LOAD ? NT_ACCESS_LOAD : 0) |
                      (fields.op & OP_STORE ? NT_ACCESS_STORE : 0) |
                      (fields.lock & LOCK_LOCKED ? NT_ACCESS_ATOMIC : 0) |
                      (fields.snoop & SNOOP_MODIFIED ? NT_ACCESS_MODIFIED : 0) |
                      ((fields.tlb & (TLB_HIT | TLB_MISS)) == TLB_MISS ? NT_ACCESS_TLB_MISS : 0) |
                      (remote ? NT_ACCESS_REMOTE : 0);
    return (struct nt_data_source){level, (uint16_t)flags};
}

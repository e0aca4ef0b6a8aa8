/* OTF2 drops a value's leading zero bytes, so the bytes that are seldom set lie highest. */
#include "archive/sample_metric.h"

enum {
    ALSO_TOUCH_SHIFT = 48
};

const struct nt_member_description nt_member_descriptions[NT_MEMBER_COUNT] = {
    [NT_MEMBER_ADDRESS] = {"DATA_ADDRESS", "The virtual address accessed, if bit 0 of ACCESS is set"},
    [NT_MEMBER_WEIGHT] = {"WEIGHT", "What the sample stands for, in its process's unit"},
    [NT_MEMBER_FRAME] = {"FRAME", "The code: a row of the process's table of frames, or 0"},
    [NT_MEMBER_BLOCK] = {"BLOCK", "The data: a row of the process's table of blocks, or 0"},
    [NT_MEMBER_CONTEXT] = {"CONTEXT",
                           "The enclosing regions: a row of the process's table of contexts, or 0"},
    [NT_MEMBER_PLACEMENT] = {"PLACEMENT",
                             "Bytes 0 and 5: the page's NUMA node + 1. Bytes 1-4: the CPU + 1. 0 is unknown"},
    [NT_MEMBER_ACCESS] = {"ACCESS",
                          "Bytes 0 and 2: flags. Byte 1: 1 + log2 of the size. Byte 3: the memory level. "
                          "Bytes 4-5: the latency in cycles. Byte 6: 1 if it is a page fault too"},
};

/** The two bytes of @p value as byte 0 and byte @p high. */
static uint64_t split(uint16_t value, unsigned high)
{
    return (value & 0xffU) | (uint64_t)(value >> 8) << (8 * high);
}

static uint16_t join(uint64_t packed, unsigned high)
{
    return (uint16_t)((packed & 0xff) | (packed >> (8 * high) & 0xff) << 8);
}

void nt_sample_metric_pack(const struct nt_sample_record *sample, bool also_touch, OTF2_MetricValue *values)
{
    values[NT_MEMBER_ADDRESS].unsigned_int = sample->address;
    values[NT_MEMBER_WEIGHT].unsigned_int = sample->weight;
    values[NT_MEMBER_FRAME].unsigned_int = sample->frame;
    values[NT_MEMBER_BLOCK].unsigned_int = sample->block;
    values[NT_MEMBER_CONTEXT].unsigned_int = sample->context;
    values[NT_MEMBER_PLACEMENT].unsigned_int =
        split((uint16_t)(sample->node + 1), 5) | (uint64_t)(uint32_t)(sample->cpu + 1) << 8;
    values[NT_MEMBER_ACCESS].unsigned_int = split(sample->flags, 2) | (uint64_t)sample->size << 8 |
                                            (uint64_t)sample->level << 24 | (uint64_t)sample->latency << 32 |
                                            (uint64_t)also_touch << ALSO_TOUCH_SHIFT;
}

bool nt_sample_metric_unpack(const OTF2_MetricValue *values, struct nt_sample_record *sample)
{
    const uint64_t placement = values[NT_MEMBER_PLACEMENT].unsigned_int;
    const uint64_t access = values[NT_MEMBER_ACCESS].unsigned_int;
    sample->address = values[NT_MEMBER_ADDRESS].unsigned_int;
    sample->weight = values[NT_MEMBER_WEIGHT].unsigned_int;
    sample->frame = (uint32_t)values[NT_MEMBER_FRAME].unsigned_int;
    sample->block = (uint32_t)values[NT_MEMBER_BLOCK].unsigned_int;
    sample->context = (uint32_t)values[NT_MEMBER_CONTEXT].unsigned_int;
    sample->node = (uint16_t)(join(placement, 5) - 1);
    sample->cpu = (uint32_t)(placement >> 8) - 1;
    sample->flags = join(access, 2);
    sample->size = (uint8_t)(access >> 8);
    sample->level = (uint8_t)(access >> 24);
    sample->latency = (uint16_t)(access >> 32);
    return access >> ALSO_TOUCH_SHIFT & 1;
}

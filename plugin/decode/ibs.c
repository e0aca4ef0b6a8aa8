#include "decode/ibs.h"

#include <string.h>

/** As the kernel lays them out. Newer CPUs add more at the end. */
struct __attribute__((packed)) registers {
    uint32_t capabilities;
    uint64_t control, rip, data, data2, data3, linear_address, physical_address;
};

enum {
    CAN_FLAG_INVALID_RIP = 1 << 7,
    CAN_ZEN4_SOURCES = 1 << 11,

    DATA2_REMOTE = 1 << 4,
    DATA2_OWNED = 1 << 5, /**< The state of a line found in a cache; else it is modified. */

    DATA3_LOAD = 1 << 0,
    DATA3_STORE = 1 << 1,
    DATA3_L2_TLB_MISS = 1 << 3,
    DATA3_L1_MISS = 1 << 7,
    DATA3_UNCACHED = 1 << 14,
    DATA3_LOCKED = 1 << 15,
    DATA3_JOINED_A_MISS = 1 << 16,
    DATA3_LINEAR_VALID = 1 << 17,
    DATA3_PHYSICAL_VALID = 1 << 18,
    DATA3_L2_MISS = 1 << 20,
    DATA3_PREFETCH = 1 << 21,
};

#define DATA_RIP_INVALID (UINT64_C(1) << 38)
#define PHYSICAL_ADDRESS_MASK ((UINT64_C(1) << 52) - 1)

/** Where a load that missed L2 found its line. */
static struct nt_data_source source_of_miss(const struct registers *registers)
{
    static const enum nt_level up_to_zen3[8] = {[2] = NT_LEVEL_LOCAL_CACHE,
                                                [3] = NT_LEVEL_LOCAL_DRAM,
                                                [4] = NT_LEVEL_REMOTE_CACHE,
                                                [7] = NT_LEVEL_IO};
    static const enum nt_level from_zen4[32] = {
        [1] = NT_LEVEL_L3,           [2] = NT_LEVEL_LOCAL_CACHE, [3] = NT_LEVEL_LOCAL_DRAM,
        [5] = NT_LEVEL_REMOTE_CACHE, [6] = NT_LEVEL_PERSISTENT,  [7] = NT_LEVEL_IO,
        [8] = NT_LEVEL_CXL,          [12] = NT_LEVEL_IO};
    const uint64_t data2 = registers->data2;
    const bool zen4 = registers->capabilities & CAN_ZEN4_SOURCES;
    const enum nt_level level = zen4 ? from_zen4[(data2 & 7) | (data2 >> 6 & 3) << 3] : up_to_zen3[data2 & 7];
    const uint16_t modified = data2 & DATA2_OWNED ? 0 : NT_ACCESS_MODIFIED;
    switch (level) {
    case NT_LEVEL_UNKNOWN:
        return (struct nt_data_source){level, 0};
    case NT_LEVEL_L3:
    case NT_LEVEL_LOCAL_CACHE:
        return (struct nt_data_source){level, modified};
    case NT_LEVEL_REMOTE_CACHE:
        return (struct nt_data_source){level, NT_ACCESS_REMOTE | (zen4 ? modified : 0)};
    default:
        if (!(data2 & DATA2_REMOTE))
            return (struct nt_data_source){level, 0};
        return (struct nt_data_source){level == NT_LEVEL_LOCAL_DRAM ? NT_LEVEL_REMOTE_DRAM : level,
                                       NT_ACCESS_REMOTE};
    }
}

struct nt_ibs_quirks nt_ibs_quirks_of(unsigned family, unsigned model)
{
    const bool milan = family == 0x19 && model <= 0xf;
    return (struct nt_ibs_quirks){
        .erratum_1293 = milan,
        .lacks_line_state = milan || (family == 0x19 && model >= 0x20 && model <= 0x5f),
    };
}

static struct nt_data_source source_of(const struct registers *registers, struct nt_ibs_quirks quirks)
{
    const uint64_t data3 = registers->data3;
    const bool trusted = !quirks.erratum_1293 || !(data3 & (DATA3_JOINED_A_MISS | DATA3_PREFETCH));
    struct nt_data_source source = {NT_LEVEL_UNKNOWN, 0};
    if (data3 & DATA3_UNCACHED)
        source.level = NT_LEVEL_UNCACHED;
    else if (!(data3 & DATA3_L1_MISS))
        source.level = NT_LEVEL_L1;
    else if (trusted && !(data3 & DATA3_L2_MISS))
        source.level = NT_LEVEL_L2;
    else if (trusted && (data3 & DATA3_LOAD))
        source = source_of_miss(registers);
    if (quirks.lacks_line_state)
        source.flags &= (uint16_t)~NT_ACCESS_MODIFIED;
    if (source.level == NT_LEVEL_UNKNOWN && (data3 & DATA3_JOINED_A_MISS))
        source.level = NT_LEVEL_FILL_BUFFER;
    source.flags |= (data3 & DATA3_LOAD ? NT_ACCESS_LOAD : 0) | (data3 & DATA3_STORE ? NT_ACCESS_STORE : 0) |
                    (data3 & DATA3_LOCKED ? NT_ACCESS_ATOMIC : 0) |
                    ((data3 & DATA3_LINEAR_VALID) && (data3 & DATA3_L2_TLB_MISS) ? NT_ACCESS_TLB_MISS : 0);
    return source;
}

bool nt_ibs_decode(const void *raw, size_t size, struct nt_ibs_quirks quirks,
                   struct nt_hardware_sample *sample)
{
    struct registers registers;
    if (size < sizeof registers)
        return false;
    memcpy(&registers, raw, sizeof registers);
    const bool rip_invalid =
        (registers.capabilities & CAN_FLAG_INVALID_RIP) && (registers.data & DATA_RIP_INVALID);
    *sample = (struct nt_hardware_sample){.ip = rip_invalid ? 0 : registers.rip};

    const uint64_t data3 = registers.data3;
    if (!(data3 & (DATA3_LOAD | DATA3_STORE)))
        return true;
    sample->source = source_of(&registers, quirks);
    sample->size = data3 >> 22 & 0xf;
    if (data3 & DATA3_LINEAR_VALID)
        sample->address = registers.linear_address;
    if (data3 & DATA3_PHYSICAL_VALID)
        sample->physical_address = registers.physical_address & PHYSICAL_ADDRESS_MASK;
    if ((data3 & DATA3_LOAD) && (data3 & DATA3_L1_MISS))
        sample->latency = data3 >> 32 & 0xffff;
    return true;
}

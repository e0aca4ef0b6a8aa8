#include "base/compiler.h"
#include "decode/ibs.h"
#include "support/unit.h"

#include <inttypes.h>
#include <string.h>

enum {
    LOAD = NT_ACCESS_LOAD,
    STORE = NT_ACCESS_STORE,
    LOCKED = NT_ACCESS_ATOMIC,
    MODIFIED = NT_ACCESS_MODIFIED,
    TLB_MISS = NT_ACCESS_TLB_MISS,
    REMOTE = NT_ACCESS_REMOTE,
};

static void expect(uint64_t value, struct nt_data_source found, enum nt_level level, unsigned flags)
{
    if (found.level != level || found.flags != flags)
        printf("%#" PRIx64 ": level %d with flags %#x, not %d with %#x\n", value, found.level, found.flags,
               level, flags);
    CU_ASSERT(found.level == level && found.flags == flags);
}

static void data_sources_of_every_cpu_and_kernel(void)
{
    static const struct {
        uint64_t value;
        enum nt_level level;
        unsigned flags;
    } cases[] = {
        /* Intel, Skylake on */
        {0x10268100142, NT_LEVEL_L1, LOAD},
        {0x1026a100142, NT_LEVEL_L1, LOAD | LOCKED},
        {0x11868100242, NT_LEVEL_FILL_BUFFER, LOAD},
        {0x10468100442, NT_LEVEL_L2, LOAD},
        {0x10668100842, NT_LEVEL_L3, LOAD},
        {0x10650100842, NT_LEVEL_L3, LOAD | TLB_MISS},
        {0x11a68201042, NT_LEVEL_LOCAL_DRAM, LOAD},
        {0x10668800842, NT_LEVEL_L3, LOAD | MODIFIED},
        {0x13a68100042, NT_LEVEL_REMOTE_DRAM, LOAD | REMOTE},
        {0x17668000042, NT_LEVEL_REMOTE_CACHE, LOAD | REMOTE},
        {0x13668800042, NT_LEVEL_REMOTE_CACHE, LOAD | REMOTE | MODIFIED},
        {0x11c68200042, NT_LEVEL_PERSISTENT, LOAD},
        {0x13c68200042, NT_LEVEL_PERSISTENT, LOAD | REMOTE},
        {0x10668080082, NT_LEVEL_BEYOND_L3, LOAD},
        {0x10e6a100042, NT_LEVEL_L1, LOAD | LOCKED},
        {0x2411a68201042, NT_LEVEL_LOCAL_DRAM, LOAD},
        /* Intel, up to Broadwell */
        {0x12668202042, NT_LEVEL_REMOTE_DRAM, LOAD | REMOTE},
        {0x13a68502042, NT_LEVEL_REMOTE_DRAM, LOAD | REMOTE},
        {0x11a68501042, NT_LEVEL_LOCAL_DRAM, LOAD},
        {0x12668808042, NT_LEVEL_REMOTE_CACHE, LOAD | REMOTE | MODIFIED},
        /* Intel, kernels without level numbers */
        {0x68100142, NT_LEVEL_L1, LOAD},
        {0x68800842, NT_LEVEL_L3, LOAD | MODIFIED},
        {0x68080882, NT_LEVEL_BEYOND_L3, LOAD},
        {0x68502042, NT_LEVEL_REMOTE_DRAM, LOAD | REMOTE},
        {0x68808042, NT_LEVEL_REMOTE_CACHE, LOAD | REMOTE | MODIFIED},
        {0x6a808042, NT_LEVEL_REMOTE_CACHE, LOAD | LOCKED | REMOTE | MODIFIED},
        {0x68120042, NT_LEVEL_IO, LOAD},
        {0x68140042, NT_LEVEL_UNCACHED, LOAD},
        /* Intel stores */
        {0x1e05080144, NT_LEVEL_L1, STORE},
        {0x1e05080184, NT_LEVEL_BEYOND_L1, STORE},
        {0x5080144, NT_LEVEL_L1, STORE},
        {0x10268100144, NT_LEVEL_L1, STORE},
        /* No information */
        {0, NT_LEVEL_UNKNOWN, 0},
        {0x5080021, NT_LEVEL_UNKNOWN, 0},
        {0x1e05080021, NT_LEVEL_UNKNOWN, 0},
        /* AMD */
        {0x229080142, NT_LEVEL_L1, LOAD},
        {0x229080144, NT_LEVEL_L1, STORE},
        {0x629800842, NT_LEVEL_L3, LOAD | MODIFIED},
        {0x1a29081042, NT_LEVEL_LOCAL_DRAM, LOAD},
        {0x1a49081042, NT_LEVEL_LOCAL_DRAM, LOAD},
        {0x1e29080024, NT_LEVEL_UNKNOWN, STORE},
        {0x83649808042, NT_LEVEL_LOCAL_CACHE, LOAD | MODIFIED},
        {0x103a29082042, NT_LEVEL_REMOTE_DRAM, LOAD | REMOTE},
        {0x103629090042, NT_LEVEL_REMOTE_CACHE, LOAD | REMOTE},
        {0x81629088842, NT_LEVEL_LOCAL_CACHE, LOAD},
        {0x1229080002, NT_LEVEL_CXL, LOAD},
        /* AMD on Linux 6.1 */
        {0x29082042, NT_LEVEL_REMOTE_DRAM, LOAD | REMOTE},
        {0x29081042, NT_LEVEL_LOCAL_DRAM, LOAD},
        {0x29088042, NT_LEVEL_LOCAL_CACHE, LOAD},
        {0x2a808042, NT_LEVEL_LOCAL_CACHE, LOAD | LOCKED | MODIFIED},
        {0x4a808042, NT_LEVEL_LOCAL_CACHE, LOAD | LOCKED | MODIFIED},
        {0x29090042, NT_LEVEL_REMOTE_CACHE, LOAD | REMOTE},
        /* Arm SPE, as perf translates it */
        {0x288100144, NT_LEVEL_L1, STORE},
        {0xbe88000022, NT_LEVEL_UNKNOWN, LOAD | REMOTE},
    };
    for (size_t i = 0; i < NT_COUNT_OF(cases); i++)
        expect(cases[i].value, nt_data_source_decode(cases[i].value), cases[i].level, cases[i].flags);
}

enum {
    ZEN2 = 0x3ff,
    ZEN4 = 0xbff,
    MISSED_L2 = 0x160081, /**< DATA3 of a load with both addresses. */
    JOINED = 1 << 16,
};

static struct nt_hardware_sample ibs(uint32_t capabilities, uint64_t data, uint64_t data2, uint64_t data3,
                                     bool milan)
{
    const uint64_t registers[] = {0, 0x401000, data, data2, data3, 0x7f133c319ce0, 0x270485ce0};
    unsigned char raw[sizeof capabilities + sizeof registers];
    memcpy(raw, &capabilities, sizeof capabilities);
    memcpy(raw + sizeof capabilities, registers, sizeof registers);
    const struct nt_ibs_quirks quirks = nt_ibs_quirks_of(0x19, milan ? 0x01 : 0x11);
    struct nt_hardware_sample sample;
    CU_ASSERT_FALSE(nt_ibs_decode(raw, sizeof raw - 1, quirks, &sample));
    NT_REQUIRE(nt_ibs_decode(raw, sizeof raw, quirks, &sample));
    return sample;
}

static void ibs_sources_of_both_generations(void)
{
    static const struct {
        uint32_t capabilities;
        uint32_t data2, data3;
        bool milan;
        enum nt_level level;
        unsigned flags;
    } cases[] = {
        {ZEN2, 0x02, 0xc60002, false, NT_LEVEL_L1, STORE},
        {ZEN4, 0x13, 0x31960092, false, NT_LEVEL_UNKNOWN, STORE}, /* DATA2 means nothing for a store. */
        {ZEN2, 0x03, 0x06808d, false, NT_LEVEL_L2, LOAD | LOCKED | TLB_MISS},
        {ZEN2, 0x03, 0x064001, false, NT_LEVEL_UNCACHED, LOAD},
        {ZEN2, 0x02, MISSED_L2, false, NT_LEVEL_LOCAL_CACHE, LOAD | MODIFIED},
        {ZEN2, 0x22, MISSED_L2, false, NT_LEVEL_LOCAL_CACHE, LOAD},
        {ZEN2, 0x02, MISSED_L2, true, NT_LEVEL_LOCAL_CACHE, LOAD}, /* Zen 3 lacks the line's state. */
        {ZEN2, 0x03, MISSED_L2, false, NT_LEVEL_LOCAL_DRAM, LOAD},
        {ZEN2, 0x13, MISSED_L2, false, NT_LEVEL_REMOTE_DRAM, LOAD | REMOTE},
        {ZEN2, 0x14, MISSED_L2, false, NT_LEVEL_REMOTE_CACHE, LOAD | REMOTE},
        {ZEN2, 0x40, MISSED_L2, false, NT_LEVEL_UNKNOWN, LOAD},
        {ZEN4, 0x21, MISSED_L2, false, NT_LEVEL_L3, LOAD},
        {ZEN4, 0x15, MISSED_L2, false, NT_LEVEL_REMOTE_CACHE, LOAD | REMOTE | MODIFIED},
        {ZEN4, 0x06, MISSED_L2, false, NT_LEVEL_PERSISTENT, LOAD},
        {ZEN4, 0x07, MISSED_L2, false, NT_LEVEL_IO, LOAD},
        {ZEN4, 0x50, MISSED_L2, false, NT_LEVEL_CXL, LOAD | REMOTE},
        {ZEN4, 0x00, MISSED_L2 | JOINED, false, NT_LEVEL_FILL_BUFFER, LOAD},
        {ZEN2, 0x13, MISSED_L2 | JOINED, false, NT_LEVEL_REMOTE_DRAM, LOAD | REMOTE},
        {ZEN2, 0x13, MISSED_L2 | JOINED, true, NT_LEVEL_FILL_BUFFER, LOAD},
        {ZEN2, 0x13, 0x260081, true, NT_LEVEL_UNKNOWN, LOAD},
    };
    for (size_t i = 0; i < NT_COUNT_OF(cases); i++)
        expect(i, ibs(cases[i].capabilities, 0, cases[i].data2, cases[i].data3, cases[i].milan).source,
               cases[i].level, cases[i].flags);
}

static void ibs_gives_only_what_is_valid(void)
{
    const uint64_t latency = UINT64_C(310) << 32, invalid_rip = UINT64_C(1) << 38;
    const struct nt_hardware_sample load = ibs(ZEN4, 0, 3, MISSED_L2 | latency | 4 << 22, false);
    CU_ASSERT(load.ip == 0x401000 && load.address == 0x7f133c319ce0 && load.physical_address == 0x270485ce0);
    CU_ASSERT(load.latency == 310 && load.size == 4);

    const struct nt_hardware_sample store = ibs(ZEN4, invalid_rip, 3, 0x82 | latency, false);
    CU_ASSERT(!store.ip && !store.address && !store.physical_address && !store.latency);

    const struct nt_hardware_sample other = ibs(ZEN4, 0, 3, 0x60000, false);
    CU_ASSERT(other.ip == 0x401000 && !other.address && !other.source.flags && !other.source.level);
}

NT_TEST_MAIN(NT_TEST(data_sources_of_every_cpu_and_kernel), NT_TEST(ibs_sources_of_both_generations),
             NT_TEST(ibs_gives_only_what_is_valid))

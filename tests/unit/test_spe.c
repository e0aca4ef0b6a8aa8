#include "base/compiler.h"
#include "base/file.h"
#include "base/memory.h"
#include "decode/spe.h"
#include "support/unit.h"

#define NEOVERSE_N1 0x410fd0c0
#define AMPERE_ONE 0xc00fac40
#define USER_PC 0xb0, 0x00, 0x10, 0, 0, 0xaa, 0xaa, 0, 0x80
#define LOAD 0x49, 0
#define END 0x01

struct outcome {
    struct nt_spe_decoder decoder;
    size_t count;
    struct nt_spe_access last;
};

/** Byte by byte, since a stream may be cut anywhere. */
static struct outcome decode(uint32_t midr, const unsigned char *bytes, size_t size)
{
    struct outcome outcome = {.decoder.midr = midr};
    for (size_t i = 0; i < size; i++)
        outcome.count +=
            nt_spe_next(&outcome.decoder, &(struct nt_cursor){.next = bytes + i, .left = 1}, &outcome.last);
    nt_spe_restart(&outcome.decoder, 0);
    return outcome;
}

#define DECODE(midr, ...) \
    decode(midr, (const unsigned char[]){__VA_ARGS__}, sizeof(const unsigned char[]){__VA_ARGS__})

static enum nt_level level_of(uint32_t midr, unsigned char source, unsigned events)
{
    return DECODE(midr, USER_PC, LOAD, 0x52, events & 0xff, (unsigned char)(events >> 8), 0x43, source, END)
        .last.sample.source.level;
}

static void the_source_depends_on_the_cpu(void)
{
    CU_ASSERT_EQUAL(level_of(NEOVERSE_N1, 8, 0x1e), NT_LEVEL_L2);
    CU_ASSERT_EQUAL(level_of(AMPERE_ONE, 8, 0x1e), NT_LEVEL_L1);
    CU_ASSERT_EQUAL(level_of(AMPERE_ONE, 7, 0x71e), NT_LEVEL_REMOTE_DRAM);
    CU_ASSERT_EQUAL(level_of(0, 8, 0x1e), NT_LEVEL_BEYOND_L1);
    CU_ASSERT_EQUAL(level_of(0, 0, 0x31e), NT_LEVEL_BEYOND_L3);
    CU_ASSERT_EQUAL(level_of(NEOVERSE_N1, 99, 0x11e), NT_LEVEL_L3);
    /* No packet is not source 0. */
    CU_ASSERT_EQUAL(DECODE(NEOVERSE_N1, USER_PC, LOAD, 0x42, 0x1e, END).last.sample.source.level,
                    NT_LEVEL_BEYOND_L1);
}

static void tags_prefixes_and_alignment(void)
{
    const struct outcome found = DECODE(0, 0x22, 0x00, 0xee, 0xee, 0xee, 0xee, 0xee, 0xee, /* Aligns to 8. */
                                        USER_PC, 0x49, 0x07, 0x20, 0x98, 44, 1,            /* Counter 0 */
                                        0x21, 0x98, 9, 9,                                  /* Counter 8 */
                                        0xb2, 8, 0, 0, 0, 0xff, 0xff, 0, 0x5a, END);
    const struct nt_hardware_sample *sample = &found.last.sample;
    CU_ASSERT(found.count == 1 && found.decoder.damaged == 0);
    CU_ASSERT(sample->ip == 0xaaaa00001000 && sample->address == 0xffff00000008 && sample->latency == 300);
    CU_ASSERT_EQUAL(sample->source.flags, NT_ACCESS_STORE | NT_ACCESS_ATOMIC);
}

static void only_whole_retired_accesses_count(void)
{
    const struct outcome found = DECODE(0, USER_PC, LOAD, 0x42, 0x14, END,    /* Speculative */
                                        USER_PC, 0x4a, 1, END,                /* A branch */
                                        USER_PC, LOAD, 0xff, END,             /* No such header */
                                        USER_PC, LOAD, USER_PC, 0x4a, 1, END, /* An end is missing */
                                        USER_PC, LOAD, END, USER_PC, LOAD);
    CU_ASSERT(found.count == 1 && found.decoder.others == 2 && found.decoder.damaged == 3);
}

static bool decode_file(const char *name, struct outcome *outcome)
{
    const char *path = nt_test_data(name);
    size_t size = 0;
    char *bytes = path ? nt_file_read(path, 4096, &size) : NULL;
    NT_REQUIRE(bytes || !path);
    *outcome = decode(NEOVERSE_N1, (const unsigned char *)bytes, size);
    nt_free(bytes);
    return path;
}

static void captured_bytes(void)
{
    struct outcome found;
    if (!decode_file("recordings/vectors/spe-quipper.bin", &found))
        return;
    const struct nt_spe_access *load = &found.last;
    CU_ASSERT(found.count == 1 && found.decoder.others == 1 && found.decoder.damaged == 0);
    CU_ASSERT(load->privileged && load->context == 0x5f80 && load->timestamp == 44731163950);
    CU_ASSERT(load->sample.ip == 0xffffba66eda1c2d0 && load->sample.address == 0xffff0e3703096b28);
    CU_ASSERT(load->sample.latency == 12 && load->sample.source.level == NT_LEVEL_L1);

    decode_file("recordings/vectors/spe-arm-load.bin", &found);
    CU_ASSERT(found.count == 0 && found.decoder.damaged == 1); /* It has no end. */
    decode_file("recordings/vectors/spe-arm-branch-end.bin", &found);
    CU_ASSERT(found.count == 0 && found.decoder.others == 1 && found.decoder.damaged == 0);
}

NT_TEST_MAIN(NT_TEST(the_source_depends_on_the_cpu), NT_TEST(tags_prefixes_and_alignment),
             NT_TEST(only_whole_retired_accesses_count), NT_TEST(captured_bytes))

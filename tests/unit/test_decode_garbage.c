/* The C library's code and frame information, read through seeded damage and at any address. */
#include "base/compiler.h"
#include "base/hash.h"
#include "decode/blame.h"
#include "decode/unwind.h"
#include "support/process_image.h"
#include "support/unit.h"

#include <gnu/libc-version.h>
#include <malloc.h>
#include <unistd.h>

enum {
    CODE_SPAN = 1 << 19
};

static struct nt_process_image intact;
static uint64_t damage_seed;
static uint64_t damage_period; /**< One byte in so many is damaged; 0 for none. */
static uint64_t read_count;

static size_t read_damaged(void *context, uint64_t address, void *out, size_t size)
{
    read_count++;
    const size_t got = intact.read(context, address, out, size);
    for (size_t i = 0; damage_period && i < got; i++) {
        const uint64_t noise = nt_hash_add(damage_seed, address + i);
        if (noise % damage_period == 0)
            ((uint8_t *)out)[i] = (uint8_t)(noise >> 40);
    }
    return got;
}

static struct nt_process_image damaged_image(uint64_t seed, uint64_t period)
{
    intact = nt_test_image_of(getpid());
    damage_seed = seed;
    damage_period = period;
    return (struct nt_process_image){read_damaged, intact.find_eh_frame_hdr, intact.context};
}

/** A function that lies near the start of the library's code, and that no sanitizer replaces. */
static uint64_t library_code(void)
{
    return (uint64_t)gnu_get_libc_version;
}

static struct nt_registers random_registers(uint64_t *seed)
{
    struct nt_registers registers = {.ip = library_code() + nt_random_next(seed) % CODE_SPAN,
                                     .flags = nt_random_next(seed),
                                     .fs_base = nt_random_next(seed)};
    for (unsigned number = 0; number < NT_REGISTER_COUNT; number++)
        registers.general[number] = nt_random_next(seed) >> nt_random_next(seed) % 64;
    return registers;
}

static bool is_consistent(const struct nt_blame *blame)
{
    return (!blame->base_only || blame->inferred) && (!blame->inferred || blame->addressed) &&
           (!blame->addressed || blame->load || blame->store) && (!blame->then_store || blame->load);
}

static void the_blamer_bears_damage(void)
{
    unsigned addressed = 0;
    for (uint64_t round = 0, seed = 1; round < 24; round++) {
        const struct nt_process_image image = damaged_image(round, 4U << round % 8);
        struct nt_blamer *blamer = nt_blamer_create(&image);
        for (unsigned place = 0; place < 40; place++) {
            struct nt_registers registers = random_registers(&seed);
            for (unsigned byte = 0; byte < 24; byte++, registers.ip++) {
                struct nt_blame stall, fault;
                nt_blamer_blame_stall(blamer, &registers, &stall);
                nt_blamer_blame_fault(blamer, &registers, &fault);
                NT_REQUIRE(is_consistent(&stall) && is_consistent(&fault) && fault.ip == registers.ip);
                addressed += stall.addressed;
            }
        }
        nt_blamer_destroy(blamer);
    }
    CU_ASSERT(addressed > 300);
}

static void the_unwinder_bears_damage(void)
{
    enum {
        WORDS = 200,
        STACK = 0x10000,
    };
    unsigned callers = 0;
    for (uint64_t round = 0, seed = 1; round < 200; round++) {
        const struct nt_process_image image = damaged_image(round, 8U << round % 10);
        struct nt_unwinder *unwinder = nt_unwinder_create(&image, 64);
        uint64_t words[WORDS], ips[16];
        for (size_t i = 0; i < WORDS; i++)
            words[i] = i % 5 ? random_registers(&seed).ip : STACK + nt_random_next(&seed) % sizeof words;
        const struct nt_stack_copy stack = {STACK, words, sizeof words - round % 8};
        for (unsigned walk = 0; walk < 20; walk++) {
            struct nt_registers registers = random_registers(&seed);
            registers.general[NT_RSP] = walk ? STACK : UINT64_MAX - 8;
            registers.general[NT_RBP] = words[5 * (size_t)walk];
            const size_t count = nt_unwinder_walk(unwinder, &registers, &stack, ips, NT_COUNT_OF(ips));
            NT_REQUIRE(count >= 1 && count <= NT_COUNT_OF(ips) && ips[0] == registers.ip);
            callers += (unsigned)count - 1;
        }
        nt_unwinder_destroy(unwinder);
    }
    CU_ASSERT(callers > 1000);
}

static void code_is_read_once_until_it_is_forgotten(void)
{
    const struct nt_process_image image = damaged_image(0, 0);
    struct nt_blamer *blamer = nt_blamer_create(&image);
    struct nt_unwinder *unwinder = nt_unwinder_create(&image, 16);
    const struct nt_registers registers = {.ip = library_code()};
    uint64_t blamer_reads[3], unwinder_reads[3], ips[2];
    for (int round = 0; round < 3; round++) {
        if (round == 2) {
            nt_blamer_forget(blamer);
            nt_unwinder_forget(unwinder);
        }
        read_count = 0;
        nt_blamer_blame_stall(blamer, &registers, &(struct nt_blame){0});
        blamer_reads[round] = read_count;
        nt_unwinder_walk(unwinder, &registers, &(struct nt_stack_copy){0}, ips, NT_COUNT_OF(ips));
        unwinder_reads[round] = read_count - blamer_reads[round];
    }
    CU_ASSERT(blamer_reads[0] > 0 && blamer_reads[1] == 0 && blamer_reads[2] == blamer_reads[0]);
    CU_ASSERT(unwinder_reads[0] > 0 && unwinder_reads[1] == 0 && unwinder_reads[2] == unwinder_reads[0]);
    nt_blamer_destroy(blamer);
    nt_unwinder_destroy(unwinder);
}

static size_t bytes_allocated(void)
{
#if __GLIBC_PREREQ(2, 33)
    const struct mallinfo2 heap = mallinfo2();
#else
    const struct mallinfo heap = mallinfo();
#endif
    return (size_t)heap.uordblks + (size_t)heap.hblkhd;
}

static void memory_is_bounded_however_many_addresses_come(void)
{
    const struct nt_process_image image = damaged_image(0, 0);
    const size_t before = bytes_allocated();
    struct nt_blamer *blamer = nt_blamer_create(&image);
    size_t peak = before;
    for (struct nt_registers registers = {.ip = library_code()}; registers.ip < library_code() + 50000;
         registers.ip++) {
        nt_blamer_blame_fault(blamer, &registers, &(struct nt_blame){0});
        if (registers.ip % 500 == 0)
            peak = NT_MAX(peak, bytes_allocated());
    }
    nt_blamer_destroy(blamer);
    if (peak == before)
        nt_test_skip("this allocator does not report its use");
    CU_ASSERT(peak - before < 2 << 20);
}

NT_TEST_MAIN(NT_TEST(the_blamer_bears_damage), NT_TEST(the_unwinder_bears_damage),
             NT_TEST(code_is_read_once_until_it_is_forgotten),
             NT_TEST(memory_is_bounded_however_many_addresses_come))

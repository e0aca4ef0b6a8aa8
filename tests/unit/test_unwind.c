#include "base/compiler.h"
#include "decode/unwind.h"
#include "support/process_image.h"
#include "support/unit.h"

#include <alloca.h>
#include <execinfo.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))

enum {
    MAX_DEPTH = 64
};

static struct {
    uint64_t ours[MAX_DEPTH];
    void *theirs[MAX_DEPTH];
    size_t our_count;
    size_t their_count;
} walks;

static size_t cache_entries = 256;

/** Walks twice, so that the second walk is served by the cache. */
static FRAME void walk_both_ways(void)
{
    struct nt_registers registers = {0};
    __asm__ volatile("lea 0(%%rip), %%rax; mov %%rax, %0; mov %%rsp, %1; mov %%rbp, %2"
                     : "=m"(registers.ip), "=m"(registers.general[NT_RSP]), "=m"(registers.general[NT_RBP])
                     :
                     : "rax");
    const uint64_t rsp = registers.general[NT_RSP];
    const uint64_t top = (uint64_t)environ; /* The kernel puts it above the first frame. */
    const struct nt_stack_copy stack = {rsp, (const void *)rsp, top - rsp};
    const struct nt_process_image image = nt_test_image_of(getpid());
    struct nt_unwinder *unwinder = nt_unwinder_create(&image, cache_entries);
    const size_t first_count = nt_unwinder_walk(unwinder, &registers, &stack, walks.ours, MAX_DEPTH);
    walks.our_count = nt_unwinder_walk(unwinder, &registers, &stack, walks.ours, MAX_DEPTH);
    CU_ASSERT_EQUAL(first_count, walks.our_count);
    nt_unwinder_destroy(unwinder);
    walks.their_count = (size_t)backtrace(walks.theirs, MAX_DEPTH);
}

/** How many of the C library's outer frames we lack; -1 if the frames that we have differ from its. */
static int missing_frames(void)
{
    size_t theirs = 0; /* A sanitizer puts a frame of its own on top. */
    while (theirs < walks.their_count && (uint64_t)walks.theirs[theirs] != walks.ours[1] + 1)
        theirs++;
    for (size_t ours = 1; ours < walks.our_count; ours++, theirs++)
        if (theirs >= walks.their_count || (uint64_t)walks.theirs[theirs] != walks.ours[ours] + 1)
            return -1;
    return (int)(walks.their_count - theirs);
}

static void keep(const void *memory)
{
    __asm__ volatile("" : : "r"(memory) : "memory");
}

static int compare_and_walk(const void *left, const void *right)
{
    walk_both_ways();
    return memcmp(left, right, 1);
}

static FRAME void with_variable_frame(size_t size)
{
    char *text = alloca(size);
    memset(text, 1, size);
    qsort(text, 3, 1, compare_and_walk);
    keep(text);
}

static FRAME void with_realigned_frame(size_t size)
{
    _Alignas(64) char aligned[64];
    keep(aligned);
    keep(alloca(size));
    with_variable_frame(size);
    keep(aligned);
}

static void walks_agree_with_the_c_library(void)
{
    for (cache_entries = 1; cache_entries <= 256; cache_entries *= 16) {
        with_realigned_frame(100 + cache_entries);
        CU_ASSERT(walks.our_count >= 8);
        CU_ASSERT_EQUAL(missing_frames(), 0);
    }
}

static void on_signal(int number)
{
    (void)number;
    walk_both_ways();
    keep(&walks);
}

static void a_walk_ends_at_a_signal_frame(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    raise(SIGUSR1);
    CU_ASSERT(walks.our_count >= 3);
    CU_ASSERT(missing_frames() > 0);
}

/* Functions that are never run. Their labels are the places of interrupts. */
__asm__(".pushsection .text\n"
        ".cfi_startproc; push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16\n"
        "mov %rsp, %rbp; .cfi_def_cfa_register rbp; call *%rax\n"
        "in_framed_caller: .cfi_remember_state; pop %rbp; .cfi_def_cfa rsp, 8\n"
        "after_pop: ret; .cfi_restore_state\n"
        "after_restore: nop; .cfi_endproc\n"
        ".p2align 4; .cfi_startproc\n"
        ".cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22\n"
        "plt_stub: .fill 16, 1, 0x90; .cfi_endproc\n"
        ".cfi_startproc; .cfi_escape 0x10, 6, 2, 0x76, 0; .cfi_escape 0x0f, 3, 0x76, 0x78, 0x06\n"
        "in_realigned: nop; .cfi_def_cfa r10, 0\n"
        "with_cfa_in_r10: nop; .cfi_def_cfa rsp, 8\n"
        "at_realigned_return: ret; .cfi_endproc\n"
        "without_entry: nop\n"
        ".popsection");
extern const char in_framed_caller[], after_pop[], after_restore[], plt_stub[], in_realigned[],
    with_cfa_in_r10[], at_realigned_return[], without_entry[];

enum {
    STACK = 0x10000,
    OUTERMOST = 0x1234,
};

/** A made-up stack: a return to `in_framed_caller` in word 3, whose frame is at word 6. */
static size_t walk_from(const char *ip, uint64_t rsp_word, uint64_t rbp_word, size_t word_count)
{
    const uint64_t words[] = {
        STACK + 4 * 8, STACK + 6 * 8, STACK + 6 * 8, (uint64_t)in_framed_caller, 0, 0, 0, OUTERMOST};
    const struct nt_stack_copy stack = {STACK + 8 * rsp_word, words + rsp_word, 8 * (word_count - rsp_word)};
    struct nt_registers registers = {.ip = (uint64_t)ip};
    registers.general[NT_RSP] = stack.address;
    registers.general[NT_RBP] = STACK + 8 * rbp_word;
    const struct nt_process_image image = nt_test_image_of(getpid());
    struct nt_unwinder *unwinder = nt_unwinder_create(&image, 16);
    uint64_t ips[4];
    const size_t count = nt_unwinder_walk(unwinder, &registers, &stack, ips, NT_COUNT_OF(ips));
    const uint64_t expected[] = {registers.ip, (uint64_t)in_framed_caller - 1, OUTERMOST - 1, 0};
    CU_ASSERT(memcmp(ips, expected, count * sizeof *ips) == 0);
    CU_ASSERT_EQUAL(nt_unwinder_walk(unwinder, &registers, &stack, NULL, 0), 0);
    nt_unwinder_destroy(unwinder);
    return count;
}

static void rules_hold_within_epilogues_and_stubs(void)
{
    CU_ASSERT_EQUAL(walk_from(after_pop, 3, 6, 8), 3);
    CU_ASSERT_EQUAL(walk_from(after_restore, 0, 2, 8), 3);
    CU_ASSERT_EQUAL(walk_from(plt_stub + 6, 3, 6, 8), 3);
    CU_ASSERT_EQUAL(walk_from(plt_stub + 11, 2, 6, 8), 3);
    CU_ASSERT_EQUAL(walk_from(in_realigned, 0, 1, 8), 3);
    CU_ASSERT_EQUAL(walk_from(at_realigned_return, 3, 6, 8), 3);
}

static void a_walk_ends_where_it_cannot_be_sure(void)
{
    CU_ASSERT_EQUAL(walk_from(with_cfa_in_r10, 3, 6, 8), 1);
    CU_ASSERT_EQUAL(walk_from(without_entry, 3, 6, 8), 1);
    CU_ASSERT_EQUAL(walk_from(after_pop, 3, 6, 7), 2);
    CU_ASSERT_EQUAL(walk_from(after_pop, 3, 6, 3), 1);
    CU_ASSERT_EQUAL(walk_from(after_pop, 3, 1, 8), 2); /* The caller's frame would lie below. */
}

NT_TEST_MAIN(NT_TEST(walks_agree_with_the_c_library), NT_TEST(a_walk_ends_at_a_signal_frame),
             NT_TEST(rules_hold_within_epilogues_and_stubs), NT_TEST(a_walk_ends_where_it_cannot_be_sure))

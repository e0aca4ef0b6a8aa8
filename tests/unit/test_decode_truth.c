/*
 * Single-steps library code, and takes every step for a timer interrupt. The processor is the judge: each
 * instruction runs again in a witness, a twin process whose data is all protected, and the address of the
 * witness's fault is the address that the instruction really uses.
 */
#include "base/compiler.h"
#include "base/hash.h"
#include "decode/blame.h"
#include "decode/unwind.h"
#include "support/process_image.h"
#include "support/unit.h"

#include <errno.h>
#include <math.h>
#include <regex.h>
#include <sched.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#if __has_include(<sys/rseq.h>)
#include <sys/rseq.h>
#endif

enum {
    DEFAULT_STEPS = 60000,
    SYSCALL_OPCODE = 0x050f,
};

static int compare_text(const void *left, const void *right)
{
    return strcmp(left, right);
}

static void use_the_libraries(uint64_t *seed)
{
    static char words[8][40], block[2][6000];
    void *tree = NULL;
    for (size_t i = 0; i < NT_COUNT_OF(words); i++) {
        const double x = (double)(nt_random_next(seed) % 100000) / 977;
        snprintf(words[i], sizeof words[i], i % 2 ? "%.9g %zx" : "%f %zu",
                 pow(x, 1.7) + sin(x) * exp(-x) + log1p(x), i);
        errno = (int)strtod(words[i], NULL);
        const size_t size = nt_random_next(seed) % (i ? 600 : sizeof block[0]);
        memset(block[0], (int)i, size);
        memmove(block[1], block[0], size);
        tsearch(words[i], &tree, compare_text);
    }
    for (size_t i = 0; i < NT_COUNT_OF(words); i++)
        tdelete(words[i], &tree, compare_text);
    qsort(words, NT_COUNT_OF(words), sizeof words[0], compare_text);
    regex_t pattern;
    if (regcomp(&pattern, "[1-4]+\\.", REG_EXTENDED) == 0) {
        errno = regexec(&pattern, words[3], 0, NULL, 0);
        regfree(&pattern);
    }
    struct tm date;
    strftime(block[0], sizeof block[0], "%c", gmtime_r(&(time_t){(time_t)(*seed >> 34)}, &date));
}

static __attribute__((noinline, noreturn)) void work_for_ever(void)
{
    for (uint64_t seed = 1;;)
        use_the_libraries(&seed);
}

/** The kernel writes to a thread's rseq area whenever it resumes it, which a witness could not bear. */
static void leave_rseq(void)
{
#if __has_include(<sys/rseq.h>)
    syscall(SYS_rseq, (char *)__builtin_thread_pointer() + __rseq_offset, NT_MAX(__rseq_size, 32),
            RSEQ_FLAG_UNREGISTER, RSEQ_SIG);
#endif
}

/** A stopped child, or 0 where tracing is forbidden. */
static pid_t start_child(void)
{
    use_the_libraries(&(uint64_t){0}); /* Or else the child would spend its steps on lazy binding. */
    const pid_t child = fork();
    if (child == 0) {
        leave_rseq();
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
            _exit(1);
        raise(SIGSTOP);
        work_for_ever();
    }
    int status;
    NT_REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    return WIFSTOPPED(status) && ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_EXITKILL) == 0 ? child : 0;
}

static void end_child(pid_t child)
{
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

/** Gives the signal that stopped the child. */
static int step(pid_t child)
{
    int status;
    if (ptrace(PTRACE_SINGLESTEP, child, NULL, NULL) != 0 || waitpid(child, &status, 0) != child ||
        !WIFSTOPPED(status))
        abort();
    return WSTOPSIG(status);
}

static struct user_regs_struct registers_of(pid_t child)
{
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, child, NULL, &registers) != 0)
        abort();
    return registers;
}

static int step_from(pid_t child, struct user_regs_struct registers)
{
    registers.orig_rax = ~0ULL; /* No system call is to be restarted. */
    ptrace(PTRACE_SETREGS, child, NULL, &registers);
    return step(child);
}

static bool is_system_call(pid_t child, uint64_t ip)
{
    return (ptrace(PTRACE_PEEKTEXT, child, ip, NULL) & 0xffff) == SYSCALL_OPCODE;
}

/** The witness has stopped just after a system call instruction, which is made to call mprotect. */
static void protect_all_data(pid_t witness)
{
    struct user_regs_struct call = registers_of(witness);
    call.rip -= 2;
    NT_REQUIRE(is_system_call(witness, call.rip));
    FILE *maps = fopen("/proc/self/maps", "r");
    NT_REQUIRE(maps != NULL);
    for (char line[4400], *rest; fgets(line, sizeof line, maps);) {
        call.rax = SYS_mprotect;
        call.rdi = strtoull(line, &rest, 16);
        call.rsi = strtoull(rest + 1, &rest, 16) - call.rdi;
        call.rdx = PROT_NONE;
        if (rest[3] != 'x')
            step_from(witness, call);
    }
    fclose(maps);
}

/** The address that the instruction at rip uses first, or 0 if it uses none. */
static uint64_t true_address(pid_t witness, struct user_regs_struct registers)
{
    siginfo_t fault;
    if (is_system_call(witness, registers.rip) || step_from(witness, registers) != SIGSEGV ||
        ptrace(PTRACE_GETSIGINFO, witness, NULL, &fault) != 0)
        return 0;
    return (uint64_t)fault.si_addr;
}

static struct nt_registers as_sample(const struct user_regs_struct *r)
{
    return (struct nt_registers){
        .general = {r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi, r->rdi, r->r8, r->r9, r->r10,
                    r->r11, r->r12, r->r13, r->r14, r->r15},
        .ip = r->rip,
        .flags = r->eflags,
        .fs_base = r->fs_base,
    };
}

struct executed {
    struct user_regs_struct registers;
    uint64_t address;
};

struct score {
    unsigned accesses;
    unsigned exact;
    unsigned wrong;
    unsigned inferred;
    unsigned inferred_equal;
};

/** @p recent holds the interrupted instruction, the one before, and the one before that. */
static void judge(struct score *score, pid_t witness, const struct nt_blame *blame,
                  const struct executed *recent, size_t count)
{
    uint64_t truth = 0;
    for (size_t age = count; age-- > 0;) {
        if (recent[age].registers.rip != blame->ip)
            continue;
        truth = recent[age].address;
        /* A copy faults on its source first. Given a readable one, it shows its destination. */
        if (blame->store && !blame->load && truth == recent[age].registers.rsi && truth != blame->address) {
            struct user_regs_struct readable = recent[age].registers;
            readable.rsi = readable.rip;
            truth = true_address(witness, readable);
        }
    }
    if (blame->inferred) {
        score->inferred++;
        score->inferred_equal += truth == blame->address;
    } else if (blame->addressed) {
        score->exact++;
        if (truth != blame->address && score->wrong++ < 10)
            printf("\nat %llx: blamed %lx with %lx, but it was %lx", recent[0].registers.rip, blame->ip,
                   blame->address, truth);
    }
}

static void check(const char *name, const struct score *score, double least_coverage)
{
    printf("\n%s: %u accesses, %u called exact, %u of those wrong; %u inferred, %u of those equal\n", name,
           score->accesses, score->exact, score->wrong, score->inferred, score->inferred_equal);
    CU_ASSERT(score->accesses > 5000);
    CU_ASSERT(score->exact >= least_coverage * score->accesses);
    CU_ASSERT(score->wrong <= score->exact / 1000);
}

/** Steps are far quicker when tracer and child share a processor. */
static void stay_on_this_cpu(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

static long steps_wanted(void)
{
    const char *text = getenv("NUMATRACE_TEST_STEPS");
    return text ? strtol(text, NULL, 10) : DEFAULT_STEPS;
}

static void exact_addresses_are_the_ones_that_the_processor_uses(void)
{
    stay_on_this_cpu();
    const pid_t worker = start_child(), witness = worker ? start_child() : 0;
    if (!witness) {
        nt_test_skip("ptrace is not permitted");
        return;
    }
    protect_all_data(witness);
    const struct nt_process_image image = nt_test_image_of(worker);
    struct nt_blamer *blamer = nt_blamer_create(&image);
    struct score stalls = {0}, faults = {0};
    struct executed recent[3] = {0};
    for (long left = steps_wanted(); left > 0; left--) {
        memmove(recent + 1, recent, 2 * sizeof *recent);
        recent[0].registers = registers_of(worker);
        recent[0].address = true_address(witness, recent[0].registers);
        faults.accesses = stalls.accesses += recent[0].address != 0;

        const struct nt_registers sample = as_sample(&recent[0].registers);
        struct nt_blame blame;
        nt_blamer_blame_stall(blamer, &sample, &blame);
        judge(&stalls, witness, &blame, recent, NT_COUNT_OF(recent));
        nt_blamer_blame_fault(blamer, &sample, &blame);
        judge(&faults, witness, &blame, recent, 1);
        if (step(worker) != SIGTRAP)
            abort();
    }
    check("stalls", &stalls, 0.7);
    check("faults", &faults, 0.95);
    nt_blamer_destroy(blamer);
    end_child(worker);
    end_child(witness);
}

/** At every step, so also within prologues, epilogues and PLT stubs. */
static void every_walk_is_a_part_of_the_true_stack(void)
{
    stay_on_this_cpu();
    const pid_t worker = start_child();
    if (!worker) {
        nt_test_skip("ptrace is not permitted");
        return;
    }
    struct user_regs_struct now = registers_of(worker);
    for (; now.rip != (uint64_t)work_for_ever; now = registers_of(worker))
        step(worker);
    const struct nt_process_image image = nt_test_image_of(worker);
    struct nt_unwinder *unwinder = nt_unwinder_create(&image, 256);

    /* The true stack is kept by watching: a call pushes an address just past itself, and goes elsewhere. */
    struct {
        uint64_t slot, return_address;
    } calls[64];
    static uint8_t copy[1 << 16];
    const uint64_t top = now.rsp;
    size_t depth = 0;
    unsigned walks = 0, complete = 0, wrong = 0;
    for (; walks < steps_wanted() / 2; walks++) {
        const struct user_regs_struct before = now;
        step(worker);
        now = registers_of(worker);
        const uint64_t pushed = (uint64_t)ptrace(PTRACE_PEEKDATA, worker, now.rsp, NULL);
        while (depth && calls[depth - 1].slot < now.rsp)
            depth--;
        if (now.rsp == before.rsp - 8 && pushed - before.rip - 2 < 14 && pushed != now.rip &&
            depth < NT_COUNT_OF(calls)) {
            calls[depth].slot = now.rsp;
            calls[depth++].return_address = pushed;
        }

        const struct nt_registers sample = as_sample(&now);
        const struct nt_stack_copy stack = {
            now.rsp, copy, image.read(image.context, now.rsp, copy, NT_MIN(top - now.rsp, sizeof copy))};
        uint64_t ips[NT_COUNT_OF(calls) + 2];
        const size_t count = nt_unwinder_walk(unwinder, &sample, &stack, ips, NT_COUNT_OF(ips));
        complete += count == depth + 1;
        for (size_t i = 1; i < count; i++)
            wrong += i > depth || ips[i] != calls[depth - i].return_address - 1;
    }
    printf("\n%u walks, %u complete, %u wrong frames\n", walks, complete, wrong);
    CU_ASSERT(complete >= 0.95 * walks);
    CU_ASSERT(wrong <= walks / 1000);
    nt_unwinder_destroy(unwinder);
    end_child(worker);
}

NT_TEST_MAIN(NT_TEST(exact_addresses_are_the_ones_that_the_processor_uses),
             NT_TEST(every_walk_is_a_part_of_the_true_stack))

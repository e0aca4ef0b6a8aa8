/*
 * Sampling where perf is forbidden: a CPU-time timer per thread, whose signal handler copies the registers.
 *
 * The signal is one that glibc keeps for itself (to tell threads of setuid). A program can neither block it,
 * wait for it nor install a handler for it, so its own use of signals and ours cannot meet. glibc's handler
 * is chained, as is that of the other numatrace library if both are loaded. Neither is ever unloaded.
 */
#include "base/file.h"
#include "base/memory.h"
#include "base/page.h"
#include "base/ring.h"
#include "samplers/sampler.h"
#include "samplers/thread_clock.h"

#include <cpuid.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    TIMER_SIGNAL = 33,
    RING_SIZE = 128 << 10,
    RING_SIZE_WITH_STACKS = 512 << 10,
    RESUME_FLAG = 1 << 16,
    HYPERVISOR_LEAF = 0x40000000,
    SEATS_PER_ROW = 256,
    LARGEST_STAT_FILE = 4096,
    MINOR_FAULTS_FIELD = 10,
    MAJOR_FAULTS_FIELD = 12,
    LEAST_FILLING_READ = 256 << 10,
    MOST_FAULTS_OF_TICK = 8192
};

struct usage {
    uint64_t faults;
    uint64_t user_time;
    uint64_t system_time;
};

struct tick {
    struct nt_raw_sample sample; /* Its pointers are set by the reader. */
    struct nt_registers registers;
    unsigned char stack[];
};

/**
 * What a timer's signal carries: a pointer to its stream that can be cleared. It is never freed, since a
 * signal may still be on its way when the timer is deleted.
 */
struct seat {
    _Atomic(struct signal_stream *) stream; /* NULL while the seat is free. */
    _Atomic uint32_t handlers;              /* That may be using the stream. */
};

struct row_of_seats {
    struct seat seats[SEATS_PER_ROW];
    _Atomic(struct row_of_seats *) next;
};

struct signal_stream {
    struct nt_stream stream;
    struct seat *seat;
    _Atomic uint64_t lost;
    struct nt_sampled_thread thread;
    int timer;
    uint64_t period;
    bool stacks;
    bool kernel;
    bool has_usage;
    struct usage usage;
    struct nt_ring ring;
    unsigned char ring_bytes[];
};

/** As the kernel takes it; glibc's sigaction() refuses this signal. */
struct kernel_action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static struct kernel_action chained_action;
static bool lacks_resume_flag;
static struct row_of_seats first_row;
/* For installing the handler and taking seats. */
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

static struct usage usage_of(pid_t tid, uint64_t faults)
{
    const uint64_t user_time = nt_clock_read(nt_thread_clock(tid, NT_CLOCK_USER_TICKS));
    const uint64_t time = nt_clock_read(nt_thread_clock(tid, NT_CLOCK_TICKS));
    return (struct usage){faults, user_time, time - NT_MIN(user_time, time)};
}

/** A new thread often fills its data before its first tick. Without /proc, the counts begin at that tick. */
static void begin_usage(struct signal_stream *stream)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", (int)stream->thread.tid);
    char *stat = nt_file_read(path, LARGEST_STAT_FILE, NULL);
    /* The fields are numbered as in proc(5). The second, the name, may hold anything. */
    const char *field = stat ? strrchr(stat, ')') : NULL;
    uint64_t faults = 0;
    for (int number = 3; field && number <= MAJOR_FAULTS_FIELD; number++) {
        field = strchr(field + 1, ' ');
        if (field && (number == MINOR_FAULTS_FIELD || number == MAJOR_FAULTS_FIELD))
            faults += strtoull(field, NULL, 10);
    }
    stream->has_usage = field != NULL;
    stream->usage = usage_of(stream->thread.tid, faults);
    nt_free(stat);
}

/** What the calling thread has used since its last tick. */
static struct usage usage_since_last_tick(struct signal_stream *stream)
{
    struct rusage counts = {0};
    getrusage(RUSAGE_THREAD, &counts);
    struct usage now = usage_of(0, (uint64_t)(counts.ru_minflt + counts.ru_majflt));
    const struct usage last = stream->has_usage ? stream->usage : now;
    now.faults = NT_MAX(now.faults, last.faults);
    now.system_time = NT_MAX(now.system_time, last.system_time);
    stream->usage = now;
    stream->has_usage = true;
    return (struct usage){now.faults - last.faults, now.user_time - last.user_time,
                          now.system_time - last.system_time};
}

static void copy_registers(const greg_t *saved, struct nt_registers *registers)
{
    static const int order[NT_REGISTER_COUNT] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                                 REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                 REG_R12, REG_R13, REG_R14, REG_R15};
    for (size_t i = 0; i < NT_REGISTER_COUNT; i++)
        registers->general[i] = (uint64_t)saved[order[i]];
    registers->ip = (uint64_t)saved[REG_RIP];
    registers->flags = (uint64_t)saved[REG_EFL];
}

/** Whether the system call that ends at @p ip is read or pread. Its number is left only in the code. */
static bool follows_read(uint64_t ip)
{
    static const unsigned char read_code[] = {0x31, 0xc0, 0x0f, 0x05};
    static const unsigned char pread_code[] = {0xb8, SYS_pread64, 0, 0, 0, 0x0f, 0x05};
    const unsigned char *end = (const unsigned char *)ip;
    return ip % NT_PAGE_SIZE >= sizeof pread_code &&
           (memcmp(end - sizeof read_code, read_code, sizeof read_code) == 0 ||
            memcmp(end - sizeof pread_code, pread_code, sizeof pread_code) == 0);
}

/** The program may have taken the faults just before the read, unless they match it or are too many. */
static bool faults_are_of(uint64_t bytes, uint64_t faults)
{
    const uint64_t pages = bytes / NT_PAGE_SIZE, slack = pages / 16;
    return bytes >= LEAST_FILLING_READ && faults >= pages - slack &&
           (faults <= pages + slack || pages > MOST_FAULTS_OF_TICK);
}

/** The middle of the buffer, if the tick fell in a read that faulted its pages in; else 0. */
static uint64_t freshly_read(const struct nt_registers *registers, const struct usage *used)
{
    const uint64_t bytes = registers->general[NT_RAX];
    const bool fills = registers->general[NT_RCX] == registers->ip && bytes <= registers->general[NT_RDX] &&
                       faults_are_of(bytes, used->faults) && follows_read(registers->ip);
    return fills ? registers->general[NT_RSI] + bytes / 2 : 0;
}

/** A tick that fell in the kernel is delivered on the way out, so it must be told from one in the program. */
static enum nt_raw_kind classify(const struct signal_stream *stream, const struct nt_registers *registers,
                                 const struct usage *used)
{
    const bool after_system_call = registers->general[NT_RCX] == registers->ip;
    if (after_system_call)
        return stream->kernel ? NT_RAW_STALL : NT_RAW_UNUSED;
    /* The CPU sets the resume flag on a fault. The tick's mode is a poor substitute: it also counts the
     * scheduler's and the interrupts' time as the kernel's. */
    const bool restarts =
        lacks_resume_flag ? used->system_time > used->user_time : (registers->flags & RESUME_FLAG) != 0;
    return used->faults > 0 && restarts ? NT_RAW_FAULT : NT_RAW_STALL;
}

static size_t stack_bytes_to_copy(const struct signal_stream *stream, enum nt_raw_kind kind, uint64_t sp)
{
    if (sp < stream->thread.stack_low || sp >= stream->thread.stack_high)
        return 0;
    const uint64_t wanted = stream->stacks         ? NT_STACK_BYTES_OF_SAMPLE
                            : kind == NT_RAW_FAULT ? 4 * NT_STACK_BYTES_OF_FAULT
                                                   : 0;
    return NT_MIN(wanted, stream->thread.stack_high - sp) & ~(sizeof(uint64_t) - 1);
}

static void record_tick(struct signal_stream *stream, const ucontext_t *context, int overruns)
{
    struct nt_registers registers = {0};
    copy_registers(context->uc_mcontext.gregs, &registers);
    const struct usage used = usage_since_last_tick(stream);
    const uint64_t buffer = freshly_read(&registers, &used);
    const enum nt_raw_kind kind = buffer ? NT_RAW_FAULT : classify(stream, &registers, &used);
    const uint64_t sp = registers.general[NT_RSP];
    const size_t stack_size = stack_bytes_to_copy(stream, kind, sp);
    struct tick *tick = nt_ring_reserve(&stream->ring, sizeof *tick + stack_size, 0);
    if (!tick) {
        atomic_fetch_add_explicit(&stream->lost, 1, memory_order_relaxed);
        return;
    }
    tick->registers = registers;
    tick->sample = (struct nt_raw_sample){
        .kind = kind,
        .time = nt_now(),
        .weight = kind == NT_RAW_FAULT ? used.faults : stream->period * (1 + (uint64_t)overruns),
        .cpu = (uint32_t)sched_getcpu(),
        .flags = (kind == NT_RAW_FAULT ? NT_ACCESS_ESTIMATED : 0) | (buffer ? NT_ACCESS_ADDRESSED : 0),
        .address = buffer,
        .stack = {.address = sp, .size = stack_size},
        .faults = used.faults,
        .system_time = used.system_time,
    };
    if (stack_size > 0)
        memcpy(tick->stack, (const void *)sp, stack_size);
    nt_ring_commit(&stream->ring, sizeof *tick + stack_size);
}

static bool is_seat(const void *pointer)
{
    for (const struct row_of_seats *row = &first_row; row; row = atomic_load(&row->next))
        if ((uintptr_t)pointer - (uintptr_t)row->seats < sizeof row->seats)
            return true;
    return false;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    struct seat *seat = info->si_value.sival_ptr;
    if (info->si_code != SI_TIMER || !is_seat(seat)) {
        chained_action.handler(number, info, context);
        return;
    }
    const int interrupted_errno = errno;
    atomic_fetch_add(&seat->handlers, 1);
    struct signal_stream *stream = atomic_load(&seat->stream);
    if (stream && stream->thread.tid == syscall(SYS_gettid))
        record_tick(stream, context, info->si_overrun);
    atomic_fetch_sub(&seat->handlers, 1);
    errno = interrupted_errno;
}

static bool is_emulated_by_qemu(void)
{
    unsigned leaves, name[3];
    __cpuid(HYPERVISOR_LEAF, leaves, name[0], name[1], name[2]);
    return memcmp(name, "TCGTCGTCGTCG", sizeof name) == 0;
}

static bool install_handler(struct nt_error *error)
{
    struct kernel_action action;
    if (syscall(SYS_rt_sigaction, TIMER_SIGNAL, NULL, &action, sizeof action.mask) != 0)
        return nt_fail(error, "cannot look at the timer's signal: %s", strerror(errno));
    /* glibc installed its own with the first thread, which was the collector at the latest. */
    if (!(action.flags & SA_SIGINFO) || !action.restorer)
        return nt_fail(error, "the C library does not reserve signal %d as glibc does", TIMER_SIGNAL);
    chained_action = action;
    lacks_resume_flag = is_emulated_by_qemu();
    action.handler = on_signal;
    action.flags |= SA_RESTART | SA_ONSTACK;
    action.mask = UINT64_MAX; /* A handler of the program's could jump out of ours. */
    return syscall(SYS_rt_sigaction, TIMER_SIGNAL, &action, NULL, sizeof action.mask) == 0 ||
           nt_fail(error, "cannot handle the timer's signal: %s", strerror(errno));
}

static bool start_timer(struct signal_stream *stream, struct nt_error *error)
{
    struct sigevent delivery = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL};
    delivery.sigev_value.sival_ptr = stream->seat;
    delivery._sigev_un._tid = stream->thread.tid;
    if (syscall(SYS_timer_create, nt_thread_clock(stream->thread.tid, NT_CLOCK_RUN_TIME), &delivery,
                &stream->timer) != 0)
        return nt_fail(error, "cannot create a CPU-time timer: %s%s", strerror(errno),
                       errno == EAGAIN ? "; raise `ulimit -i`" : "");
    const struct itimerspec times = {nt_timespec(stream->period), nt_timespec(stream->period)};
    if (syscall(SYS_timer_settime, stream->timer, 0, &times, NULL) == 0)
        return true;
    nt_error_set(error, "cannot start a CPU-time timer: %s", strerror(errno));
    syscall(SYS_timer_delete, stream->timer);
    return false;
}

/** NULL when memory runs out. */
static struct seat *find_free_seat(void)
{
    for (struct row_of_seats *row = &first_row; row; row = atomic_load(&row->next)) {
        for (struct seat *seat = row->seats; seat < row->seats + SEATS_PER_ROW; seat++)
            if (!atomic_load(&seat->stream))
                return seat;
        if (!atomic_load(&row->next))
            atomic_store(&row->next, nt_alloc(1, sizeof *row));
    }
    return NULL;
}

/** Lets signals reach @p stream. */
static bool connect_stream(struct signal_stream *stream, struct nt_error *error)
{
    /* Only once: a handler that was installed over ours calls ours, so we must not call it. */
    static bool installed;
    pthread_mutex_lock(&opening);
    installed = installed || install_handler(error);
    stream->seat = installed ? find_free_seat() : NULL;
    if (stream->seat)
        atomic_store(&stream->seat->stream, stream);
    else if (installed)
        nt_error_set(error, "out of memory");
    pthread_mutex_unlock(&opening);
    return stream->seat != NULL;
}

static void destroy_stream(struct signal_stream *stream)
{
    if (stream->seat) {
        atomic_store(&stream->seat->stream, NULL);
        while (atomic_load(&stream->seat->handlers) > 0)
            nanosleep(&(struct timespec){.tv_nsec = 50 * NT_MICROSECOND}, NULL);
    }
    nt_free(stream);
}

static struct nt_stream *signal_open(struct nt_sampler_plan *plan, const struct nt_settings *settings,
                                     const struct nt_sampled_thread *thread, struct nt_error *error)
{
    (void)plan;
    const size_t ring_size = settings->stacks ? RING_SIZE_WITH_STACKS : RING_SIZE;
    struct signal_stream *stream =
        nt_alloc(1, sizeof *stream + ring_size + sizeof(struct tick) + NT_STACK_BYTES_OF_SAMPLE);
    if (!stream) {
        nt_error_set(error, "out of memory");
        return NULL;
    }
    stream->stream = (struct nt_stream){.sampler = &nt_signal_sampler, .descriptor = -1};
    stream->thread = *thread;
    stream->period = NT_SECOND / settings->rate;
    stream->stacks = settings->stacks;
    stream->kernel = settings->kernel;
    nt_ring_init(&stream->ring, stream->ring_bytes, ring_size);
    begin_usage(stream);
    if (connect_stream(stream, error) && start_timer(stream, error))
        return &stream->stream;
    destroy_stream(stream);
    return NULL;
}

static void signal_drain(struct nt_stream *base, uint64_t horizon, const struct nt_sample_sink *sink)
{
    struct signal_stream *stream = (struct signal_stream *)base;
    for (const struct tick *tick; (tick = nt_ring_peek(&stream->ring)) && tick->sample.time <= horizon;) {
        struct nt_raw_sample sample = tick->sample;
        sample.registers = &tick->registers;
        sample.stack.bytes = tick->stack;
        sink->take(sink->context, &sample);
        nt_ring_pop(&stream->ring, sizeof *tick + sample.stack.size);
    }
    sink->tallies[NT_TALLY_LOST_RING_FULL] += atomic_exchange(&stream->lost, 0);
}

static void signal_close(struct nt_stream *base, uint64_t *tallies)
{
    struct signal_stream *stream = (struct signal_stream *)base;
    syscall(SYS_timer_delete, stream->timer);
    tallies[NT_TALLY_LOST_RING_FULL] += atomic_exchange(&stream->lost, 0);
    destroy_stream(stream);
}

const struct nt_sampler nt_signal_sampler = {.name = "signal",
                                             .unit = NT_UNIT_NANOSECONDS,
                                             .open = signal_open,
                                             .drain = signal_drain,
                                             .close = signal_close};

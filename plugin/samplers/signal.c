/*
 * Sampling where perf is forbidden: a CPU-time timer per thread, whose signal handler copies the registers.
 *
 * The signal is one that glibc keeps for itself (to tell threads of setuid). A program can neither block it,
 * wait for it nor install a handler for it, so its own use of signals and ours cannot meet. glibc's handler
 * is chained, as is that of the other numatrace library if both are loaded. Neither is ever unloaded.
 */
#include "base/memory.h"
#include "base/ring.h"
#include "samplers/sampler.h"
#include "samplers/thread_clock.h"
#include "samplers/tick_meter.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    TIMER_SIGNAL = 33,
    RING_SIZE = 128 << 10,
    RING_SIZE_WITH_STACKS = 512 << 10,
    SEATS_PER_ROW = 256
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
    struct nt_tick_meter meter;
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
static struct row_of_seats first_row;
/* For installing the handler and taking seats. */
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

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
    const struct nt_raw_sample sample =
        nt_tick_meter_read(&stream->meter, &registers, stream->period * (1 + (uint64_t)overruns));
    const uint64_t sp = registers.general[NT_RSP];
    const size_t stack_size = stack_bytes_to_copy(stream, sample.kind, sp);
    struct tick *tick = nt_ring_reserve(&stream->ring, sizeof *tick + stack_size, 0);
    if (!tick) {
        atomic_fetch_add_explicit(&stream->lost, 1, memory_order_relaxed);
        return;
    }
    tick->registers = registers;
    tick->sample = sample;
    tick->sample.time = nt_now();
    tick->sample.cpu = (uint32_t)sched_getcpu();
    tick->sample.stack = (struct nt_stack_copy){.address = sp, .size = stack_size};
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

static bool install_handler(struct nt_error *error)
{
    struct kernel_action action;
    if (syscall(SYS_rt_sigaction, TIMER_SIGNAL, NULL, &action, sizeof action.mask) != 0)
        return nt_fail(error, "cannot look at the timer's signal: %s", strerror(errno));
    /* glibc installed its own with the first thread, which was the collector at the latest. */
    if (!(action.flags & SA_SIGINFO) || !action.restorer)
        return nt_fail(error, "the C library does not reserve signal %d as glibc does", TIMER_SIGNAL);
    chained_action = action;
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
    nt_ring_init(&stream->ring, stream->ring_bytes, ring_size);
    nt_tick_meter_init(&stream->meter, thread->tid, settings->kernel);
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

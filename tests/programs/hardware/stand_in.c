/*
 * Preloaded after numatrace, this stands in for the kernel of a machine that has a PMU: its files in sysfs,
 * its rules for opening events, and its side of the rings. Software events remain the real kernel's.
 *
 * $STAND_IN is a folder made by support/pmus.py. Each event that is opened adds a line to its file `opened`.
 */
#include "stand_in.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define FORMAT_LOST (1 << 4)
#define SAMPLE_DATA_PAGE_SIZE (1 << 22)
#define KERNEL_SPACE(ip) ((ip) >> 63)
enum {
    MOST = 512,
    PAGE = 4096,
    ATOM_TYPE = 10,
    STACK_BYTES = 768,
    NO_SOURCE = 0x5080021,
    ZEN3_CACHE = 0x29088842
};
enum role {
    AUX,
    LOADS,
    STORES,
    MISSES,
    IBS,
    COUNTER
};

/* An event that the machine knows. */
static struct rule {
    unsigned type, role;
    unsigned long config, counts_per_second, percent_running;
} rules[MOST];
static size_t rule_count;
static int version, paranoid, max_precise, max_rate, silent, zen4, hybrid, main_thread_only, later_max_rate;

static struct event {
    const struct rule *rule; /* NULL once closed. */
    struct perf_event_attr attr;
    int descriptor;
    pid_t opener, tid; /* The collector has a table of descriptors of its own. */
    int cpu;
    uint64_t opened_at, lost;
    struct perf_event_mmap_page *ring;
    size_t ring_size;
    struct event *output;
} events[MOST];
static size_t event_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// NOLINTBEGIN(bugprone-narrowing-conversions, cert-err34-c, readability-inconsistent-declaration-*)

static long raw_call(long number, const long a[6])
{
    register long r10 __asm__("r10") = a[3], r8 __asm__("r8") = a[4], r9 __asm__("r9") = a[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a[0]), "S"(a[1]), "d"(a[2]), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number < 0 && number > -PAGE ? (errno = (int)-number, -1) : number;
}
#define RAW(name, ...) raw_call(SYS_##name, (const long[6]){__VA_ARGS__})

static pid_t own_tid(void)
{
    return RAW(gettid, 0);
}

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static int open_below(const char *path, int flags)
{
    char below[PATH_MAX];
    snprintf(below, sizeof below, "%s%s", getenv("STAND_IN"), path);
    return RAW(open, (long)below, flags, 0666);
}

int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    const int mode = va_arg(arguments, int);
    va_end(arguments);
    const bool described = strstr(path, "/sys/bus/event_source") == path || strstr(path, "/cpu/modalias") ||
                           strstr(path, "/proc/sys/kernel/perf_event") == path ||
                           strstr(path, "/topology/physical_package_id");
    return described ? open_below(path, flags) : RAW(open, (long)path, flags, mode);
}

static void read_rules(void)
{
    static char text[1 << 15];
    const int file = open_below("/rules", O_RDONLY);
    RAW(read, file, (long)text, sizeof text - 1);
    RAW(close, file);
    sscanf(text, "%d %d %d %d %d %d %d %d %d", &version, &paranoid, &max_precise, &max_rate, &silent, &zen4,
           &hybrid, &main_thread_only, &later_max_rate);
    for (const char *line = strchr(text, '\n'); line && line[1]; line = strchr(line + 1, '\n')) {
        struct rule *rule = &rules[rule_count++];
        sscanf(line, "%u %u %lu %lu %lu", &rule->type, &rule->role, &rule->config, &rule->counts_per_second,
               &rule->percent_running);
    }
}

static struct event *event_of(int descriptor)
{
    const size_t count = __atomic_load_n(&event_count, __ATOMIC_ACQUIRE);
    for (struct event *event = events; event < events + count; event++)
        if (event->rule && event->descriptor == descriptor &&
            (getenv("STAND_IN_ONE_TABLE") || event->opener == own_tid()))
            return event;
    return NULL;
}

static int refusal_of_pebs(const struct rule *rule, const struct perf_event_attr *attr, pid_t tid,
                           const struct event *leader)
{
    if (attr->precise_ip > max_precise)
        return EOPNOTSUPP;
    if (attr->precise_ip != 2 || !attr->sample_period || (rule->role == LOADS) != (attr->config1 >= 3))
        return EINVAL;
    if (leader &&
        (leader->tid != tid || leader->attr.type != attr->type || leader->attr.clockid != attr->clockid))
        return EINVAL;
    for (const struct rule *aux = rules; rule->role == LOADS && aux < rules + rule_count; aux++)
        if (aux->role == AUX && aux->type == attr->type && (!leader || leader->rule != aux))
            return ENODATA;
    return main_thread_only && tid != getpid() ? EMFILE : 0;
}

static int refusal(const struct rule *rule, const struct perf_event_attr *attr, pid_t tid,
                   const struct event *leader)
{
    if (!attr->exclude_kernel && paranoid > 1)
        return EACCES;
    if (!rule || (attr->freq && attr->sample_freq > (uint64_t)max_rate))
        return EINVAL;
    if (rule->role < IBS)
        return refusal_of_pebs(rule, attr, tid, leader);
    const bool filters = rule->role == IBS && version >= 614 && attr->config2 == 1;
    if (attr->exclude_guest || attr->exclude_host || attr->exclude_idle || attr->precise_ip || leader ||
        (!filters && (attr->exclude_kernel || attr->exclude_user || attr->exclude_hv)) ||
        (rule->role == COUNTER && attr->sample_period))
        return EINVAL;
    if (tid != -1)
        return rule->role == IBS && version >= 602 ? 0 : EINVAL;
    return paranoid > 0 ? EACCES : 0;
}

/* As the kernel does when its interrupts take too long. */
static void lower_max_rate(void)
{
    char text[16];
    max_rate = later_max_rate;
    const int file = open_below("/proc/sys/kernel/perf_event_max_sample_rate", O_WRONLY | O_TRUNC);
    RAW(write, file, (long)text, sprintf(text, "%d\n", max_rate));
    RAW(close, file);
}

static long open_event(const long arguments[6])
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_rules);
    const struct perf_event_attr *attr = (const void *)arguments[0];
    const pid_t tid = (pid_t)arguments[1];
    if ((version < 600 && (attr->read_format & FORMAT_LOST)) ||
        (version < 511 && attr->sample_type >= SAMPLE_DATA_PAGE_SIZE))
        return errno = EINVAL, -1;
    if (attr->type == PERF_TYPE_SOFTWARE) {
        /* For a timer that never fires. */
        struct perf_event_attr real = *attr;
        real.disabled = silent > 1 && attr->config == PERF_COUNT_SW_CPU_CLOCK;
        return RAW(perf_event_open, (long)&real, tid, arguments[2], arguments[3], arguments[4]);
    }
    if (later_max_rate && tid != getpid())
        lower_max_rate();
    const struct rule *rule = NULL;
    for (size_t i = 0; i < rule_count; i++)
        if (rules[i].type == attr->type && rules[i].config == attr->config)
            rule = &rules[i];
    errno = refusal(rule, attr, tid, event_of((int)arguments[3]));
    if (errno || !rule)
        return -1;

    char line[200];
    const int log = open_below("/opened", O_WRONLY | O_APPEND | O_CREAT);
    RAW(write, log, (long)line,
        sprintf(line, "%d %u %u %d %d %llu %llu\n", getpid(), attr->type, rule->role, tid, (int)arguments[2],
                attr->config1, attr->freq ? attr->sample_freq : 0));
    RAW(close, log);
    const int descriptor = eventfd(0, EFD_CLOEXEC);
    pthread_mutex_lock(&lock);
    events[event_count] = (struct event){rule, *attr, descriptor, own_tid(), tid, (int)arguments[2], now()};
    __atomic_store_n(&event_count, event_count + 1, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&lock);
    return descriptor;
}

static void *map(void *wanted, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    struct event *event = descriptor >= 0 ? event_of(descriptor) : NULL;
    if (!event)
        return (void *)RAW(mmap, (long)wanted, size, protection, flags, descriptor, offset);
    if (__builtin_popcountl(size - PAGE) != 1 || event->output)
        return errno = EINVAL, MAP_FAILED;
    event->ring_size = size - PAGE;
    event->output = event;
    return event->ring = (void *)RAW(mmap, 0, size, protection, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}
__typeof__(mmap) mmap __attribute__((alias("map")));

long syscall(long number, ...)
{
    long arguments[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    if (number == SYS_mmap) /* As numatrace maps its first rings, before it knows who comes after it. */
        return (long)map((void *)arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                         arguments[5]);
    return number == SYS_perf_event_open ? open_event(arguments) : raw_call(number, arguments);
}

int ioctl(int descriptor, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    const long argument = va_arg(arguments, long);
    va_end(arguments);
    struct event *event = event_of(descriptor);
    if (!event)
        return RAW(ioctl, descriptor, request, argument);
    if (request == PERF_EVENT_IOC_ID)
        return *(uint64_t *)argument = event - events + 1, 0;
    if (request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE)
        return event->attr.disabled = request == PERF_EVENT_IOC_DISABLE, 0;
    struct event *owner = request == PERF_EVENT_IOC_SET_OUTPUT ? event_of((int)argument) : NULL;
    if (!owner || !owner->ring || event->ring || owner->tid != event->tid || owner->cpu != event->cpu ||
        owner->attr.use_clockid != event->attr.use_clockid || owner->attr.clockid != event->attr.clockid)
        return errno = EINVAL, -1;
    event->output = owner;
    return 0;
}

ssize_t read(int descriptor, void *buffer, size_t size)
{
    const struct event *event = event_of(descriptor);
    if (!event)
        return RAW(read, descriptor, (long)buffer, size);
    const uint64_t enabled = now() - event->opened_at, running = enabled * event->rule->percent_running / 100;
    uint64_t words[4] = {event->rule->counts_per_second * (running / 1e9)}, *end = words + 1;
    if (event->attr.read_format & PERF_FORMAT_TOTAL_TIME_ENABLED)
        *end++ = enabled;
    if (event->attr.read_format & PERF_FORMAT_TOTAL_TIME_RUNNING)
        *end++ = running;
    if (event->attr.read_format & FORMAT_LOST)
        *end++ = event->lost;
    const size_t length = (end - words) * sizeof *words;
    return length > size ? (errno = ENOSPC, -1) : (memcpy(buffer, words, length), (ssize_t)length);
}

int close(int descriptor)
{
    struct event *event = event_of(descriptor);
    if (event) {
        pthread_mutex_lock(&lock);
        event->rule = NULL;
        pthread_mutex_unlock(&lock);
    }
    return RAW(close, descriptor);
}

/* The kernel's side of the rings. All of it runs under the lock. */

static void put(const struct event *event, uint32_t type, uint16_t misc, const uint64_t *words,
                const uint64_t *end)
{
    const struct event *owner = event->output;
    const size_t body = (end - words) * sizeof *words;
    const struct perf_event_header header = {type, misc, sizeof header + body};
    const uint64_t head = owner->ring->data_head;
    uint64_t *data = (uint64_t *)((char *)owner->ring + PAGE);
    memcpy(&data[head % owner->ring_size / 8], &header, sizeof header);
    for (uint64_t at = head + sizeof header; words < end; at += 8)
        data[at % owner->ring_size / 8] = *words++;
    __atomic_store_n(&owner->ring->data_head, head + header.size, __ATOMIC_RELEASE);
}

static bool watches(const struct event *event, int cpu)
{
    return event->rule && event->output && event->output->rule && !event->attr.disabled && !silent &&
           (event->tid == -1 ? event->cpu == cpu : event->tid == own_tid());
}

/* Takes the lock once the rings have room, so that a slow collector loses nothing. Gives the CPU. */
static int lock_with_room(void)
{
    for (;; usleep(2000)) {
        pthread_mutex_lock(&lock);
        bool room = true;
        for (const struct event *event = events; event < events + event_count; event++)
            if (event->rule && event->ring)
                room &= event->ring->data_head - __atomic_load_n(&event->ring->data_tail, __ATOMIC_ACQUIRE) <
                        event->ring_size / 4 * 3;
        if (room)
            return sched_getcpu();
        pthread_mutex_unlock(&lock);
    }
}

/* The sources are those of real recordings where there are any. */
static const struct {
    uint64_t latency, intel, amd, data2, data3;
} outcomes[] = {
    [CACHED_LOAD] = {70, 0x10668100842, 0x629800842, 0x21, 0x120081},
    [LOCAL_LOAD] = {250, 0x11a68201042, 0x1a29081042, 0x03, 0x120081},
    [REMOTE_LOAD] = {420, 0x13a68100042, 0x103a29082042, 0x13, 0x120081},
    [JOINED_LOAD] = {90, 0x11868100242, 0x1829080242, 0x13, 0x30081},
    [STORE] = {0, 0x1e05080144, 0x229080144, 0, 0x20002},
    [ARITHMETIC] = {0, 0, NO_SOURCE, 0, 0},
};

static uint64_t source_of(const struct event *event, enum outcome outcome)
{
    if (event->rule->role == IBS)
        return version < 601                     ? NO_SOURCE
               : outcome == CACHED_LOAD && !zen4 ? ZEN3_CACHE
                                                 : outcomes[outcome].amd;
    if (event->rule->role == STORES && event->attr.type == ATOM_TYPE)
        return 0x10268100142; /* Mislabelled as a load. */
    return event->rule->role == MISSES ? NO_SOURCE : outcomes[outcome].intel;
}

static uint64_t *add_ibs_registers(uint64_t *end, const struct operation *operation)
{
    const enum outcome outcome = operation->outcome;
    *end++ = 60 | (uint64_t)(0x3ff | zen4 << 11) << 32;
    *end++ = 0;
    *end++ = operation->ip;
    *end++ = 0;
    *end++ = outcome == CACHED_LOAD && !zen4 ? 0x02 : outcomes[outcome].data2;
    *end++ = outcomes[outcome].data3 | outcomes[outcome].latency << 32;
    *end++ = operation->address;
    *end++ = 0;
    return end;
}

static uint64_t *add_user_state(uint64_t *end, const struct perf_event_attr *attr, uint64_t ip, void **frame)
{
    enum {
        BP = 6,
        SP = 7,
        IP = 8
    };
    *end++ = PERF_SAMPLE_REGS_ABI_64;
    for (int i = 0; i < 64; i++)
        if (attr->sample_regs_user >> i & 1)
            *end++ = i == IP ? ip : i == SP ? (uint64_t)(frame + 1) : i == BP ? (uint64_t)*frame : 0;
    *end++ = attr->sample_stack_user;
    memcpy(end, frame + 1, STACK_BYTES);
    end += attr->sample_stack_user / sizeof *end;
    *end++ = STACK_BYTES;
    return end;
}

static void put_sample(const struct event *event, const struct operation *operation, uint64_t thread, int cpu,
                       void **frame)
{
    static uint64_t words[UINT16_MAX / 8];
    const uint64_t type = event->attr.sample_type;
    const bool decoded = event->rule->role != IBS || (version >= 601 && operation->outcome != ARITHMETIC);
    uint64_t *end = words;
#define FIELD(name, value) (type &PERF_SAMPLE_##name ? *end++ = (value) : 0)
    FIELD(IDENTIFIER, event - events + 1);
    FIELD(IP, operation->ip);
    FIELD(TID, thread);
    FIELD(TIME, event->attr.use_clockid ? now() : 0);
    FIELD(ADDR, decoded ? operation->address : 0);
    FIELD(CPU, cpu);
    FIELD(PERIOD, event->rule->role == STORES ? 1000000 : operation->period);
    if (type & PERF_SAMPLE_RAW)
        end = add_ibs_registers(end, operation);
    if (type & PERF_SAMPLE_STACK_USER)
        end = add_user_state(end, &event->attr, operation->ip, frame);
    /* What Intel's stores have in that field is no latency. */
    FIELD(WEIGHT, event->rule->role == STORES              ? 999
                  : decoded && event->rule->role != MISSES ? outcomes[operation->outcome].latency
                                                           : 0);
    FIELD(DATA_SRC, source_of(event, operation->outcome));
    put(event, PERF_RECORD_SAMPLE,
        PERF_RECORD_MISC_EXACT_IP |
            (KERNEL_SPACE(operation->ip) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER),
        words, end);
}

static bool selects(const struct event *event, const struct operation *operation)
{
    const enum outcome outcome = operation->outcome;
    if ((KERNEL_SPACE(operation->ip) && event->attr.exclude_kernel) ||
        (hybrid && operation->on_efficiency_core != (event->attr.type == ATOM_TYPE)))
        return false;
    switch (event->rule->role) {
    case LOADS:
        return outcome < STORE && outcomes[outcome].latency > event->attr.config1;
    case MISSES:
        return outcome == LOCAL_LOAD || outcome == REMOTE_LOAD;
    case STORES:
        return outcome == STORE;
    default:
        return event->rule->role == IBS;
    }
}

void stand_in_sample(const struct operation *operation)
{
    const uint64_t thread = getpid() | (uint64_t)own_tid() << 32, stranger = 1 | UINT64_C(1) << 32;
    const int cpu = lock_with_room();
    for (const struct event *event = events; event < events + event_count; event++) {
        if (!watches(event, cpu) || !selects(event, operation))
            continue;
        put_sample(event, operation, thread, cpu, __builtin_frame_address(0));
        if (event->tid == -1)
            put_sample(event, operation, stranger, cpu, __builtin_frame_address(0));
    }
    pthread_mutex_unlock(&lock);
}

void stand_in_lose(uint64_t asleep)
{
    const int cpu = lock_with_room();
    struct event *last = NULL;
    for (struct event *event = events; event < events + event_count; event++)
        last = watches(event, cpu) ? event : last;
    if (!last)
        abort();
    const uint64_t time = now(), gap = THROTTLED * (UINT64_C(1000000000) / last->attr.sample_freq);
    const uint64_t lost[] = {0, LOST_IN_RING}, dropped[] = {LOST_IN_KERNEL};
    const uint64_t pause[] = {time - gap - asleep, 0, 0}, resume[] = {time, 0, 0};
    put(last, PERF_RECORD_LOST, 0, lost, lost + 2);
    put(last, PERF_RECORD_LOST_SAMPLES, 0, dropped, dropped + 1);
    put(last, PERF_RECORD_THROTTLE, 0, pause, pause + 3);
    put(last, PERF_RECORD_UNTHROTTLE, 0, resume, resume + 3);
    last->lost += LOST_IN_RING + LOST_AT_END;
    pthread_mutex_unlock(&lock);
}

// NOLINTEND(bugprone-narrowing-conversions, cert-err34-c, readability-inconsistent-declaration-*)

#include "samplers/perf_event.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define PARANOIA_FILE "/proc/sys/kernel/perf_event_paranoid"
#define LONGEST_TICK (10 * NT_MILLISECOND)
enum {
    RING_SIZE = 128 << 10,
    RING_SIZE_WITH_STACKS = 1024 << 10,
    SPARE_DESCRIPTORS = 8,
    LARGEST_FIXED_PART = 512,
    FEWEST_RECORDS = 8
};

struct perf_event_attr nt_perf_software_event(uint64_t config, uint64_t period, uint32_t stack_bytes)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = config,
        .sample_period = period,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_READ |
                       PERF_SAMPLE_REGS_USER | (stack_bytes ? PERF_SAMPLE_STACK_USER : 0),
        .read_format = NT_PERF_FORMAT_LOST,
        .sample_regs_user = NT_PERF_REGISTERS,
        .sample_stack_user = stack_bytes,
        .exclude_hv = 1,
        .watermark = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
    };
}

static struct nt_perf_target thread_target(pid_t tid)
{
    return (struct nt_perf_target){.tid = tid, .cpu = -1, .leader = -1};
}

static int open_as_given(struct perf_event_attr *attr, struct nt_perf_target target)
{
    return (int)syscall(SYS_perf_event_open, attr, target.tid, target.cpu, target.leader,
                        PERF_FLAG_FD_CLOEXEC);
}

/** The kernel lowers its limit by itself when its handlers are slow, so an earlier reading may be stale. */
static bool lower_rate_to_limit(struct perf_event_attr *attr)
{
    long limit;
    if (!attr->freq || !nt_file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", &limit) ||
        limit <= 0 || attr->sample_freq <= (uint64_t)limit)
        return false;
    attr->sample_freq = (uint64_t)limit;
    return true;
}

/** Leaves out one thing that may have caused @p failure. False if there is none left. */
static bool ask_for_less(struct perf_event_attr *attr, const struct nt_perf_target *target, int failure)
{
    if (failure == EINVAL && lower_rate_to_limit(attr))
        return true;
    if ((failure == EACCES || failure == EPERM) && !attr->exclude_kernel && !target->unfiltered)
        attr->exclude_kernel = 1;
    else if (failure == EINVAL && (attr->read_format & NT_PERF_FORMAT_LOST))
        attr->read_format &= ~NT_PERF_FORMAT_LOST;
    else if (failure == EINVAL && (attr->sample_type & NT_PERF_SAMPLE_DATA_PAGE_SIZE))
        attr->sample_type &= ~NT_PERF_SAMPLE_DATA_PAGE_SIZE;
    else
        return false;
    return true;
}

long nt_perf_paranoia(void)
{
    long level;
    return nt_file_read_number(PARANOIA_FILE, &level) ? level : 0;
}

static bool explain_refusal(int failure, struct nt_error *error)
{
    long paranoid = 0;
    const bool kernel_has_perf = nt_file_read_number(PARANOIA_FILE, &paranoid);
    if (failure == EACCES && paranoid > 2)
        return nt_fail(error,
                       "kernel.perf_event_paranoid is %ld, which forbids perf events to ordinary users; an "
                       "administrator can run `sysctl kernel.perf_event_paranoid=2`",
                       paranoid);
    if (failure == EACCES)
        return nt_fail(error,
                       "perf events are denied although kernel.perf_event_paranoid allows them: a security "
                       "module (SELinux, AppArmor) refuses them, or the process is not dumpable");
    if (failure == EPERM || (failure == ENOSYS && kernel_has_perf))
        return nt_fail(error,
                       "a seccomp filter refuses perf_event_open, as containers do by default; start the "
                       "container with `--cap-add PERFMON` or a profile that allows the call");
    if (failure == ENOSYS)
        return nt_fail(error, "this kernel has no perf events (CONFIG_PERF_EVENTS)");
    if (failure == EMFILE || failure == ENFILE)
        return nt_fail(error, "no file descriptor is left for a perf event; raise `ulimit -n`");
    if (failure == ENODATA)
        return nt_fail(error, "the kernel wants an auxiliary event that sysfs does not name (mem-loads-aux)");
    if (failure == EBUSY)
        return nt_fail(error, "another tool has the PMU to itself; stop that tool");
    return nt_fail(error, "perf_event_open failed: %s", strerror(failure));
}

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

bool nt_perf_event_open_unmapped(struct nt_perf_event *event, const struct nt_perf_target *target,
                                 struct nt_error *error)
{
    while ((event->descriptor = open_as_given(&event->attr, *target)) < 0) {
        event->refusal = errno;
        if (!ask_for_less(&event->attr, target, event->refusal))
            return explain_refusal(event->refusal, error);
    }
    event->refusal = 0;
    return true;
}

size_t nt_perf_ring_size(const struct perf_event_attr *attr)
{
    return attr->sample_stack_user ? RING_SIZE_WITH_STACKS : RING_SIZE;
}

bool nt_perf_event_open(struct nt_perf_event *event, pid_t tid, size_t ring_size, struct nt_error *error)
{
    const struct nt_perf_target target = thread_target(tid);
    return nt_perf_event_open_on(event, &target, ring_size, error);
}

bool nt_perf_event_open_on(struct nt_perf_event *event, const struct nt_perf_target *target, size_t ring_size,
                           struct nt_error *error)
{
    const size_t smallest = FEWEST_RECORDS * ((size_t)event->attr.sample_stack_user + LARGEST_FIXED_PART);
    for (; ring_size >= NT_MAX(smallest, page_size()); ring_size /= 2) {
        /* The watermark is fixed at the opening, so a smaller ring needs a new event. */
        event->attr.wakeup_watermark = (uint32_t)(ring_size / 4);
        if (!nt_perf_event_open_unmapped(event, target, error))
            return false;
        unsigned char *mapped =
            mmap(NULL, page_size() + ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, event->descriptor, 0);
        if (mapped != MAP_FAILED) {
            event->ring = (struct nt_perf_ring){(void *)mapped, mapped + page_size(), ring_size};
            return true;
        }
        const int failure = errno;
        close(event->descriptor);
        if (failure != EPERM && failure != ENOMEM)
            return nt_fail(error, "cannot map the ring of a perf event: %s", strerror(failure));
    }
    return nt_fail(error, "no locked memory is left for the ring of a perf event; raise `ulimit -l` or "
                          "kernel.perf_event_mlock_kb");
}

int nt_perf_event_join(const struct nt_perf_event *owner, struct perf_event_attr *attr, pid_t tid)
{
    const int descriptor = open_as_given(attr, thread_target(tid));
    if (descriptor >= 0 && (nt_perf_descriptors_are_short(descriptor) ||
                            ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, owner->descriptor) != 0)) {
        close(descriptor);
        return -1;
    }
    return descriptor;
}

bool nt_perf_descriptors_are_short(int descriptor)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)descriptor + SPARE_DESCRIPTORS >= limit.rlim_cur;
}

void nt_perf_event_spare_descriptor(struct nt_perf_event *event)
{
    if (nt_perf_descriptors_are_short(event->descriptor)) {
        close(event->descriptor);
        event->descriptor = -1;
    }
}

uint64_t nt_perf_event_count_lost(struct nt_perf_event *event, const struct perf_event_header *record)
{
    const struct {
        struct perf_event_header header;
        uint64_t id;
        uint64_t count;
    } *lost = (const void *)record;
    const uint64_t count = record->size >= sizeof *lost ? lost->count : 0;
    event->lost += count;
    return count;
}

void nt_perf_event_count_dropped(struct nt_perf_event *event, const struct nt_perf_sample *sample,
                                 uint64_t *tallies)
{
    if (sample->lost <= event->lost)
        return;
    tallies[NT_TALLY_LOST_IN_KERNEL] += sample->lost - event->lost;
    event->lost = sample->lost;
    event->after_gap = true;
}

/** For an event that has a frequency, or whose period is a time. */
static uint64_t time_between_samples(const struct perf_event_attr *attr)
{
    return attr->freq ? NT_SECOND / attr->sample_freq : attr->sample_period;
}

static void count_gap(struct nt_perf_event *event, const struct perf_event_header *record, uint64_t *tallies)
{
    /* The first word of THROTTLE and UNTHROTTLE is the time; that of LOST_SAMPLES the count. */
    const uint64_t first = record->size > sizeof *record ? *(const uint64_t *)(record + 1) : 0;
    switch (record->type) {
    case PERF_RECORD_LOST:
        tallies[NT_TALLY_LOST_RING_FULL] += nt_perf_event_count_lost(event, record);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        tallies[NT_TALLY_LOST_IN_KERNEL] += first;
        break;
    case PERF_RECORD_THROTTLE:
        event->throttled_at = first;
        break;
    case PERF_RECORD_UNTHROTTLE:
        /* The next tick ends it. A longer gap is time off the CPU, in which there was nothing to sample. */
        if (event->throttled_at && first > event->throttled_at)
            tallies[NT_TALLY_LOST_THROTTLED] +=
                NT_MIN(first - event->throttled_at, LONGEST_TICK) / time_between_samples(&event->attr);
        event->throttled_at = 0;
        break;
    default:
        return;
    }
    event->after_gap = true;
}

const struct perf_event_header *nt_perf_event_peek(struct nt_perf_event *event, uint64_t horizon,
                                                   const struct nt_sample_sink *sink,
                                                   struct nt_perf_sample *sample)
{
    for (const struct perf_event_header *record; (record = nt_perf_ring_peek(&event->ring, sink->scratch));
         nt_perf_ring_pop(&event->ring, record)) {
        if (record->type != PERF_RECORD_SAMPLE)
            count_gap(event, record, sink->tallies);
        else if (!nt_perf_sample_parse(&event->attr, record + 1, record->size - sizeof *record, sample))
            sink->tallies[NT_TALLY_LOST_IN_KERNEL]++;
        else
            return sample->time <= horizon ? record : NULL;
    }
    return NULL;
}

void nt_perf_event_close_joined(struct nt_perf_event *owner, int descriptor)
{
    /* A LOST record is written only when a later one fits, so the last losses show only here. */
    struct {
        uint64_t value;
        uint64_t lost;
    } counter;
    if (read(descriptor, &counter, sizeof counter) == sizeof counter)
        owner->lost_by_kernel += counter.lost;
    close(descriptor);
}

uint64_t nt_perf_event_close(struct nt_perf_event *event)
{
    if (event->descriptor >= 0)
        nt_perf_event_close_joined(event, event->descriptor);
    munmap(event->ring.control, page_size() + event->ring.size);
    return event->lost_by_kernel - NT_MIN(event->lost_by_kernel, event->lost);
}

struct nt_raw_sample nt_perf_raw_sample(const struct perf_event_header *record,
                                        const struct nt_perf_sample *sample)
{
    const bool in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    return (struct nt_raw_sample){
        .time = sample->time,
        .cpu = sample->cpu,
        .kernel_ip = in_kernel ? sample->ip : 0,
        .registers = sample->has_registers ? &sample->registers : NULL,
        .stack = sample->stack,
    };
}

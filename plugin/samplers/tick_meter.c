#include "samplers/tick_meter.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/page.h"
#include "samplers/thread_clock.h"

#include <cpuid.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum {
    RESUME_FLAG = 1 << 16,
    HYPERVISOR_LEAF = 0x40000000,
    LARGEST_STAT_FILE = 4096,
    MINOR_FAULTS_FIELD = 10,
    MAJOR_FAULTS_FIELD = 12,
    LEAST_FILLING_READ = 256 << 10,
    MOST_FAULTS_OF_TICK = 8192
};

/** Asks once, since a hypervisor is slow to answer. */
static bool is_emulated_by_qemu(void)
{
    static _Atomic int answer = -1;
    if (answer >= 0)
        return answer;
    unsigned leaves, name[3];
    __cpuid(HYPERVISOR_LEAF, leaves, name[0], name[1], name[2]);
    answer = memcmp(name, "TCGTCGTCGTCG", sizeof name) == 0;
    return answer;
}

static struct nt_usage usage_of(pid_t tid, uint64_t faults)
{
    const uint64_t user_time = nt_clock_read(nt_thread_clock(tid, NT_CLOCK_USER_TICKS));
    const uint64_t time = nt_clock_read(nt_thread_clock(tid, NT_CLOCK_TICKS));
    return (struct nt_usage){faults, user_time, time - NT_MIN(user_time, time)};
}

/* A new thread often fills its data before its first tick. Without /proc, the counts begin at that tick. */
void nt_tick_meter_init(struct nt_tick_meter *meter, pid_t tid, bool kernel)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", (int)tid);
    char *stat = nt_file_read(path, LARGEST_STAT_FILE, NULL);
    /* The fields are numbered as in proc(5). The second, the name, may hold anything. */
    const char *field = stat ? strrchr(stat, ')') : NULL;
    uint64_t faults = 0;
    for (int number = 3; field && number <= MAJOR_FAULTS_FIELD; number++) {
        field = strchr(field + 1, ' ');
        if (field && (number == MINOR_FAULTS_FIELD || number == MAJOR_FAULTS_FIELD))
            faults += strtoull(field, NULL, 10);
    }
    *meter = (struct nt_tick_meter){.kernel = kernel,
                                    .lacks_resume_flag = is_emulated_by_qemu(),
                                    .has_usage = field != NULL,
                                    .usage = usage_of(tid, faults)};
    nt_free(stat);
}

/** What the calling thread has used since its last tick. */
static struct nt_usage usage_since_last_tick(struct nt_tick_meter *meter)
{
    struct rusage counts = {0};
    getrusage(RUSAGE_THREAD, &counts);
    struct nt_usage now = usage_of(0, (uint64_t)(counts.ru_minflt + counts.ru_majflt));
    const struct nt_usage last = meter->has_usage ? meter->usage : now;
    now.faults = NT_MAX(now.faults, last.faults);
    now.system_time = NT_MAX(now.system_time, last.system_time);
    meter->usage = now;
    meter->has_usage = true;
    return (struct nt_usage){now.faults - last.faults, now.user_time - last.user_time,
                             now.system_time - last.system_time};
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
static uint64_t freshly_read(const struct nt_registers *registers, const struct nt_usage *used)
{
    const uint64_t bytes = registers->general[NT_RAX];
    const bool fills = registers->general[NT_RCX] == registers->ip && bytes <= registers->general[NT_RDX] &&
                       faults_are_of(bytes, used->faults) && follows_read(registers->ip);
    return fills ? registers->general[NT_RSI] + bytes / 2 : 0;
}

/** A tick that fell in the kernel is delivered on the way out, so it must be told from one in the program. */
static enum nt_raw_kind classify(const struct nt_tick_meter *meter, const struct nt_registers *registers,
                                 const struct nt_usage *used)
{
    const bool after_system_call = registers->general[NT_RCX] == registers->ip;
    if (after_system_call)
        return meter->kernel ? NT_RAW_STALL : NT_RAW_UNUSED;
    /* The CPU sets the resume flag on a fault, but Intel's also on any interrupt within a string instruction.
     * Time in the kernel tells the two apart. Alone it is a poor sign: the scheduler takes some too. */
    const bool restarts = meter->lacks_resume_flag
                              ? used->system_time > used->user_time
                              : used->system_time > 0 && (registers->flags & RESUME_FLAG) != 0;
    return used->faults > 0 && restarts ? NT_RAW_FAULT : NT_RAW_STALL;
}

struct nt_raw_sample nt_tick_meter_read(struct nt_tick_meter *meter, const struct nt_registers *registers,
                                        uint64_t cpu_time)
{
    const struct nt_usage used = usage_since_last_tick(meter);
    const uint64_t buffer = freshly_read(registers, &used);
    const enum nt_raw_kind kind = buffer ? NT_RAW_FAULT : classify(meter, registers, &used);
    return (struct nt_raw_sample){
        .kind = kind,
        .weight = kind == NT_RAW_FAULT ? used.faults : cpu_time,
        .flags = (kind == NT_RAW_FAULT ? NT_ACCESS_ESTIMATED : 0) | (buffer ? NT_ACCESS_ADDRESSED : 0),
        .address = buffer,
        .faults = used.faults,
        .system_time = used.system_time,
    };
}

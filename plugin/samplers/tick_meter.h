/** Tells what a tick of the signal sampler fell in: the program's code, a page fault or a system call. */
#ifndef NT_SAMPLERS_TICK_METER_H
#define NT_SAMPLERS_TICK_METER_H

#include "samplers/sampler.h"

struct nt_usage {
    uint64_t faults;
    uint64_t user_time;
    uint64_t system_time;
};

/** Of one thread. */
struct nt_tick_meter {
    bool kernel; /**< Ticks in system calls are samples too. */
    bool lacks_resume_flag;
    bool has_usage;
    struct nt_usage usage; /**< At the last tick. */
};

void nt_tick_meter_init(struct nt_tick_meter *meter, pid_t tid, bool kernel);

/**
 * For the thread's own signal handler. The sample of a tick that stands for @p cpu_time, but for its time,
 * CPU, registers and stack.
 */
struct nt_raw_sample nt_tick_meter_read(struct nt_tick_meter *meter, const struct nt_registers *registers,
                                        uint64_t cpu_time);

#endif

/* numatrace exercise: the workload that doctor traces. It touches fresh pages and then waits on memory. */
#include "base/clock.h"
#include "base/memory.h"
#include "cli/options.h"

enum {
    CELLS = 1 << 22,
    STEPS_BETWEEN_CLOCKS = 1 << 14
};

#define CPU_TIME (150 * NT_MILLISECOND)

static int exercise(int argc, char **argv)
{
    struct nt_arguments arguments;
    if (!nt_options_parse(&nt_command_exercise, NULL, NULL, argc, argv, &arguments))
        return arguments.exit_status;

    /* A linear congruential generator of full period: one cycle through all cells, in no useful order. */
    volatile uint32_t *next = nt_alloc(CELLS, sizeof *next);
    for (uint32_t cell = 0; cell < CELLS; cell++)
        next[cell] = (cell * 1664525U + 1013904223U) % CELLS;

    const uint64_t end = nt_clock_read(CLOCK_THREAD_CPUTIME_ID) + CPU_TIME;
    for (uint32_t cell = 0; nt_clock_read(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int step = 0; step < STEPS_BETWEEN_CLOCKS; step++)
            cell = next[cell];
    nt_free((void *)next);
    return NT_EXIT_DONE;
}

const struct nt_command nt_command_exercise = {
    .name = "exercise",
    .operands = "",
    .description = "Started by doctor: uses memory for a moment, to be sampled.",
    .main = exercise,
};

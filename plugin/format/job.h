/** Who this process is: its program, and its place in a job. Only local facts are used. */
#ifndef NT_FORMAT_JOB_H
#define NT_FORMAT_JOB_H

#include <stdbool.h>
#include <stdint.h>

struct nt_job {
    uint64_t key; /**< The same in all processes of one job. */
    int32_t rank; /**< -1 without a launcher. */
    int32_t ranks;
    bool is_target; /**< The very process that `numatrace run` became. */
};

struct nt_job nt_job_identify(char *const *environment);

/** Whether a program of this name only starts others: a shell, a launcher, a debugger. */
bool nt_job_is_bystander(const char *program_name);

#endif

/** The sections of `numatrace doctor`, and how they print what they find. */
#ifndef NT_CLI_DOCTOR_H
#define NT_CLI_DOCTOR_H

#include "base/compiler.h"

#include <stdbool.h>

enum nt_verdict {
    NT_VERDICT_OK,
    NT_VERDICT_NOTE,    /**< Worth knowing; or missing, with tracing still of use. */
    NT_VERDICT_PROBLEM, /**< Stands in the way of a useful trace. */
};

struct nt_checkup {
    const char *prefix; /**< Of the installation. */
    unsigned problems;
};

NT_PRINTF(4, 5)
void nt_checkup_tell(struct nt_checkup *checkup, enum nt_verdict verdict, const char *subject,
                     const char *format, ...);

void nt_check_samplers(struct nt_checkup *checkup);
void nt_check_topology(struct nt_checkup *checkup);
void nt_check_kernel(struct nt_checkup *checkup);
void nt_check_runtimes(struct nt_checkup *checkup);
void nt_check_program(struct nt_checkup *checkup, const char *name);

/** Tells whether the MPI @p library, which a program loads, has a module. False if it is no MPI library. */
bool nt_check_mpi_library(struct nt_checkup *checkup, const char *library);

#endif

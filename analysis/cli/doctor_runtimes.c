/* Which MPI libraries and OpenMP runtimes this installation can trace. */
#include "base/memory.h"
#include "cli/capture.h"
#include "cli/doctor.h"
#include "cli/installation.h"
#include "cli/program.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define NO_MPI_CALLS "is sampled without its MPI calls"
#define BUILD_MODULE "build numatrace with -DNUMATRACE_MPI_COMPILERS=/path/to/its/mpicc"

static void tell_of_mpi(struct nt_checkup *checkup, const char *subject, const char *path,
                        const struct nt_mpi_family *family)
{
    if (nt_installation_has_module(checkup->prefix, family))
        nt_checkup_tell(checkup, NT_VERDICT_OK, subject, "%s is of the %s family, which has a module", path,
                        family->name);
    else
        nt_checkup_tell(checkup, NT_VERDICT_NOTE, subject,
                        "%s is of the %s family, which has no module, so a program " NO_MPI_CALLS
                        "; " BUILD_MODULE,
                        path, family->name);
}

bool nt_check_mpi_library(struct nt_checkup *checkup, const char *library)
{
    if (!nt_library_exports(library, "PMPI_Init"))
        return false;
    for (size_t i = 0; i < NT_COUNT_OF(nt_mpi_families); i++) {
        if (nt_library_exports(library, nt_mpi_families[i].symbol)) {
            tell_of_mpi(checkup, "MPI", library, &nt_mpi_families[i]);
            return true;
        }
    }
    nt_checkup_tell(checkup, NT_VERDICT_NOTE, "MPI",
                    "%s has the ABI of neither Open MPI nor MPICH, so the program " NO_MPI_CALLS, library);
    return true;
}

static const struct nt_mpi_family *family_of_launcher(const char *path)
{
    char *version = nt_capture((const char *[]){path, "--version", NULL}, NULL, NULL);
    const struct nt_mpi_family *found = NULL;
    for (size_t i = 0; i < NT_COUNT_OF(nt_mpi_families); i++)
        for (size_t j = 0; j < NT_COUNT_OF(nt_mpi_families[i].banners); j++)
            if (!found && strstr(version, nt_mpi_families[i].banners[j]))
                found = &nt_mpi_families[i];
    nt_free(version);
    return found;
}

static void check_launcher(struct nt_checkup *checkup)
{
    struct nt_program launcher;
    if (!nt_program_init(&launcher, "mpirun") && !nt_program_init(&launcher, "mpiexec")) {
        nt_checkup_tell(checkup, NT_VERDICT_NOTE, "MPI on PATH",
                        "no mpirun or mpiexec; srun, and programs without MPI, need none");
        return;
    }
    const struct nt_mpi_family *family = family_of_launcher(launcher.path);
    if (family)
        tell_of_mpi(checkup, "MPI on PATH", launcher.path, family);
    else
        nt_checkup_tell(checkup, NT_VERDICT_NOTE, "MPI on PATH",
                        "%s does not tell its family; give doctor a program, to check its library",
                        launcher.path);
    nt_program_deinit(&launcher);
}

static void check_openmp(struct nt_checkup *checkup)
{
    const char *setting = getenv("OMP_TOOL");
    if (setting && strcasecmp(setting, "disabled") == 0)
        nt_checkup_tell(checkup, NT_VERDICT_NOTE, "OMPT",
                        "turned off by OMP_TOOL=disabled, so regions go unseen; unset that");
    else
        nt_checkup_tell(checkup, NT_VERDICT_OK, "OMPT", "built in, for LLVM's and Intel's OpenMP runtimes");
    nt_checkup_tell(checkup, NT_VERDICT_OK, "libgomp",
                    "built in, for GCC's; needs `numatrace run` or LD_PRELOAD");
}

void nt_check_runtimes(struct nt_checkup *checkup)
{
    for (size_t i = 0; i < NT_COUNT_OF(nt_mpi_families); i++) {
        if (nt_installation_has_module(checkup->prefix, &nt_mpi_families[i]))
            nt_checkup_tell(checkup, NT_VERDICT_OK, nt_mpi_families[i].name, "has a module");
        else
            nt_checkup_tell(checkup, NT_VERDICT_NOTE, nt_mpi_families[i].name,
                            "has no module, so a program on it " NO_MPI_CALLS
                            "; if you use it, " BUILD_MODULE);
    }
    check_launcher(checkup);
    check_openmp(checkup);
}

#include "constructs.h"

const struct nt_region_type nt_omp_parallel = {"parallel", NT_ROLE_OMP_PARALLEL};
const struct nt_region_type nt_omp_loop = {"loop", NT_ROLE_OMP_LOOP};
const struct nt_region_type nt_omp_sections = {"sections", NT_ROLE_OMP_SECTIONS};
const struct nt_region_type nt_omp_barrier = {"barrier", NT_ROLE_OMP_BARRIER};
const struct nt_region_type nt_omp_implicit_barrier = {"implicit barrier", NT_ROLE_OMP_IMPLICIT_BARRIER};
const struct nt_region_type nt_omp_taskwait = {"taskwait", NT_ROLE_OMP_TASK_WAIT};
const struct nt_region_type nt_omp_taskgroup = {"taskgroup wait", NT_ROLE_OMP_TASK_WAIT};
const struct nt_region_type nt_omp_task = {"task", NT_ROLE_OMP_TASK};

/* Only ever preprocessed: CMakeLists.txt reads the name of an MPI's ABI from the result. */
#include <mpi.h>

#if MPI_VERSION * 10 + MPI_SUBVERSION < 31
#error MPI 3.1 is needed
#elif defined(OPEN_MPI)
int numatrace_abi_openmpi;
#elif defined(MPICH) || defined(MPICH_VERSION)
int numatrace_abi_mpich;
#endif

! The same calls through mpif.h, or with -DUSE_MPI or -DUSE_MPI_F08 through a module. For 2 ranks.
#ifdef USE_MPI_F08
#define HANDLE(kind) type(kind)
#define IERROR
#define AND_IERROR
#else
#define HANDLE(kind) integer
#define IERROR ierror
#define AND_IERROR , ierror
#endif
program bindings
#if defined(USE_MPI_F08)
    use mpi_f08
#elif defined(USE_MPI)
    use mpi
#endif
    implicit none
#if !defined(USE_MPI_F08) && !defined(USE_MPI)
    include 'mpif.h'
#endif
#ifdef USE_MPI_F08
    type(MPI_Status) :: status
#else
    integer :: status(MPI_STATUS_SIZE), ierror
#endif
    HANDLE(MPI_Comm) :: copy
    HANDLE(MPI_Request) :: requests(2)
    integer :: rank, count
    integer, asynchronous :: mine(10), theirs(10)

    call MPI_Init(IERROR)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank AND_IERROR)
    call MPI_Comm_dup(MPI_COMM_WORLD, copy AND_IERROR)
    mine = rank + 1
    if (rank == 0) then
        call MPI_Send(mine, 3, MPI_INTEGER, 1, 11, copy AND_IERROR)
        call MPI_Recv(theirs, 10, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, copy, MPI_STATUS_IGNORE AND_IERROR)
    else
        call MPI_Recv(theirs, 10, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, copy, status AND_IERROR)
        call MPI_Get_count(status, MPI_INTEGER, count AND_IERROR)
        call MPI_Send(mine, count, MPI_INTEGER, 0, 11, copy AND_IERROR)
    end if
    call MPI_Irecv(theirs, 10, MPI_INTEGER, MPI_ANY_SOURCE, 12, copy, requests(1) AND_IERROR)
    call MPI_Isend(mine, 5, MPI_INTEGER, 1 - rank, 12, copy, requests(2) AND_IERROR)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE AND_IERROR)
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, mine, 2, MPI_INTEGER, copy AND_IERROR)
    if (rank == 0) print '(5I2)', mine(1:4), theirs(5)
    call MPI_Comm_free(copy AND_IERROR)
    call MPI_Finalize(IERROR)
end program

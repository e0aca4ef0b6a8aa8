! A cyclic schedule deals the elements of each cache line out to all threads.
program alternate
  implicit none
  integer, parameter :: n = 2000000
  real(8), allocatable :: field(:)
  integer :: i
  allocate (field(n)) ! SITE
  !$omp parallel do schedule(static)
  do i = 1, n
    field(i) = i
  end do
  do while (has_time())
#ifdef REPAIRED
    !$omp parallel do schedule(static)
#else
    !$omp parallel do schedule(static, 1)
#endif
    do i = 1, n
      field(i) = 0.5d0 * field(i) + 1 ! FAULT
    end do
  end do
contains
#include "has_time.inc"
end program

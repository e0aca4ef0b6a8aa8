! Streams through three arrays that are placed well. Its repaired twin computes the values instead of storing them.
program triad
  implicit none
  integer, parameter :: n = 1500000
  real(8), allocatable :: a(:), b(:), c(:)
  real(8) :: total
  integer :: i
  total = 0
#ifdef REPAIRED
  do while (has_time())
    !$omp parallel do schedule(static) reduction(+:total)
    do i = 1, n
      total = total + i + 3 * sqrt(dble(i))
    end do
  end do
#else
  allocate (a(n), b(n), c(n)) ! SITE
  !$omp parallel do schedule(static)
  do i = 1, n
    a(i) = 0
    b(i) = i
    c(i) = sqrt(dble(i))
  end do
  do while (has_time())
    !$omp parallel do schedule(static)
    do i = 1, n
      a(i) = b(i) + 3 * c(i) ! FAULT
    end do
  end do
  total = sum(a)
#endif
  if (total < 0) stop 1
contains
#include "has_time.inc"
end program

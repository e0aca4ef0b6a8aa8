! An array assignment places a module's static array.
module fields
  real(8) :: pressure(2000, 2000) ! SITE
end module

program serial_module
  use fields
  implicit none
  integer :: j
#ifdef REPAIRED
  !$omp parallel do schedule(static)
  do j = 1, size(pressure, 2)
    pressure(:, j) = 1
  end do
#else
  pressure = 1 ! FAULT
#endif
  do while (has_time())
    !$omp parallel do schedule(static)
    do j = 1, size(pressure, 2)
      pressure(:, j) = 0.5d0 * pressure(:, j) + 1
    end do
  end do
contains
#include "has_time.inc"
end program

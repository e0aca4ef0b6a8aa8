! The threads divide the species when they fill the array, and the columns when they use it.
program mismatch_planes
  implicit none
  integer, parameter :: rows = 1000, columns = 1000, species = 4
  real(8), allocatable :: density(:, :, :)
  integer :: j, s
  allocate (density(rows, columns, species)) ! SITE
#ifdef REPAIRED
  !$omp parallel do schedule(static)
  do j = 1, columns
    density(:, j, :) = j
  end do
#else
  !$omp parallel do schedule(static)
  do s = 1, species
    density(:, :, s) = s ! FAULT
  end do
#endif
  do while (has_time())
    do s = 1, species
      !$omp parallel do schedule(static)
      do j = 1, columns
        density(:, j, s) = 0.5d0 * density(:, j, s) + 1
      end do
    end do
  end do
contains
#include "has_time.inc"
end program

! Particles deposit their charge anywhere on a mesh that lies on one node.
program deposit
  implicit none
  integer(8), parameter :: cells = 2**22
  integer(8), allocatable :: charge(:)
  integer(8) :: particle, cell, round
  allocate (charge(0:cells - 1)) ! SITE
#ifdef REPAIRED
  !$omp parallel do schedule(static)
#endif
  do cell = 0, cells - 1
    charge(cell) = cell
  end do
  round = 0
  do while (has_time())
    round = round + 1
    !$omp parallel do schedule(static) private(cell)
    do particle = 1, 500000
      cell = iand(particle * 2654435761_8 + round * 40503, cells - 1)
      !$omp atomic ! FAULT
      charge(cell) = charge(cell) + 1
    end do
  end do
contains
#include "has_time.inc"
end program

! Three scratch arrays that together make malloc trim its heap at every step.
program churn_scratch
  implicit none
  integer, parameter :: n = 400000
  real(8), allocatable :: field(:), dx(:), dy(:), dz(:)
  integer :: step, i
  allocate (field(n), source=1d0)
  do step = 1, 60
    if (.not. allocated(dx)) allocate (dx(n), dy(n), dz(n)) ! SITE FAULT
    !$omp parallel do schedule(static)
    do i = 1, n
      dx(i) = field(i) + 1
      dy(i) = field(i) - 1
      dz(i) = field(i) * 2
    end do
    !$omp parallel do schedule(static)
    do i = 1, n
      field(i) = (dx(i) + dy(i) + dz(i)) / 4
    end do
#ifndef REPAIRED
    deallocate (dx, dy, dz)
#endif
  end do
  if (field(1) < 0) stop 1
end program

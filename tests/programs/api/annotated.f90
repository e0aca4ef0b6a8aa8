! All the calls of the Fortran module.
program annotated
  use, intrinsic :: iso_c_binding
  use numatrace
  implicit none
  integer, parameter :: n = 131072
  integer(c_int64_t), allocatable, target :: field(:)
  character(len=20) :: padded = "solve"
  real :: start, now
  integer :: i

  allocate (field(n))
  call numatrace_name_range(c_loc(field), 8 * n, "first name")
  call numatrace_name_range(c_loc(field), c_sizeof(field(1)) * size(field, kind=c_size_t), "grid")
  call numatrace_pause()
  field = 0
  call numatrace_resume()
  call numatrace_phase_begin(padded)
  call numatrace_phase_begin("inner")
  call cpu_time(start)
  now = start
  do while (now < start + 0.16)
    !$omp parallel do
    do i = 1, n
      !$omp atomic
      field(i) = field(i) + 1
    end do
    call cpu_time(now)
  end do
  call numatrace_phase_end()
  call numatrace_phase_end("solve")
  print "(a)", "done"
end program

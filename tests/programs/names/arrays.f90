! Ways to allocate in Fortran.
module fields
  implicit none
  real(8), allocatable :: density(:), energy(:)
  type grid
    real(8), allocatable :: x(:), y(:, :)
  end type
contains
  subroutine set_up(g, n)
    type(grid) :: g
    integer :: n
    allocate(density(n), energy(n)) ! site: density energy
    ALLOCATE(G%X(n), g%y(n / 2, 2)) ! site: g%x g%y
  end subroutine

  subroutine wrap(n, array)
    integer :: n, status
    real(8), allocatable :: array(:)
    allocate(array(n), stat=status)
    if (status /= 0) stop 1
  end subroutine

  ! GCC gives each call of such a procedure the line of its caller's last statement.
  subroutine renew(array, n)
    integer :: n
    real(8), allocatable, intent(out) :: array(:)
    allocate(array(n))
  end subroutine

  subroutine filled(array, n)
    integer :: n
    real(8), allocatable :: array(:)
    allocate(array(n)) ! site: array
    array = 1
  end subroutine

  subroutine with_scratch(n)
    integer :: n
    real(8) :: scratch(n) ! site: scratch
    call use(scratch)
  end subroutine
end module

program arrays
  use fields
  implicit none
  real(8), allocatable :: u(:), v(:), w(:), p(:), q(:), r(:), wrapped(:), ones(:), copy(:)
  real(8), allocatable :: old(:)
  type(grid) :: g, h
  integer :: n, status, round
  n = 32768 + command_argument_count()
  allocate(u(n), v(n + 1), w(n + 2)) ! site: u v w
  do round = 1, 1 + command_argument_count()
    if (n > 0) allocate(real(8) :: p(n), &
                        ! The compiler gives a statement the number of its last line.
                        q(n + 1), &
                        & r(0:n + 1), stat=status) ! site: p q r
    call use(p); call use(q); call use(r)
    deallocate(p, q, r)
  end do
  call set_up(g, n)
  call wrap(n, wrapped) ! site: wrapped
  call renew(old, n) ! site: old
  call renew(h%x, n) ! site: h%x
  call use(old); call use(h%x)
  call filled(ones, n)
  call with_scratch(n)
  copy = ones + 1 ! site: copy
  call use(copy)
  call use(u); call use(v); call use(w); call use(density); call use(energy)
  call use(g%x); call use(g%y); call use(wrapped); call use(ones)
end program

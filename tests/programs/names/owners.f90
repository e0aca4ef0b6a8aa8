! A comment "owners:" lists what the outermost callers call the blocks of its line.
module fields
  implicit none
  type field
    real(8), allocatable :: d(:)
  contains
    procedure :: init
  end type
contains
  subroutine init(self, n)
    class(field) :: self
    integer :: n
    allocate(self%d(n)) ! owners: f%d g(2)%d h%d
  end subroutine

  subroutine zeros(n, array)
    integer :: n
    real(8), allocatable, intent(out) :: array(:)
    allocate(array(n)) ! owners: y z
    array = 0
  end subroutine
end module

program owners
  use fields
  implicit none
  type(field) :: f, g(2), h
  real(8), allocatable :: y(:), z(:)
  integer :: n
  n = 32768 + command_argument_count()
  call f%init(n)
  call g(2)%init(n)
  call init(h, n)
  call zeros(n, y)
  call zeros(n, z)
  call use(f%d); call use(g(2)%d); call use(h%d); call use(y); call use(z)
end program

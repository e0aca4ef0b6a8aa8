! Usage: kernels SECONDS NAME...
! As kernels.c, for arrays that start at 1 and are reached through descriptors.
module loops
  implicit none
  integer, parameter :: n = 2**21
  integer, allocatable :: next(:), pick(:), large(:)
  integer, volatile :: sink
contains
  integer function successor(i)
    integer, intent(in) :: i
    successor = int(mod((i - 1) * 1664525_8 + 1013904223_8, int(n, 8))) + 1
  end function

  subroutine run_hops()
    integer :: i, at
    at = sink
    do i = 1, 100000
      at = next(at)
    end do
    sink = at
  end subroutine

  subroutine run_picks()
    sink = sum(large(pick))
  end subroutine
end module

program kernels
  use loops
  implicit none
  character(32) :: word
  real :: seconds, start, now
  integer :: i, argument

  call get_command_argument(1, word)
  read (word, *) seconds
  do argument = 2, command_argument_count()
    call get_command_argument(argument, word)
    if (word == 'hops') then
      allocate (next(n)) ! hops:next
      do i = 1, n
        next(i) = successor(i)
      end do
    else
      allocate (large(8 * n)) ! picks:large
      allocate (pick(n / 8)) ! picks:pick
      large = 1
      do i = 1, size(pick)
        pick(i) = 8 * successor(i)
      end do
    end if
    sink = 1
    call cpu_time(start)
    now = start
    do while (now < start + seconds)
      if (word == 'hops') call run_hops()
      if (word == 'picks') call run_picks()
      call cpu_time(now)
    end do
  end do
end program

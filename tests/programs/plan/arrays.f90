! Arrays of Fortran, and the kernel's memory policy in the middle of each.
module fields
    implicit none
    real(8), target :: density(500000)
end module

program arrays
    use fields
    use iso_c_binding
    implicit none
    interface
        integer(c_long) function get_mempolicy(policy, nodes, most, address, flags) bind(c)
            import
            integer(c_int) :: policy
            type(c_ptr), value :: nodes, address
            integer(c_long), value :: most, flags
        end function
    end interface
    real(8), allocatable, target :: u(:), v(:)
    allocate(u(500000), v(500000)) ! both
    call show('u', u)
    call show('v', v)
    call show('density', density)
contains
    subroutine show(name, array)
        character(*) :: name
        real(8), target :: array(:)
        character(10), parameter :: policies(0:3) = [character(10) :: 'default', 'preferred', 'bind', 'interleave']
        integer(c_int) :: policy
        array = 1
        if (get_mempolicy(policy, c_null_ptr, 0_c_long, c_loc(array(250000)), 2_c_long) /= 0) stop 1
        print '(a, 1x, a, " -")', name, trim(policies(policy))
    end subroutine
end program

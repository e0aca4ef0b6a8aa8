! Fortran's static data.
module tables
  real(8) :: weights(32768) ! declared: tables::weights
end module

program commons
  use tables
  real(8) :: first(32768), second(8)
  common /work/ first, second ! declared: work
  call use(weights)
  call use(first)
end program

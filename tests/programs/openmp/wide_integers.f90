! Built with -fdefault-integer-8, where swapping the runtime would make omp_set_num_threads do nothing.
program wide_integers
  use omp_lib
  implicit none
  integer :: threads
  threads = 0
  call omp_set_num_threads(3)
  !$omp parallel reduction(+:threads) ! fortran region
  threads = threads + 1
  !$omp end parallel
  print '(i0)', threads
end program

C     Fixed form, with labels, continuation and a region.
      PROGRAM FIXED
      REAL*8, ALLOCATABLE :: A(:), B(:)
      N = 32768 + COMMAND_ARGUMENT_COUNT()
   10 ALLOCATE(A(N),
C     ALLOCATE(Z(N))
     &         B(N + 1), SOURCE=0D0) ! site: a b
C$OMP PARALLEL ! region: fixed
      CALL USE(A)
      CALL USE(B)
C$OMP END PARALLEL
      END

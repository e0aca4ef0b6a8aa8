"""Usage: arrays.py STUBS. Exchanges arrays and objects between 2 ranks, beside a library with MPI stubs."""

import ctypes
import sys

import numpy

stubs = ctypes.CDLL(sys.argv[1])  # Bound to its own stubs now, before there is an MPI.

from mpi4py import MPI  # noqa: E402

world = MPI.COMM_WORLD
other = 1 - world.rank
if world.rank == 0:
    stubs.use_stubs()
mine = numpy.full(100, world.rank + 1.0)
theirs = numpy.empty_like(mine)
world.Sendrecv(mine, other, 1, theirs, MPI.ANY_SOURCE)
world.Allreduce(MPI.IN_PLACE, theirs)
request = world.isend("hello", other, 2)
assert world.recv(tag=2) == "hello" and theirs.sum() == 300
request.wait()

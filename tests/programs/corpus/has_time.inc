! As has_time() in corpus.h, but by the time of all threads.
logical function has_time()
  real, save :: deadline = 0
  real :: now
  call cpu_time(now)
  if (deadline == 0) deadline = now + 0.5
  has_time = now < deadline
end function

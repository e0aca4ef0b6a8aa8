! The calls of numatrace.h, for Fortran 2008 and later. Compile this file with the program: there is no
! library to link, and without numatrace the calls do nothing. Trailing blanks are no part of a name.
module numatrace
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: numatrace_pause, numatrace_resume, numatrace_phase_begin, numatrace_phase_end
  public :: numatrace_name_range

  ! The bytes are given by a c_loc() and a count of either kind of integer.
  interface numatrace_name_range
    module procedure name_range_32, name_range_64
  end interface

  ! numatrace.h describes the requests, and how the function that takes them is found.
  integer(c_int), parameter :: PAUSE_REQUEST = 1, RESUME_REQUEST = 2, BEGIN_REQUEST = 3, END_REQUEST = 4
  integer(c_int), parameter :: NAME_REQUEST = 5
  integer(c_int32_t), parameter :: PT_NOTE = 4

  type, bind(c) :: loaded_module
    integer(c_intptr_t) :: base
    type(c_ptr) :: path, segments
    integer(c_int16_t) :: segment_count
  end type

  type, bind(c) :: segment
    integer(c_int32_t) :: category, flags
    integer(c_int64_t) :: offset, address, physical_address, file_size, memory_size, alignment
  end type

  abstract interface
    subroutine entry_point(request, address, bytes, name, name_length) bind(c)
      import :: c_int, c_ptr, c_size_t, c_char
      integer(c_int), value :: request
      type(c_ptr), value :: address
      integer(c_size_t), value :: bytes, name_length
      character(kind=c_char), intent(in) :: name(*)
    end subroutine
  end interface

  interface
    integer(c_int) function dl_iterate_phdr(visit, found) bind(c, name="dl_iterate_phdr")
      import :: c_int, c_funptr, c_intptr_t
      type(c_funptr), value :: visit
      integer(c_intptr_t), intent(inout) :: found
    end function
  end interface

  ! Each is one word, and threads that race write the same value.
  integer(c_intptr_t), volatile, save :: entry_address = 0
  logical, volatile, save :: absent = .false.

contains

  ! Everything is recursive, so that threads have their own variables whatever the compiler's options.

  recursive subroutine numatrace_pause()
    call send(PAUSE_REQUEST, c_null_ptr, 0_c_size_t, "")
  end subroutine

  recursive subroutine numatrace_resume()
    call send(RESUME_REQUEST, c_null_ptr, 0_c_size_t, "")
  end subroutine

  recursive subroutine numatrace_phase_begin(name)
    character(len=*), intent(in) :: name
    call send(BEGIN_REQUEST, c_null_ptr, 0_c_size_t, name)
  end subroutine

  recursive subroutine numatrace_phase_end(name)
    character(len=*), intent(in), optional :: name
    if (present(name)) then
      call send(END_REQUEST, c_null_ptr, 0_c_size_t, name)
    else
      call send(END_REQUEST, c_null_ptr, 0_c_size_t, "")
    end if
  end subroutine

  recursive subroutine name_range_64(address, bytes, name)
    type(c_ptr), intent(in) :: address
    integer(c_int64_t), intent(in) :: bytes
    character(len=*), intent(in) :: name
    if (bytes > 0) call send(NAME_REQUEST, address, int(bytes, c_size_t), name)
  end subroutine

  recursive subroutine name_range_32(address, bytes, name)
    type(c_ptr), intent(in) :: address
    integer(c_int32_t), intent(in) :: bytes
    character(len=*), intent(in) :: name
    call name_range_64(address, int(bytes, c_int64_t), name)
  end subroutine

  recursive subroutine send(request, address, bytes, name)
    integer(c_int), intent(in) :: request
    type(c_ptr), intent(in) :: address
    integer(c_size_t), intent(in) :: bytes
    character(len=*), intent(in) :: name
    procedure(entry_point), pointer :: tool
    integer(c_intptr_t) :: found
    integer :: length
    found = entry_address
    if (found == 0) then
      if (absent) return
      if (dl_iterate_phdr(c_funloc(search_module), found) == 0) then
        call get_environment_variable("OMP_TOOL_LIBRARIES", length=length)
        absent = length == 0
        return
      end if
      entry_address = found
    end if
    call c_f_procpointer(transfer(found, c_null_funptr), tool)
    call tool(request, address, bytes, name, int(len_trim(name), c_size_t))
  end subroutine

  recursive integer(c_int) function search_module(loaded, loaded_size, found) &
      bind(c, name="numatrace_private_search_fortran")
    type(loaded_module), intent(in) :: loaded
    integer(c_size_t), value :: loaded_size
    integer(c_intptr_t), intent(inout) :: found
    type(segment), pointer :: segments(:)
    integer :: i
    search_module = 0
    if (loaded%base == 0 .or. loaded_size < c_sizeof(loaded)) return
    call c_f_pointer(loaded%segments, segments, [int(loaded%segment_count)])
    do i = 1, size(segments)
      if (segments(i)%category /= PT_NOTE .or. segments(i)%address == 0) cycle
      found = search_notes(loaded%base + segments(i)%address, segments(i)%memory_size / 4)
      if (found == 0) cycle
      search_module = 1
      return
    end do
  end function

  recursive integer(c_intptr_t) function search_notes(start, count) result(found)
    integer(c_intptr_t), intent(in) :: start
    integer(c_int64_t), intent(in) :: count
    integer(c_int32_t), parameter :: owner(3) = transfer("numatrace" // repeat(c_null_char, 3), 0_c_int32_t, 3)
    integer(c_int32_t), pointer :: words(:)
    integer(c_int64_t) :: i
    call c_f_pointer(transfer(start, c_null_ptr), words, [count])
    found = 0
    do i = 4, count
      if (all(words(i - 3:i - 1) == owner)) found = start + 4 * (i - 1) + words(i)
    end do
  end function

end module

# A user's project, built against an installed numatrace.
cmake_minimum_required(VERSION 3.18)
project(client C)

find_package(numatrace 0.1 REQUIRED)
if(NOT EXISTS "${numatrace_EXECUTABLE}" OR NOT EXISTS "${numatrace_FORTRAN_SOURCE}")
    message(FATAL_ERROR "The package names files that are not there")
endif()

add_executable(annotated annotated.c)
target_link_libraries(annotated PRIVATE numatrace::annotations)
add_executable(sampling sampling.c)
target_link_libraries(sampling PRIVATE numatrace::sampling)

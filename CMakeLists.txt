cmake_minimum_required(VERSION 3.18)

file(STRINGS plugin/include/numatrace.h version_line REGEX "define NUMATRACE_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(numatrace VERSION ${version} LANGUAGES C
        DESCRIPTION "Memory and NUMA profiler for MPI+OpenMP programs")

option(NUMATRACE_WERROR "Treat compiler warnings as errors" OFF)
option(BUILD_TESTING "Build the tests, where their tools are installed" ON)
set(NUMATRACE_SANITIZE "" CACHE STRING "Build only the unit tests, with -fsanitize=<this>")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Conventions)
include(Dependencies)

add_subdirectory(ompt)
add_subdirectory(pmpi)
add_subdirectory(plugin)
add_subdirectory(analysis)
if(NOT NUMATRACE_SANITIZE)
    add_subdirectory(packaging)
endif()
if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()

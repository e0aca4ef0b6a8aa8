# `cpack` in the build directory makes a Debian package.

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/follow_policy.cmake)

if(NOT CPACK_PACKAGE_CONTACT AND EXISTS ${PROJECT_SOURCE_DIR}/.git)
    execute_process(COMMAND git log -1 "--format=%an <%ae>" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                    OUTPUT_VARIABLE CPACK_PACKAGE_CONTACT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "memory and NUMA profiler for MPI+OpenMP programs")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"It shows which data of a program sits on the wrong memory, which line put it
there, and how to fix it. It needs no recompilation, no root and no hardware
counters, and uses those counters where they exist. The result is an OTF2
trace, for its own reports and for timeline viewers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The MPI modules link no MPI, and use the one that the traced program has loaded.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openmpi-bin | mpich, bash-completion")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/triggers ${CMAKE_CURRENT_LIST_DIR}/shlibs)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# CPack would pack the whole checkout, build trees included; `git archive` is the way to a source package.
set(CPACK_SOURCE_GENERATOR "")
include(CPack)

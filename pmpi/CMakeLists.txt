# The front, which becomes part of libnumatrace.so and knows no MPI.
nt_sources(front_sources front)
add_library(nt_pmpi_front OBJECT ${front_sources})
target_include_directories(nt_pmpi_front PRIVATE . ../plugin)
target_link_libraries(nt_pmpi_front INTERFACE ${CMAKE_DL_LIBS})
nt_strict(nt_pmpi_front)

if(NUMATRACE_SANITIZE)
    return()
endif()

set(NUMATRACE_MPI_COMPILERS "" CACHE STRING
    "MPI compiler wrappers to build modules for, ahead of mpicc, mpicc.openmpi and mpicc.mpich")
option(NUMATRACE_FIND_MPI "Also build modules for the MPI compiler wrappers on PATH" ON)

# Has the wrapper preprocess mpi.h, which needs none of the options that differ among wrappers.
# Sets abi (empty if it is none that we know) and header_directory.
function(nt_probe_mpi compiler)
    execute_process(COMMAND ${compiler} -E ${CMAKE_CURRENT_SOURCE_DIR}/abi_probe.h
                    OUTPUT_VARIABLE text RESULT_VARIABLE failure ERROR_QUIET)
    set(abi "" PARENT_SCOPE)
    if(NOT failure AND text MATCHES "numatrace_abi_([a-z]+)")
        set(name ${CMAKE_MATCH_1})
        if(text MATCHES "\"([^\"\n]*)/mpi\\.h\"")
            set(abi ${name} PARENT_SCOPE)
            set(header_directory ${CMAKE_MATCH_1} PARENT_SCOPE)
        endif()
    endif()
endfunction()

# A module takes only the header. Were it linked to an MPI, it could load a second one into the program.
function(nt_mpi_module abi header_directory)
    set(target nt_mpi_${abi})
    nt_sources(sources module)
    add_library(${target} MODULE ${sources} ../plugin/base/map.c ../plugin/base/vec.c)
    target_include_directories(${target} PRIVATE . ../plugin)
    target_include_directories(${target} SYSTEM PRIVATE ${header_directory})
    target_compile_options(${target} PRIVATE -fexceptions)
    target_link_libraries(${target} PRIVATE Threads::Threads)
    target_link_options(${target} PRIVATE LINKER:-z,defs)
    set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME mpi-${abi}
                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/numatrace)
    nt_strict(${target})
    add_dependencies(nt_mpi_modules ${target})
    install(TARGETS ${target} DESTINATION ${nt_library_directory}/numatrace)
endfunction()

add_custom_target(nt_mpi_modules)
set(compilers ${NUMATRACE_MPI_COMPILERS})
if(NUMATRACE_FIND_MPI)
    list(APPEND compilers mpicc mpicc.openmpi mpicc.mpich)
endif()
foreach(compiler ${compilers})
    nt_probe_mpi(${compiler})
    if(abi AND NOT TARGET nt_mpi_${abi})
        message(STATUS "MPI module ${abi}: for ${compiler} (${header_directory}/mpi.h)")
        nt_mpi_module(${abi} ${header_directory})
    elseif(NOT abi AND compiler IN_LIST NUMATRACE_MPI_COMPILERS)
        message(SEND_ERROR "NUMATRACE_MPI_COMPILERS: ${compiler} does not run, or its mpi.h is not that of "
                           "an MPI 3.1 or later with the ABI of Open MPI or MPICH.")
    endif()
endforeach()

foreach(abi openmpi mpich)
    if(NOT TARGET nt_mpi_${abi})
        message(STATUS "MPI module ${abi}: left out, so programs on that MPI are sampled without their MPI "
                       "calls. To add it, name its mpicc in NUMATRACE_MPI_COMPILERS.")
    endif()
endforeach()

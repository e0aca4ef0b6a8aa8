set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# A test that cannot run here is listed as skipped, with the reason.
function(nt_skipped_test name reason)
    message(STATUS "Test ${name} will be skipped: ${reason}")
    add_test(NAME ${name} COMMAND sh -c "echo 'SKIPPED ${name}: ${reason}'; exit 77")
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

if(TARGET dependency::cunit)
    nt_sources(support_sources support)
    add_library(nt_test_support STATIC ${support_sources})
    target_include_directories(nt_test_support PUBLIC .)
    target_compile_definitions(nt_test_support PRIVATE NT_TEST_PROGRAMS="${CMAKE_CURRENT_SOURCE_DIR}/programs")
    target_link_libraries(nt_test_support PUBLIC nt_analysis dependency::cunit ${CMAKE_DL_LIBS})

    # Each unit/test_NAME.c is one program. unit/test_NAME.cmake, if there, adds what it needs to ${target}.
    file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
    foreach(source ${unit_tests})
        get_filename_component(target ${source} NAME_WE)
        add_executable(${target} ${source})
        target_link_libraries(${target} nt_test_support nt_hosted_memory)
        string(REPLACE test_ unit/ name ${target})
        add_test(NAME ${name} COMMAND ${target})
        set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300 LABELS unit)
        include(unit/${target}.cmake OPTIONAL)
    endforeach()
else()
    nt_skipped_test(unit "CUnit is not installed (Debian: libcunit1-dev)")
endif()

if(NUMATRACE_SANITIZE MATCHES "fuzzer")
    file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.c)
    foreach(source ${fuzzers})
        get_filename_component(name ${source} NAME_WE)
        add_executable(fuzz_${name} ${source})
        target_link_libraries(fuzz_${name} nt_analysis nt_hosted_memory)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    endforeach()
endif()

if(NUMATRACE_SANITIZE)
    return()
endif()

# The system's interpreter comes first: the distribution's otf2 module is installed for it.
find_program(NUMATRACE_PYTHON python3 HINTS /usr/bin)
execute_process(COMMAND ${NUMATRACE_PYTHON} -c "import pytest, otf2" RESULT_VARIABLE python_failure
                OUTPUT_QUIET ERROR_QUIET)
if(python_failure)
    nt_skipped_test(e2e "Python with pytest and otf2 is not installed (Debian: python3-pytest python3-otf2 python3-six)")
    return()
endif()
file(GLOB scripted_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
foreach(script ${scripted_tests})
    string(REGEX REPLACE "/test_(.*)\\.py" "/\\1" name ${script})
    get_filename_component(label ${script} DIRECTORY)
    add_test(NAME ${name} COMMAND ${NUMATRACE_PYTHON} -B -m pytest ${CMAKE_CURRENT_SOURCE_DIR}/${script})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 LABELS ${label}
                         ENVIRONMENT NUMATRACE_TEST_BUILD=${PROJECT_BINARY_DIR})
endforeach()

# These judge shares of CPU time in programs of two threads or ranks, so each must have two CPUs to itself.
set(statistical_tests accuracy advise advise_corpus annotations code diff endings objects openmp prediction
                      real_programs)
list(TRANSFORM statistical_tests PREPEND e2e/)
set_tests_properties(${statistical_tests} project/tutorial PROPERTIES PROCESSORS 2)

# Each emulates four CPUs or more. Two at once starve each other's ticks and collectors.
set_tests_properties(vm/advice vm/placement vm/plan_on_nodes vm/predicted_placement PROPERTIES PROCESSORS 2)

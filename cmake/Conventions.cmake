# How every target is compiled, and where it goes.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)

# Not GNUInstallDirs: it would choose lib64 on some systems, and PREFIX/lib/libnumatrace.so is a path that users
# type. A packager may still ask for another directory.
set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Where the libraries go, within the prefix")
set(nt_library_directory ${CMAKE_INSTALL_LIBDIR})
if(IS_ABSOLUTE ${nt_library_directory})
    file(RELATIVE_PATH nt_library_directory ${CMAKE_INSTALL_PREFIX} ${nt_library_directory})
endif()
if(NOT nt_library_directory MATCHES "^[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*/?$")
    message(FATAL_ERROR "CMAKE_INSTALL_LIBDIR is ${CMAKE_INSTALL_LIBDIR}, but must be a plain path within the "
                        "prefix, such as lib64: the parts of numatrace find each other by relative path.")
endif()
string(REGEX REPLACE "[^/]+/?" "../" nt_library_to_prefix ${nt_library_directory})

# The build tree has the layout of an installed one, since the parts find each other by relative path.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${nt_library_directory})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

if(NUMATRACE_SANITIZE)
    add_compile_options(-fsanitize=${NUMATRACE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${NUMATRACE_SANITIZE})
endif()

# The product's own code, as against the tests. A row of a table may leave out its optional last columns.
function(nt_strict target)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wvla
                           -Wno-missing-field-initializers $<$<BOOL:${NUMATRACE_WERROR}>:-Werror>)
endfunction()

# nt_sources(VARIABLE FOLDER...): the C files of the folders.
function(nt_sources variable)
    list(TRANSFORM ARGN APPEND "/*.c" OUTPUT_VARIABLE patterns)
    file(GLOB sources CONFIGURE_DEPENDS ${patterns})
    set(${variable} ${sources} PARENT_SCOPE)
endfunction()

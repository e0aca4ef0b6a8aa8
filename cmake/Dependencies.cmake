# Finds the libraries, in any prefix that CMAKE_PREFIX_PATH or PKG_CONFIG_PATH names.

find_package(Threads REQUIRED)
find_package(PkgConfig QUIET)

# nt_dependency(NAME HEADER file LIBRARY name... PACKAGE debian-name [PKG_CONFIG module] [OPTIONAL])
# defines the target dependency::NAME.
function(nt_dependency name)
    cmake_parse_arguments(arg "OPTIONAL" "HEADER;PACKAGE;PKG_CONFIG" "LIBRARY" ${ARGN})
    if(PKG_CONFIG_FOUND AND arg_PKG_CONFIG)
        pkg_check_modules(hint_${name} QUIET ${arg_PKG_CONFIG})
    endif()
    find_path(${name}_INCLUDE_DIR ${arg_HEADER} HINTS ${hint_${name}_INCLUDE_DIRS} PATH_SUFFIXES lib${name})
    find_library(${name}_LIBRARY NAMES ${arg_LIBRARY} HINTS ${hint_${name}_LIBRARY_DIRS})
    if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
        add_library(dependency::${name} UNKNOWN IMPORTED GLOBAL)
        set_target_properties(dependency::${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                              INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
    elseif(NOT arg_OPTIONAL)
        message(SEND_ERROR "${name} was not found (${arg_HEADER}). Install it (Debian: ${arg_PACKAGE}), "
                           "or add its prefix to CMAKE_PREFIX_PATH.")
    endif()
endfunction()

nt_dependency(numa HEADER numaif.h LIBRARY numa PACKAGE libnuma-dev PKG_CONFIG numa)
nt_dependency(zydis HEADER Zydis/Zydis.h LIBRARY Zydis PACKAGE libzydis-dev)
nt_dependency(hwloc HEADER hwloc.h LIBRARY hwloc PACKAGE libhwloc-dev PKG_CONFIG hwloc)
nt_dependency(otf2 HEADER otf2/otf2.h LIBRARY otf2 open-trace-format2 PACKAGE libopen-trace-format2-dev
              PKG_CONFIG otf2)
nt_dependency(dw HEADER elfutils/libdw.h LIBRARY dw PACKAGE libdw-dev PKG_CONFIG libdw)
nt_dependency(elf HEADER libelf.h LIBRARY elf PACKAGE libelf-dev PKG_CONFIG libelf)
nt_dependency(iberty HEADER demangle.h LIBRARY iberty PACKAGE libiberty-dev)
nt_dependency(z HEADER zlib.h LIBRARY z PACKAGE zlib1g-dev PKG_CONFIG zlib)
nt_dependency(zstd HEADER zstd.h LIBRARY zstd PACKAGE libzstd-dev PKG_CONFIG libzstd)
nt_dependency(jansson HEADER jansson.h LIBRARY jansson PACKAGE libjansson-dev PKG_CONFIG jansson)
nt_dependency(cunit HEADER CUnit/Basic.h LIBRARY cunit PACKAGE libcunit1-dev PKG_CONFIG cunit OPTIONAL)

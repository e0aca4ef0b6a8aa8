# No threads and no globals: the traced process, the numatrace command and the tests all use it.
nt_sources(core_sources base format decode resolve)
add_library(nt_core STATIC ${core_sources})
target_include_directories(nt_core PUBLIC . include)
target_link_libraries(nt_core PUBLIC dependency::zydis)
nt_strict(nt_core)

add_library(nt_hosted_memory OBJECT base/hosted/memory.c)
target_include_directories(nt_hosted_memory PRIVATE .)
nt_strict(nt_hosted_memory)

# The Fortran module goes as source, since each compiler has its own format for compiled ones.
install(FILES include/numatrace.h include/numatrace.f90 DESTINATION include)
add_library(annotations INTERFACE)
target_include_directories(annotations INTERFACE $<INSTALL_INTERFACE:include>)
install(TARGETS annotations EXPORT numatrace)

nt_sources(sampler_sources samplers inspect)
add_library(nt_samplers STATIC ${sampler_sources})
target_link_libraries(nt_samplers PUBLIC nt_core dependency::numa Threads::Threads)
nt_strict(nt_samplers)

if(NUMATRACE_SANITIZE)
    return()
endif()

nt_sources(library_sources runtime intercept)
add_library(numatrace_library SHARED ${library_sources})
set_target_properties(numatrace_library PROPERTIES OUTPUT_NAME numatrace)
target_link_libraries(numatrace_library PRIVATE nt_ompt nt_pmpi_front nt_samplers dependency::numa
                      Threads::Threads ${CMAKE_DL_LIBS})
# nodelete: an OpenMP runtime unloads its tool while our thread and handlers are still alive.
# now: the collector and signal handlers must never enter the dynamic loader.
# exclude-libs: a static Zydis must not take the place of one that the program has.
target_link_options(numatrace_library PRIVATE
                    LINKER:-z,nodelete,-z,now,-z,defs,--as-needed,--exclude-libs,libZydis.a)
set_source_files_properties(runtime/helper.c PROPERTIES
                            COMPILE_DEFINITIONS NT_LIBRARY_TO_PREFIX="${nt_library_to_prefix}")
nt_strict(numatrace_library)
install(TARGETS numatrace_library LIBRARY DESTINATION ${nt_library_directory})

nt_sources(sampling_sources sampling)
add_library(numatrace_sampling SHARED ${sampling_sources})
set_target_properties(numatrace_sampling PROPERTIES SOVERSION 1 EXPORT_NAME sampling)
target_include_directories(numatrace_sampling INTERFACE $<INSTALL_INTERFACE:include>)
target_link_libraries(numatrace_sampling PRIVATE nt_samplers)
# nodelete: the signal sampler's handler stays installed, since a later one may be calling it.
target_link_options(numatrace_sampling PRIVATE LINKER:-z,nodelete,-z,now,-z,defs,--as-needed,--exclude-libs,ALL)
nt_strict(numatrace_sampling)
install(TARGETS numatrace_sampling EXPORT numatrace LIBRARY DESTINATION ${nt_library_directory})
install(FILES include/numatrace_sampling.h DESTINATION include)

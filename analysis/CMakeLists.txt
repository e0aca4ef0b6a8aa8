nt_sources(analysis_sources machine catalog symbols archive merge import query advise diff render html)
file(GLOB_RECURSE page_files CONFIGURE_DEPENDS html/page/*)
add_custom_command(OUTPUT page_template.c DEPENDS html/embed.cmake ${page_files} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=page_template.c -P ${CMAKE_CURRENT_SOURCE_DIR}/html/embed.cmake)
add_library(nt_analysis STATIC ${analysis_sources} page_template.c)
target_include_directories(nt_analysis PUBLIC .)
target_link_libraries(nt_analysis PUBLIC nt_core dependency::hwloc dependency::otf2 dependency::dw
                      dependency::elf dependency::iberty dependency::z dependency::zstd dependency::jansson
                      Threads::Threads ${CMAKE_DL_LIBS} m)
nt_strict(nt_analysis)

if(NOT NUMATRACE_SANITIZE)
    nt_sources(cli_sources cli)
    add_executable(numatrace_command ${cli_sources})
    set_target_properties(numatrace_command PROPERTIES OUTPUT_NAME numatrace)
    target_link_libraries(numatrace_command PRIVATE nt_analysis nt_hosted_memory)
    set_source_files_properties(cli/installation.c PROPERTIES
                                COMPILE_DEFINITIONS NT_LIBRARY_DIRECTORY="${nt_library_directory}")
    nt_strict(numatrace_command)
    install(TARGETS numatrace_command RUNTIME DESTINATION bin)
endif()

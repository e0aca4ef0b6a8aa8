# All that is installed beside the product: files for other builds, for the shell and for people.
# None holds the prefix, so that it can be chosen at `cmake --install`, and the tree moved afterwards.

include(CMakePackageConfigHelpers)
set(cmake_directory ${nt_library_directory}/cmake/numatrace)
write_basic_package_version_file(numatraceConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT numatrace NAMESPACE numatrace:: FILE numatraceTargets.cmake DESTINATION ${cmake_directory})
configure_file(numatraceConfig.cmake.in numatraceConfig.cmake @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/numatraceConfig.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/numatraceConfigVersion.cmake DESTINATION ${cmake_directory})

foreach(module numatrace numatrace-sampling)
    configure_file(${module}.pc.in ${module}.pc @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${module}.pc DESTINATION ${nt_library_directory}/pkgconfig)
endforeach()

configure_file(modulefile.in modulefile @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/modulefile DESTINATION share/modulefiles/numatrace
        RENAME ${PROJECT_VERSION})

install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME numatrace)

# With the checkout's layout, so that the links between the pages hold.
install(FILES ../README.md ../LICENSE DESTINATION share/doc/numatrace)
install(DIRECTORY ../docs DESTINATION share/doc/numatrace)
# The program holds a copy of D3, for the page of `numatrace html`.
install(FILES ../analysis/html/page/vendor/LICENSE DESTINATION share/doc/numatrace RENAME LICENSE.d3)

if(CMAKE_CROSSCOMPILING)
    message(STATUS "Manual pages: left out, since it takes the built program to write them.")
else()
    set(pages ${CMAKE_CURRENT_BINARY_DIR}/pages)
    file(GLOB page_sources CONFIGURE_DEPENDS man/*)
    add_custom_command(OUTPUT ${pages}/man1/numatrace.1
                       COMMAND ${CMAKE_COMMAND} -DNUMATRACE=$<TARGET_FILE:numatrace_command> -DPAGES=${pages}
                               -DVERSION=${PROJECT_VERSION} -P ${CMAKE_CURRENT_SOURCE_DIR}/man/write_pages.cmake
                       DEPENDS numatrace_command ${page_sources} COMMENT "Writing the manual pages" VERBATIM)
    add_custom_target(nt_manual_pages ALL DEPENDS ${pages}/man1/numatrace.1)
    install(DIRECTORY ${pages}/ DESTINATION share/man)
endif()

include(debian/package.cmake)

# CPack runs this on the staged files: what Debian's policy asks beyond a plain installation.

set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
if(NOT CPACK_GENERATOR STREQUAL "DEB")
    return()
endif()

# A program in /usr needs no module.
file(REMOVE_RECURSE ${share}/modulefiles)
foreach(licence LICENSE LICENSE.d3)
    file(READ ${share}/doc/numatrace/${licence} text)
    file(APPEND ${share}/doc/numatrace/copyright "${text}\n")
    file(REMOVE ${share}/doc/numatrace/${licence})
endforeach()
file(COPY ${CMAKE_CURRENT_LIST_DIR}/lintian/numatrace DESTINATION ${share}/lintian/overrides)

string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${share}/doc/numatrace/changelog
     "numatrace (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
     "  * Built from the source with CPack; its git log has the changes.\n\n"
     " -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")

file(GLOB pages ${share}/man/*/*)
execute_process(COMMAND gzip -9n ${pages} ${share}/doc/numatrace/changelog RESULT_VARIABLE failure)
if(failure)
    message(FATAL_ERROR "gzip: ${failure}")
endif()
# Whatever the umask is.
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY})

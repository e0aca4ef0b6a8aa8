# cmake -DNUMATRACE=program -DPAGES=directory -DVERSION=version -P write_pages.cmake
# Section 1 comes from the program's own tables, and section 3 from the files here.

function(write_page name section body)
    string(TOUPPER ${name} title)
    string(TIMESTAMP date %Y-%m-%d UTC) # Honours SOURCE_DATE_EPOCH.
    file(WRITE ${PAGES}/man${section}/${name}.${section}
         ".TH ${title} ${section} ${date} \"numatrace ${VERSION}\" \"numatrace manual\"\n${body}")
endfunction()

function(ask_numatrace variable)
    execute_process(COMMAND ${NUMATRACE} ${ARGN} OUTPUT_VARIABLE answer RESULT_VARIABLE failure)
    if(failure)
        message(FATAL_ERROR "The built program does not run (${NUMATRACE} ${ARGN}): ${failure}")
    endif()
    set(${variable} "${answer}" PARENT_SCOPE)
endfunction()

file(REMOVE_RECURSE ${PAGES})

foreach(name numatrace numatrace_sampling)
    file(READ ${CMAKE_CURRENT_LIST_DIR}/${name}.3 body)
    write_page(${name} 3 "${body}")
    # Each function leads to the page that describes it.
    string(REGEX MATCHALL "numatrace_[a-z_]+\\(" functions "${body}")
    list(TRANSFORM functions REPLACE "\\(" "")
    foreach(function ${functions})
        file(WRITE ${PAGES}/man3/${function}.3 ".so man3/${name}.3\n")
    endforeach()
endforeach()

ask_numatrace(commands completions)
string(REGEX MATCHALL "[^\n]+" commands "${commands}")
foreach(command ${commands})
    ask_numatrace(body manual ${command})
    write_page(numatrace-${command} 1 "${body}")
endforeach()
ask_numatrace(body manual)
write_page(numatrace 1 "${body}")

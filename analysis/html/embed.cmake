# Usage: cmake -DOUTPUT=template.c -P embed.cmake
# Joins the files of page/ into one text, and writes it as the arrays of template.h.
cmake_minimum_required(VERSION 3.18)
set(page ${CMAKE_CURRENT_LIST_DIR}/page)

# Each after those that it needs.
set(libraries array color format interpolate scale selection axis dispatch drag ease timer transition zoom)

# The SHA-256 of a text in base 64, as a content security policy names it.
function(policy_hash variable text)
    set(digits ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/)
    string(SHA256 hex "${text}")
    foreach(start RANGE 0 63 3)
        string(SUBSTRING "${hex}00" ${start} 3 group)
        foreach(shift 6 0)
            math(EXPR value "(0x${group} >> ${shift}) & 63")
            string(SUBSTRING ${digits} ${value} 1 digit)
            string(APPEND hash ${digit})
        endforeach()
    endforeach()
    string(SUBSTRING ${hash} 0 43 hash)
    set(${variable} "'sha256-${hash}='" PARENT_SCOPE)
endfunction()

function(c_array variable name text)
    string(HEX "${text}" hex)
    string(REGEX REPLACE "(................................)" "\\1\n" hex "${hex}")
    string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${hex}")
    set(${variable} "const unsigned char ${name}[] = {\n${bytes}0};\n" PARENT_SCOPE)
endfunction()

foreach(library ${libraries})
    file(READ ${page}/vendor/d3-${library}.min.js text)
    string(APPEND LIBRARIES "${text}")
endforeach()
file(READ ${page}/vendor/LICENSE LICENCES)
file(READ ${page}/style.css STYLE)

# The modules become one, so a name at the top of a file must be unique among them all. A file runs nothing
# of another as it loads, except for main.js, which comes last.
file(GLOB modules ${page}/*.js)
list(FILTER modules EXCLUDE REGEX "/main\\.js$")
foreach(module ${modules} ${page}/main.js)
    file(READ ${module} text)
    string(REGEX REPLACE "\nimport [^;]*;" "" text "\n${text}")
    string(REPLACE "\nexport " "\n" text "${text}")
    string(APPEND SCRIPT "${text}")
endforeach()

foreach(part STYLE LIBRARIES SCRIPT)
    policy_hash(${part}_HASH "${${part}}")
endforeach()
set(DATA "@DATA@")
file(READ ${page}/index.html html)
string(CONFIGURE "${html}" html @ONLY)
string(FIND "${html}" ${DATA} data_start)
string(LENGTH ${DATA} data_length)
math(EXPR data_end "${data_start} + ${data_length}")
string(SUBSTRING "${html}" 0 ${data_start} head)
string(SUBSTRING "${html}" ${data_end} -1 tail)
c_array(head nt_page_head "${head}")
c_array(tail nt_page_tail "${tail}")
file(WRITE ${OUTPUT} "#include \"html/template.h\"\n${head}${tail}")

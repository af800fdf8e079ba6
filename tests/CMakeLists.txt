# Optimising the tests themselves further would only make them slower to build.
add_compile_options(-O1)

# Has the linker put each stand-in of that source file in place; see wrap.h.
function(dg_wrap target source)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(STRINGS ${source} lines REGEX "^WRAP\\(")
    foreach(line ${lines})
        string(REGEX MATCH "^[^,]*, ([A-Za-z_0-9]*)," _ ${line})
        target_link_options(${target} PUBLIC LINKER:--wrap=${CMAKE_MATCH_1})
    endforeach()
endfunction()

# The folders here mirror the source tree.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()

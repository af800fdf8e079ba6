# Man pages, from what the programs print for --help.

if(CMAKE_CROSSCOMPILING)
    message(STATUS "The man pages are not built, since the programs cannot be run here")
    return()
endif()

set(pages ${CMAKE_CURRENT_BINARY_DIR}/man1)
list(TRANSFORM programs REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE files)
list(APPEND files ${PROJECT_BINARY_DIR}/bin/minimpicc ${PROJECT_BINARY_DIR}/bin/minimpicxx)
file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*)

add_custom_command(OUTPUT ${pages}/deskgrid.1 VERBATIM
    COMMAND sh ${CMAKE_CURRENT_LIST_DIR}/write.sh ${pages} ${PROJECT_VERSION} ${files}
    DEPENDS ${files} ${sources})
add_custom_target(man-pages DEPENDS ${pages}/deskgrid.1)
add_dependencies(installables man-pages)
install(CODE "
    file(GLOB pages \"${pages}/*\")
    file(INSTALL \${pages} DESTINATION \"\${CMAKE_INSTALL_PREFIX}/share/man/man1\" TYPE FILE)")

# A layer above the master, so that only deskgrid-master loads libmicrohttpd and the TLS libraries
# behind it. minimpiexec, which has a master inside, starts without them.

file(GLOB page CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_page.c)
add_custom_command(OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} "-DFILES=${page}" -DOUTPUT=${embedded}
        -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
    DEPENDS ${page} embed.cmake
    VERBATIM)

dg_add_layer(dashboard USES dg_master outside::microhttpd)
target_sources(dg_dashboard PRIVATE ${embedded})

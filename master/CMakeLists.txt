# The archive of SQLite has no list of what it needs.
set_property(TARGET outside::sqlite3 APPEND PROPERTY INTERFACE_LINK_LIBRARIES m)

dg_add_layer(master USES dg_protocol dg_placement outside::sqlite3)

add_executable(deskgrid-master main.c)
target_link_libraries(deskgrid-master PRIVATE dg_master)

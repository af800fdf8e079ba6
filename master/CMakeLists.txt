# The archive of SQLite has no list of what it needs.
target_link_libraries(outside::sqlite3 INTERFACE m)

dg_add_layer(master USES dg_protocol dg_placement outside::sqlite3)

add_executable(deskgrid-master main.c)
target_link_libraries(deskgrid-master PRIVATE dg_master)

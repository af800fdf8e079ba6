# The archive of SQLite has no list of what it needs.
set_property(TARGET outside::sqlite3 APPEND PROPERTY INTERFACE_LINK_LIBRARIES m)

add_subdirectory(doctor)
add_subdirectory(scheduler)
add_subdirectory(store)
dg_add_layer(master USES dg_agent dg_doctor dg_store dg_placement)
add_subdirectory(dashboard)

add_executable(deskgrid-master main.c)
target_link_libraries(deskgrid-master PRIVATE dg_dashboard)

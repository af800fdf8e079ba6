# The archive of SQLite has no list of what it needs.
set_property(TARGET outside::sqlite3 APPEND PROPERTY INTERFACE_LINK_LIBRARIES m)

foreach(folder backup doctor placer scheduler store survey vault)
    add_subdirectory(${folder})
endforeach()
dg_add_layer(master USES dg_agent dg_backup dg_doctor dg_placer)
add_subdirectory(dashboard)

add_executable(deskgrid-master main.c)
target_link_libraries(deskgrid-master PRIVATE dg_dashboard)

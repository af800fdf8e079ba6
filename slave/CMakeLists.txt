add_subdirectory(links)
add_subdirectory(machine)
add_subdirectory(owner)
add_subdirectory(sandbox)
add_subdirectory(shares)
add_subdirectory(work)

dg_add_layer(slave USES dg_links dg_owner dg_sandbox dg_shares)

add_executable(deskgrid-slave main.c)
target_link_libraries(deskgrid-slave PRIVATE dg_slave)

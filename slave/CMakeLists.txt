dg_add_layer(slave USES dg_protocol)

add_executable(deskgrid-slave main.c)
target_link_libraries(deskgrid-slave PRIVATE dg_slave)

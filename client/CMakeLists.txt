dg_add_layer(client USES dg_protocol dg_placement)

add_executable(deskgrid main.c)
target_link_libraries(deskgrid PRIVATE dg_client)

add_subdirectory(minimpiexec)

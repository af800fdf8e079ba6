dg_add_layer(minimpiexec USES dg_client dg_master dg_slave)

add_executable(minimpiexec main.c)
target_link_libraries(minimpiexec PRIVATE dg_minimpiexec)

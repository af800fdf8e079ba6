dg_add_layer(minimpiexec USES dg_launch dg_master dg_slave)

add_executable(minimpiexec main.c)
target_link_libraries(minimpiexec PRIVATE dg_minimpiexec)

# From the bottom up. This folder's own sources are the library behind <deskgrid/client.h>.
add_subdirectory(order)
dg_add_layer(client USES dg_order)
add_subdirectory(launch)
add_subdirectory(views)
add_subdirectory(commands)

add_executable(deskgrid main.c)
target_link_libraries(deskgrid PRIVATE dg_commands)

add_subdirectory(minimpiexec)

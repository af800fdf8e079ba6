dg_add_layer(agent USES dg_protocol m)

# What programs link for <deskgrid/agent.h>. The agent itself is inside the MPI library.
add_library(deskgrid-agent STATIC stubs/stubs.c)
target_include_directories(deskgrid-agent PUBLIC ${PROJECT_SOURCE_DIR}/include)
configure_file(${PROJECT_SOURCE_DIR}/include/deskgrid/agent.h
    ${PROJECT_BINARY_DIR}/include/deskgrid/agent.h COPYONLY)

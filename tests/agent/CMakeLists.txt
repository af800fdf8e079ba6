dg_add_tests(USES dg_agent)

add_executable(agent_tuned tuned.c)
target_link_libraries(agent_tuned PRIVATE deskgrid-agent minimpi)
set_target_properties(agent_tuned PROPERTIES
    OUTPUT_NAME tuned RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

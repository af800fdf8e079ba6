dg_add_tests(USES dg_agent)

# For tests/system/test_tuning.py.
foreach(name tuned irregular)
    add_executable(agent_${name} ${name}.c)
    target_link_libraries(agent_${name} PRIVATE deskgrid-agent minimpi)
    set_target_properties(agent_${name} PROPERTIES
        OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

dg_add_tests(USES dg_launch dg_views)

# After a change to the messages or to job files: cmake --build DIR --target schema
add_executable(write_schema write_schema.c)
target_link_libraries(write_schema PRIVATE dg_client)
set_target_properties(write_schema PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(schema ${PROJECT_SOURCE_DIR}/docs/deskgrid.xsd)
add_custom_target(schema COMMAND write_schema > ${schema})
add_test(NAME client.schema COMMAND sh -c
    "\"$0\" | diff \"$1\" - || { echo 'Build the target \"schema\" to update it.'; exit 1; }"
    $<TARGET_FILE:write_schema> ${schema})
add_subdirectory(samples)
add_subdirectory(minimpiexec)

add_executable(rogue rogue.c)
target_link_libraries(rogue PRIVATE dg_postoffice)
set_target_properties(rogue PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The floods take longer, and are in .ci/run.
add_test(NAME system.rogues COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_rogues.py Lies)
set_tests_properties(system.rogues PROPERTIES TIMEOUT 240 ENVIRONMENT
    "DESKGRID_BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/system")

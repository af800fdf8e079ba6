dg_add_tests(USES dg_sandbox)

add_executable(sandbox_keeper keeper.c)
target_link_libraries(sandbox_keeper PRIVATE dg_sandbox)
set_target_properties(sandbox_keeper PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_test(NAME sandbox.levels
    COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/check_levels.py)
set_tests_properties(sandbox.levels PROPERTIES
    TIMEOUT 240 ENVIRONMENT SANDBOX_KEEPER=$<TARGET_FILE:sandbox_keeper>)

dg_add_tests(USES dg_dashboard)

# Named like the other end-to-end tests, and run with them. The browser's tests are in .ci/run.
add_test(NAME system.dashboard COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_http.py)
set_tests_properties(system.dashboard PROPERTIES TIMEOUT 240 ENVIRONMENT
    "DESKGRID_BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/system")

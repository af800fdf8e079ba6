# Those that start whole pools are named system.*, like the others that do.
foreach(test docs.links docs.options system.docs.blocks)
    string(REGEX REPLACE ".*\\." "" stem ${test})
    add_test(NAME ${test} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${stem}.py)
    set_tests_properties(${test} PROPERTIES TIMEOUT 240 ENVIRONMENT
        "DESKGRID_BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/system")
endforeach()

set_tests_properties(system.docs.blocks PROPERTIES COST 50 SKIP_REGULAR_EXPRESSION "OK \\(skipped")

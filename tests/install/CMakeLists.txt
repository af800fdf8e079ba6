# The tests that need root, or take long, are started by ./run.
if(TARGET installables)
    foreach(name prefix manuals)
        add_test(NAME install.${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
        set_tests_properties(install.${name} PROPERTIES TIMEOUT 240 ENVIRONMENT
            "DESKGRID_BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/system")
    endforeach()
endif()

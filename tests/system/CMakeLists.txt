add_executable(system_rank rank.c)
target_link_libraries(system_rank PRIVATE minimpi)
set_target_properties(system_rank PROPERTIES
    OUTPUT_NAME rank RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(system_unit MODULE unit.c)
target_include_directories(system_unit PRIVATE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(system_unit PROPERTIES
    OUTPUT_NAME unit LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
    get_filename_component(stem ${script} NAME_WE)
    string(REGEX REPLACE "^test_" "system." name ${stem})
    add_test(NAME ${name} COMMAND python3 -B ${script})
    set_tests_properties(${name} PROPERTIES
        TIMEOUT 240 ENVIRONMENT DESKGRID_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()
set_tests_properties(system.minimpiexec PROPERTIES LABELS threads)
# It mostly waits for time-outs, so it should start first.
set_tests_properties(system.outages system.sleepers PROPERTIES COST 100)

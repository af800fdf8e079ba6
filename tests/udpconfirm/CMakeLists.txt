file(GLOB sim_sources CONFIGURE_DEPENDS sim/*.c)
add_library(dg_sim STATIC ${sim_sources})
target_include_directories(dg_sim PUBLIC . ${CMOCKA_INCLUDE} ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(dg_sim PUBLIC dg_udpconfirm ${CMOCKA_LIBRARY} m)
if(DESKGRID_SANITIZE)
    target_compile_definitions(dg_sim PUBLIC SIM_SANITIZED)
endif()

dg_add_tests(USES dg_sim)
target_link_options(test_udpconfirm_memory PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)

add_executable(sim-report report.c)
target_link_libraries(sim-report PRIVATE dg_sim)
set_target_properties(sim-report PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

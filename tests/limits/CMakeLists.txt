add_executable(submit-many submit_many.c)
target_link_libraries(submit-many PRIVATE dg_client)
set_target_properties(submit-many PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(amounts amounts.c)
target_link_libraries(amounts PRIVATE deskgrid-agent minimpi Threads::Threads dg_placement)
set_target_properties(amounts PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# A sanitizer's shadow memory would break the caps.
if(NOT DESKGRID_SANITIZE)
    file(GLOB parts CONFIGURE_DEPENDS parts/*.c)
    add_executable(limits-of-parts ${parts})
    target_include_directories(limits-of-parts PRIVATE ${CMOCKA_INCLUDE})
    target_link_libraries(limits-of-parts PRIVATE dg_dashboard dg_shares dg_town ${CMOCKA_LIBRARY})
    set_target_properties(limits-of-parts PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    foreach(source ${parts})
        dg_wrap(limits-of-parts ${source})
    endforeach()

    set(python python3 -B)
    add_test(NAME limits.page
        COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/test_limits.py Page Quick QuickParts)
    add_test(NAME limits.as_saved COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/test_as_saved.py)
    set_tests_properties(limits.page limits.as_saved PROPERTIES
        TIMEOUT 240 ENVIRONMENT DESKGRID_BUILD_DIR=${PROJECT_BINARY_DIR})
endif()

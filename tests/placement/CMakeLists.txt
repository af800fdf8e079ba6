dg_add_tests(USES dg_placement)
add_test(NAME placement.command COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/command.sh $<TARGET_FILE:deskgrid>)

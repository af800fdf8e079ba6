set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(raw-seal raw_seal.c)
target_link_libraries(raw-seal PRIVATE dg_postoffice)

file(GLOB placement_sources CONFIGURE_DEPENDS placement/*.c)
add_executable(place-bench ${placement_sources})
target_link_libraries(place-bench PRIVATE dg_placement)

add_executable(flow flow.c)
target_link_libraries(flow PRIVATE dg_postoffice)

add_executable(stand-ins stand_ins.c)
target_link_libraries(stand-ins PRIVATE dg_protocol)

add_library(empty-task MODULE empty_task.c)
target_include_directories(empty-task PRIVATE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(empty-task PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(groups groups.c)
target_link_libraries(groups PRIVATE minimpi)

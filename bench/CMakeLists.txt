set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(raw-seal raw_seal.c)
target_link_libraries(raw-seal PRIVATE dg_postoffice)

add_executable(place-cost place_cost.c)
target_link_libraries(place-cost PRIVATE dg_placement)

add_executable(flow flow.c)
target_link_libraries(flow PRIVATE dg_postoffice)

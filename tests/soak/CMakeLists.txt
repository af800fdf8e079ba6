# The programs that tests/soak/run gives its pool.
add_library(soak_unit MODULE task.c work.c)
add_executable(soak_task task.c task_main.c work.c)
add_executable(soak_ranks ranks.c work.c)
target_link_libraries(soak_ranks PRIVATE deskgrid-agent minimpi)

foreach(name unit task ranks)
    target_include_directories(soak_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
    set_target_properties(soak_${name} PROPERTIES OUTPUT_NAME ${name}
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

dg_add_layer(work USES dg_agent dg_protocol dg_sandbox ${CMAKE_DL_LIBS})

add_executable(deskgrid-checkpoint main.c)
target_link_libraries(deskgrid-checkpoint PRIVATE dg_work)

# Beside mpi.h, where the compiler wrappers look.
foreach(header checkpoint.h error.h task.h)
    configure_file(${PROJECT_SOURCE_DIR}/include/deskgrid/${header}
        ${PROJECT_BINARY_DIR}/include/deskgrid/${header} COPYONLY)
endforeach()

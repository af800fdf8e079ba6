# Each source is an MPI program if it includes mpi.h, a library task if it includes task.h, and
# otherwise a program on PostOffice.
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    file(STRINGS ${source} uses_mpi REGEX "^#include <mpi\\.h>")
    file(STRINGS ${source} is_library REGEX "^#include <deskgrid/task\\.h>")

    if(is_library)
        add_library(example_${name} MODULE ${source})
        target_include_directories(example_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
        set_target_properties(example_${name} PROPERTIES
            OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
        continue()
    endif()
    add_executable(example_${name} ${source})
    if(uses_mpi)
        target_link_libraries(example_${name} PRIVATE deskgrid-agent minimpi m)
    else()
        target_link_libraries(example_${name} PRIVATE dg_postoffice)
    endif()
    set_target_properties(example_${name} PROPERTIES
        OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endforeach()
target_link_libraries(example_squares PRIVATE dg_client)

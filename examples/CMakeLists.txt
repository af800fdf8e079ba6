# Each source is a program: an MPI program if it includes mpi.h, and otherwise one on PostOffice.
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    file(STRINGS ${source} uses_mpi REGEX "^#include <mpi\\.h>")

    add_executable(example_${name} ${source})
    if(uses_mpi)
        target_link_libraries(example_${name} PRIVATE minimpi)
    else()
        target_link_libraries(example_${name} PRIVATE dg_postoffice)
    endif()
    set_target_properties(example_${name} PROPERTIES
        OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endforeach()
target_link_libraries(example_squares PRIVATE dg_client)

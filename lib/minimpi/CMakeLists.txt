# dg_minimpi is the machinery. The shared library `minimpi` adds MPI's entry points, from api/,
# and the performance agent that is built on them, from tuning/.
dg_add_layer(minimpi PARTS handles launchers datatypes messages collectives communicators
    USES dg_protocol dg_postoffice dg_placement)

file(GLOB entry_points CONFIGURE_DEPENDS api/*.c tuning/*.c)
add_library(minimpi SHARED ${entry_points})
target_include_directories(minimpi PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(minimpi PRIVATE dg_minimpi dg_agent)
add_dependencies(minimpi deskgrid-agent)
target_compile_options(minimpi PRIVATE ${DG_WHOLE_COMPILE_OPTIONS})
target_link_options(minimpi PRIVATE ${DG_WHOLE_LINK_OPTIONS})
# Debian's static libraries are not position-independent enough to have their names exported.
target_link_options(minimpi PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(minimpi PROPERTIES OUTPUT_NAME mpi_abi SOVERSION 1
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# The wrappers look in ../include, so the build folder works without the sources.
configure_file(${PROJECT_SOURCE_DIR}/include/mpi.h ${PROJECT_BINARY_DIR}/include/mpi.h COPYONLY)

function(dg_add_compiler_wrapper wrapper language compiler_variable default_compiler)
    if(DESKGRID_SANITIZE)
        set(sanitize_flag -fsanitize=${DESKGRID_SANITIZE})
    endif()
    set(below_prefix "")
    configure_file(wrapper.sh.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${wrapper} @ONLY FILE_PERMISSIONS
        OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
    set(below_prefix /lib/deskgrid) # where the installed one looks
    configure_file(wrapper.sh.in ${PROJECT_BINARY_DIR}/packaging/bin/${wrapper} @ONLY)
endfunction()

dg_add_compiler_wrapper(minimpicc C MINIMPI_CC cc)
dg_add_compiler_wrapper(minimpicxx C++ MINIMPI_CXX c++)

# The usual names, for build systems that look for them. Not in bin/, where they would hide those of
# another MPI from everyone who has it on their PATH.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/mpi/bin)
foreach(names mpicc:minimpicc mpicxx:minimpicxx mpic++:minimpicxx mpiexec:minimpiexec
        mpirun:minimpiexec)
    string(REGEX MATCH "(.*):(.*)" _ ${names})
    file(CREATE_LINK ../../bin/${CMAKE_MATCH_2} ${PROJECT_BINARY_DIR}/mpi/bin/${CMAKE_MATCH_1} SYMBOLIC)
endforeach()

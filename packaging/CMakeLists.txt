# What `cmake --install` puts below the prefix. Each part finds the others by a relative path, so
# the layout is fixed, and the prefix can be moved. docs/install.md describes it.

set(programs deskgrid deskgrid-master deskgrid-slave deskgrid-checkpoint minimpiexec)
if(TARGET deskgrid-slave-static)
    list(APPEND programs deskgrid-slave-static)
endif()
add_custom_target(installables ALL)
add_dependencies(installables ${programs} minimpi)

# Links and small generated files are laid out in this folder as they will be below the prefix.
set(tree ${CMAKE_CURRENT_BINARY_DIR}/tree)
file(REMOVE_RECURSE ${tree})
install(DIRECTORY ${tree}/ DESTINATION .)

function(dg_install_link path target)
    get_filename_component(folder ${tree}/${path} DIRECTORY)
    file(MAKE_DIRECTORY ${folder})
    file(CREATE_LINK ${target} ${tree}/${path} SYMBOLIC)
endfunction()

install(TARGETS ${programs} DESTINATION bin)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/bin/minimpicc
    ${CMAKE_CURRENT_BINARY_DIR}/bin/minimpicxx DESTINATION bin)
install(DIRECTORY ../include/deskgrid DESTINATION include)

# All that has one of MPI's standard names is off the search paths, where it hides no other MPI.
set(mpi_home lib/deskgrid)
install(TARGETS minimpi deskgrid-agent DESTINATION ${mpi_home}/lib)
install(FILES ../include/mpi.h DESTINATION ${mpi_home}/include)
dg_install_link(${mpi_home}/include/deskgrid ../../../include/deskgrid)
file(GLOB usual_names RELATIVE ${PROJECT_BINARY_DIR}/mpi/bin ${PROJECT_BINARY_DIR}/mpi/bin/*)
foreach(name ${usual_names})
    file(READ_SYMLINK ${PROJECT_BINARY_DIR}/mpi/bin/${name} program)
    dg_install_link(${mpi_home}/bin/${name} ../${program})
endforeach()

install(DIRECTORY ../examples DESTINATION share/deskgrid FILES_MATCHING PATTERN *.c)
install(DIRECTORY config DESTINATION share/deskgrid)
install(DIRECTORY batch DESTINATION share/deskgrid OPTIONAL USE_SOURCE_PERMISSIONS)
install(FILES ../README.md ../LICENSE ../NOTICES.md DESTINATION share/doc/deskgrid)
install(DIRECTORY ../docs DESTINATION share/doc/deskgrid)
dg_install_link(share/doc/deskgrid/examples ../../deskgrid/examples)

install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME deskgrid)
foreach(program ${programs})
    if(NOT program STREQUAL deskgrid)
        dg_install_link(share/bash-completion/completions/${program} deskgrid)
    endif()
endforeach()

install(DIRECTORY systemd/system systemd/user DESTINATION lib/systemd)
install(FILES systemd/accounts.conf DESTINATION lib/sysusers.d RENAME deskgrid.conf)
install(SCRIPT systemd/point_to_prefix.cmake)

include(libraries/Libraries.cmake)
include(man/Pages.cmake)
include(debian/Package.cmake)

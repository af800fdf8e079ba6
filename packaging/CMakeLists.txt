# What `cmake --install` puts below the prefix. Each part finds the others by a relative path, so
# the layout is fixed, and the prefix can be moved. docs/install.md describes it.
# install(DIRECTORY) resets the mode of a folder that exists, so it is used only for deskgrid's own.

set(programs deskgrid deskgrid-master deskgrid-slave deskgrid-checkpoint minimpiexec)
if(TARGET deskgrid-slave-static)
    list(APPEND programs deskgrid-slave-static)
endif()
add_custom_target(installables ALL)
add_dependencies(installables ${programs} minimpi)

function(dg_install_link path target)
    get_filename_component(folder ${path} DIRECTORY)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/links/${folder})
    file(CREATE_LINK ${target} ${CMAKE_CURRENT_BINARY_DIR}/links/${path} SYMBOLIC)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/links/${path} DESTINATION ${folder})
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
install(FILES batch/htcondor.sub DESTINATION share/deskgrid/batch)
install(PROGRAMS batch/slurm.sh DESTINATION share/deskgrid/batch)
install(FILES ../README.md ../LICENSE ../NOTICES.md DESTINATION share/doc/deskgrid)
install(DIRECTORY ../docs DESTINATION share/doc/deskgrid)
dg_install_link(share/doc/deskgrid/examples ../../deskgrid/examples)

install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME deskgrid)
foreach(program ${programs})
    if(NOT program STREQUAL deskgrid)
        dg_install_link(share/bash-completion/completions/${program} deskgrid)
    endif()
endforeach()

foreach(manager system user)
    install(FILES systemd/${manager}/deskgrid-master.service
        systemd/${manager}/deskgrid-slave.service DESTINATION lib/systemd/${manager})
endforeach()
install(FILES systemd/accounts.conf DESTINATION lib/sysusers.d RENAME deskgrid.conf)
install(SCRIPT systemd/point_to_prefix.cmake)

include(libraries/Libraries.cmake)
include(man/Pages.cmake)
include(debian/Package.cmake)

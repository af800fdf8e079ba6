# What other projects link to: deskgrid::NAME in CMake, however they have come by deskgrid, and
# deskgrid-NAME in pkg-config. deskgrid::deskgrid is all of them.

set(DG_LAYER_LIBRARIES udpsocket udpconfirm postoffice placement client)
set(DG_HEADER_LIBRARIES task checkpoint)

# Neither mpi.h, which would hide that of another MPI, nor the layers' own headers are in view.
set(view ${PROJECT_BINARY_DIR}/layers/public)
file(MAKE_DIRECTORY ${view})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/deskgrid ${view}/deskgrid SYMBOLIC)

foreach(name ${DG_LAYER_LIBRARIES} ${DG_HEADER_LIBRARIES} mpi agent deskgrid)
    add_library(deskgrid_${name} INTERFACE)
    add_library(deskgrid::${name} ALIAS deskgrid_${name})
    target_include_directories(deskgrid_${name} SYSTEM INTERFACE ${view})
endforeach()
foreach(name ${DG_LAYER_LIBRARIES})
    target_link_libraries(deskgrid_${name} INTERFACE $<LINK_ONLY:dg_${name}>)
    # So that they can go into a shared library: see lib/minimpi.
    target_link_options(deskgrid_${name} INTERFACE
        LINKER:--exclude-libs,libsodium.a:libzstd.a:liblz4.a:libexpat.a)
endforeach()
target_link_libraries(deskgrid_mpi INTERFACE deskgrid-agent minimpi)
target_link_libraries(deskgrid_agent INTERFACE deskgrid::mpi)
foreach(name mpi ${DG_LAYER_LIBRARIES})
    target_link_libraries(deskgrid_deskgrid INTERFACE deskgrid::${name})
endforeach()

add_executable(deskgrid::minimpiexec ALIAS minimpiexec)

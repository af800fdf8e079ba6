# libdeskgrid.a, and the files by which CMake and pkg-config find it and the MPI library.

# Appends the static libraries among the arguments, and among all that these link to.
function(dg_collect_archives result)
    foreach(target ${ARGN})
        if(NOT TARGET ${target} OR target IN_LIST ${result})
            continue()
        endif()
        get_target_property(type ${target} TYPE)
        get_target_property(below ${target} INTERFACE_LINK_LIBRARIES)
        if(type STREQUAL STATIC_LIBRARY)
            list(APPEND ${result} ${target})
            dg_collect_archives(${result} ${below})
        endif()
    endforeach()
    set(${result} ${${result}} PARENT_SCOPE)
endfunction()

list(TRANSFORM DG_LAYER_LIBRARIES PREPEND dg_ OUTPUT_VARIABLE layers)
dg_collect_archives(parts ${layers})
list(TRANSFORM parts REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE part_files)

set(archive ${CMAKE_CURRENT_BINARY_DIR}/libdeskgrid.a)
add_custom_command(OUTPUT ${archive} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E env AR=${CMAKE_AR} OBJCOPY=${CMAKE_OBJCOPY}
        sh ${CMAKE_CURRENT_LIST_DIR}/merge.sh ${archive} ${part_files}
    DEPENDS ${CMAKE_CURRENT_LIST_DIR}/merge.sh ${part_files})
add_custom_target(merged-archive DEPENDS ${archive})
add_dependencies(installables merged-archive)
install(FILES ${archive} DESTINATION lib)

include(CMakePackageConfigHelpers)
set(config ${CMAKE_CURRENT_BINARY_DIR}/deskgrid-config)
configure_file(libraries/deskgrid-config.cmake.in ${config}.cmake @ONLY)
write_basic_package_version_file(${config}-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${config}.cmake ${config}-version.cmake DESTINATION lib/cmake/deskgrid)

function(dg_add_pkg_config module what cflags libs)
    configure_file(libraries/module.pc.in ${module}.pc @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${module}.pc DESTINATION lib/pkgconfig)
endfunction()

set(layer_libs [[-L${libdir} -ldeskgrid -Wl,--exclude-libs,libdeskgrid.a -pthread -ldl -lm]])
# With one -Wl right after another, pkgconf no longer escapes the spaces in a path.
set(mpi_libs [[-L${mpidir}/lib -Wl,-rpath,${mpidir}/lib -ldeskgrid-agent -lmpi_abi]])
string(APPEND mpi_libs " -Wl,--enable-new-dtags")
foreach(name ${DG_LAYER_LIBRARIES})
    dg_add_pkg_config(deskgrid-${name} "the ${name} library" [[-I${includedir}]] ${layer_libs})
endforeach()
foreach(name ${DG_HEADER_LIBRARIES})
    dg_add_pkg_config(deskgrid-${name} "the ${name} header" [[-I${includedir}]] "")
endforeach()
dg_add_pkg_config(deskgrid-mpi "the MPI library" [[-I${mpidir}/include]] ${mpi_libs})
dg_add_pkg_config(deskgrid-agent "the performance agents" [[-I${mpidir}/include]] ${mpi_libs})
dg_add_pkg_config(deskgrid "all libraries" [[-I${mpidir}/include]] "${mpi_libs} ${layer_libs}")

# Two programs that need libouter, which needs libinner. Only their headers matter.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
add_link_options(LINKER:--no-as-needed LINKER:-rpath-link,${CMAKE_CURRENT_BINARY_DIR}/lib)

add_library(inner SHARED empty.c)
add_library(outer SHARED empty.c)
target_link_libraries(outer PRIVATE inner)
foreach(program with_rpath with_runpath)
    add_executable(${program} empty.c)
    target_link_libraries(${program} PRIVATE outer)
    set_target_properties(${program} PROPERTIES INSTALL_RPATH "/absent;$ORIGIN/lib")
endforeach()
target_link_options(with_rpath PRIVATE LINKER:--disable-new-dtags)
target_link_options(with_runpath PRIVATE LINKER:--enable-new-dtags)
set_target_properties(inner outer with_rpath with_runpath PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lib)

file(REAL_PATH ${CMAKE_CURRENT_BINARY_DIR} samples)
target_compile_definitions(test_client_library PRIVATE SAMPLES="${samples}")
add_dependencies(test_client_library with_rpath with_runpath)

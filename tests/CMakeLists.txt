# Optimising the tests themselves further would only make them slower to build.
add_compile_options(-O1)

# The folders here mirror the source tree.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()

add_test(NAME docs.links COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/check_links.py)

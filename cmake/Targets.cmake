# One target per folder, so that the build enforces the layers.

# dg_add_layer(NAME [PARTS subfolder...] [USES target...])
# Makes the static library dg_NAME from the sources of this folder and its parts, main.c aside. Its
# headers are included as "NAME/header.h", and only by targets that link to it.
function(dg_add_layer name)
    cmake_parse_arguments(ARG "" "" "PARTS;USES" ${ARGN})
    list(TRANSFORM ARG_PARTS APPEND /*.c)
    file(GLOB sources CONFIGURE_DEPENDS *.c ${ARG_PARTS})
    list(FILTER sources EXCLUDE REGEX "/main\\.c$")

    set(view ${PROJECT_BINARY_DIR}/layers/${name})
    file(MAKE_DIRECTORY ${view})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${name} SYMBOLIC)

    add_library(dg_${name} STATIC ${sources})
    target_include_directories(dg_${name} PUBLIC ${view} ${PROJECT_SOURCE_DIR}/include)
    target_compile_options(dg_${name} PRIVATE ${DG_WHOLE_COMPILE_OPTIONS})
    target_link_libraries(dg_${name} PUBLIC ${ARG_USES})
endfunction()

# dg_add_tests([USES target...] [LABELS label...])
# Makes a cmocka program and a test FOLDER.NAME of each test_NAME.c in this folder. Tests labelled
# "threads" also run under ThreadSanitizer.
function(dg_add_tests)
    cmake_parse_arguments(ARG "" "" "USES;LABELS" ${ARGN})
    get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
    file(GLOB sources CONFIGURE_DEPENDS test_*.c)
    foreach(source ${sources})
        get_filename_component(stem ${source} NAME_WE)
        string(REGEX REPLACE "^test_" "" name ${stem})
        set(target test_${folder}_${name})
        add_executable(${target} ${source})
        target_include_directories(${target} PRIVATE ${CMOCKA_INCLUDE} ${PROJECT_SOURCE_DIR}/tests)
        target_link_libraries(${target} PRIVATE ${ARG_USES} ${CMOCKA_LIBRARY})
        set_target_properties(${target} PROPERTIES
            RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
        add_test(NAME ${folder}.${name} COMMAND ${target})
        set_tests_properties(${folder}.${name} PROPERTIES TIMEOUT 240 LABELS "${ARG_LABELS}")
    endforeach()
endfunction()

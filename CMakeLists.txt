cmake_minimum_required(VERSION 3.21)
project(deskgrid VERSION 0.1.0 LANGUAGES C)

option(DESKGRID_WERROR "Treat compiler warnings as errors" OFF)
set(DESKGRID_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

# From the bottom layer up.
add_subdirectory(lib/base)
add_subdirectory(lib/udpsocket)
add_subdirectory(lib/udpconfirm)
add_subdirectory(lib/postoffice)
foreach(folder lib/protocol placement lib/minimpi master slave client examples bench)
    if(EXISTS ${CMAKE_SOURCE_DIR}/${folder}/CMakeLists.txt)
        add_subdirectory(${folder})
    endif()
endforeach()

if(PROJECT_IS_TOP_LEVEL AND CMOCKA_FOUND)
    enable_testing()
    add_subdirectory(tests)
endif()

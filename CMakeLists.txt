cmake_minimum_required(VERSION 3.21)
project(deskgrid VERSION 0.2.0 LANGUAGES C
    DESCRIPTION "parallel computer made of idle desktops")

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
add_subdirectory(lib/protocol)
add_subdirectory(lib/agent)
add_subdirectory(placement)
add_subdirectory(lib/minimpi)
add_subdirectory(master)
add_subdirectory(slave)
add_subdirectory(client)
include(cmake/Libraries.cmake)

# Another project builds just what it links to, and installs nothing of this one.
if(NOT PROJECT_IS_TOP_LEVEL)
    set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
    return()
endif()

if(NOT DESKGRID_SANITIZE)
    add_subdirectory(slave/static)
    add_subdirectory(packaging)
endif()
add_subdirectory(examples)
add_subdirectory(bench)

if(CMOCKA_FOUND)
    enable_testing()
    add_subdirectory(tests)
endif()

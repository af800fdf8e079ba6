# Outside libraries. Most are linked statically, because the MPI library travels with each job and
# may count on nothing but the C library at the other end.

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# dg_find(NAME STATIC|SHARED HEADER DEBIAN_PACKAGE)
# Makes the target outside::NAME. Within another project, one that is missing fails only the build
# of what uses it, so that nobody needs SQLite to send a datagram.
function(dg_find name kind header debian_package)
    set(file lib${name}${CMAKE_${kind}_LIBRARY_SUFFIX})
    find_library(DESKGRID_${name}_LIBRARY ${file})
    find_path(DESKGRID_${name}_INCLUDE ${header})
    mark_as_advanced(DESKGRID_${name}_LIBRARY DESKGRID_${name}_INCLUDE)

    if(DESKGRID_${name}_LIBRARY AND DESKGRID_${name}_INCLUDE)
        add_library(outside::${name} ${kind} IMPORTED)
        set_target_properties(outside::${name} PROPERTIES
            IMPORTED_LOCATION ${DESKGRID_${name}_LIBRARY}
            INTERFACE_INCLUDE_DIRECTORIES ${DESKGRID_${name}_INCLUDE})
        return()
    endif()

    set(complaint "${file} or ${header} is missing: install ${debian_package}, and run cmake again")
    if(PROJECT_IS_TOP_LEVEL)
        message(FATAL_ERROR ${complaint})
    endif()
    add_custom_target(dg_missing_${name} VERBATIM
        COMMAND ${CMAKE_COMMAND} -E echo "deskgrid: ${complaint}" COMMAND ${CMAKE_COMMAND} -E false)
    add_library(outside::${name} INTERFACE IMPORTED)
    add_dependencies(outside::${name} dg_missing_${name})
endfunction()

dg_find(sodium STATIC sodium.h libsodium-dev)
dg_find(zstd STATIC zstd.h libzstd-dev)
dg_find(lz4 STATIC lz4.h liblz4-dev)
dg_find(expat STATIC expat.h libexpat1-dev)
dg_find(sqlite3 STATIC sqlite3.h libsqlite3-dev)
dg_find(seccomp STATIC seccomp.h libseccomp-dev)
dg_find(microhttpd SHARED microhttpd.h libmicrohttpd-dev)

# For this one function, expat would tie every binary to glibc 2.36 and shut out Ubuntu 22.04.
if(PROJECT_IS_TOP_LEVEL)
    target_link_options(outside::expat INTERFACE LINKER:--defsym=arc4random_buf=randombytes_buf)
endif()

# Only its header is needed here: the library is loaded at run time, where present.
find_path(IPSEC_MB_INCLUDE intel-ipsec-mb.h)

if(PROJECT_IS_TOP_LEVEL)
    find_library(CMOCKA_LIBRARY cmocka)
    find_path(CMOCKA_INCLUDE cmocka.h)
    if(CMOCKA_LIBRARY AND CMOCKA_INCLUDE)
        set(CMOCKA_FOUND ON)
    else()
        message(STATUS "cmocka is missing, so the tests are not built: install libcmocka-dev")
    endif()
endif()

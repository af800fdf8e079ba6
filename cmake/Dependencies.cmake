# Outside libraries. They are linked statically, because the MPI library travels with each job and
# may count on nothing but the C library at the other end.

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# Makes the target outside::NAME from libNAME.a.
function(dg_find_static name header debian_package)
    find_library(${name}_ARCHIVE lib${name}.a)
    find_path(${name}_INCLUDE ${header})
    if(NOT ${name}_ARCHIVE OR NOT ${name}_INCLUDE)
        message(FATAL_ERROR "lib${name}.a or ${header} is missing: install ${debian_package}")
    endif()
    add_library(outside::${name} STATIC IMPORTED)
    set_target_properties(outside::${name} PROPERTIES
        IMPORTED_LOCATION ${${name}_ARCHIVE}
        INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE})
endfunction()

dg_find_static(sodium sodium.h libsodium-dev)
dg_find_static(zstd zstd.h libzstd-dev)
dg_find_static(lz4 lz4.h liblz4-dev)
dg_find_static(expat expat.h libexpat1-dev)
dg_find_static(sqlite3 sqlite3.h libsqlite3-dev)
dg_find_static(seccomp seccomp.h libseccomp-dev)

# Only its header is needed here: the library is loaded at run time, where present.
find_path(IPSEC_MB_INCLUDE intel-ipsec-mb.h)

find_library(CMOCKA_LIBRARY cmocka)
find_path(CMOCKA_INCLUDE cmocka.h)
if(CMOCKA_LIBRARY AND CMOCKA_INCLUDE)
    set(CMOCKA_FOUND ON)
else()
    message(STATUS "cmocka is missing, so the tests are not built: install libcmocka-dev")
endif()

# deskgrid-slave-static: the slave as one file that needs nothing of a machine but its kernel.

# Before 2.34, a static glibc loaded modules of the machine's even to read /etc/hosts.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_LINK_OPTIONS -static-pie)
set(CMAKE_REQUIRED_FLAGS -fPIE)
check_c_source_compiles([[
    #include <features.h>
    int main(void) { char is_recent[__GLIBC_PREREQ(2, 34) ? 1 : -1]; return !is_recent; }
    ]] DESKGRID_HAS_STATIC_GLIBC)
if(NOT DESKGRID_HAS_STATIC_GLIBC)
    message(STATUS "deskgrid-slave-static is not built: it needs libc.a of glibc 2.34 or later")
    return()
endif()

function(dg_find_in_toolchain result name)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=${name}
        OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(${result} ${path} PARENT_SCOPE)
endfunction()

add_executable(deskgrid-worker worker.c)
target_link_libraries(deskgrid-worker PRIVATE dg_work)
target_link_options(deskgrid-worker PRIVATE -s)
set_target_properties(deskgrid-worker PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}$<0:>) # with no folder for a configuration

# embedded.c embeds the worker, and the parts of glibc that ordinary programs link to.
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/deskgrid-worker)
set(rows "")
foreach(name libc.so.6 libm.so.6 libpthread.so.0 libdl.so.2 librt.so.1 libutil.so.1 libmvec.so.1
        libresolv.so.2)
    dg_find_in_toolchain(path ${name})
    if(IS_ABSOLUTE ${path})
        list(APPEND embedded ${path})
        string(MAKE_C_IDENTIFIER ${name} symbol)
        string(APPEND rows "LIBRARY(${symbol}, \"${name}\", \"${path}\")\n")
    endif()
endforeach()
list(GET embedded 1 libc)
file(STRINGS ${libc} loader REGEX "^/.*/ld[^/]*\\.so\\.[0-9]+$" LIMIT_COUNT 1)
file(CONFIGURE OUTPUT libraries.inc CONTENT "${rows}" @ONLY)
set_source_files_properties(embedded.c PROPERTIES
    OBJECT_DEPENDS "${embedded};${loader}"
    COMPILE_DEFINITIONS
    "WORKER_PATH=\"${CMAKE_CURRENT_BINARY_DIR}/deskgrid-worker\";LOADER_PATH=\"${loader}\"")

add_executable(deskgrid-slave-static ../main.c embedded.c libc_linux.c query_linux.c runtime_linux.c)
add_dependencies(deskgrid-slave-static deskgrid-worker)
target_include_directories(deskgrid-slave-static PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(deskgrid-slave-static PRIVATE
    $<TARGET_PROPERTY:deskgrid-slave,LINK_LIBRARIES>)

# The linker warns of each function that would load the machine's libraries, and libc_linux.c deals
# with them. It calls getaddrinfo in a way that does not, so this copy of glibc lacks that warning.
dg_find_in_toolchain(static_libc libc.a)
add_custom_command(OUTPUT libc.a DEPENDS ${static_libc} VERBATIM
    COMMAND ${CMAKE_OBJCOPY} --remove-section=.gnu.warning.getaddrinfo ${static_libc} libc.a)
target_sources(deskgrid-slave-static PRIVATE libc.a)
target_link_directories(deskgrid-slave-static PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_options(deskgrid-slave-static PRIVATE -static-pie
    LINKER:--wrap=dlopen,--wrap=iconv_open,--wrap=getaddrinfo,--wrap=getpwuid
    $<$<BOOL:${DESKGRID_WERROR}>:LINKER:--fatal-warnings>)
set_target_properties(deskgrid-slave-static PROPERTIES SKIP_BUILD_RPATH ON)

# Language level, warnings, sanitizers and where the results go.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

# Every layer ends up inside libmpi_abi.so, which exports only MPI's names.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE DG_VERSION="${PROJECT_VERSION}")
add_compile_options(
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2 -Wundef -Wvla
    -Wstrict-prototypes -Wmissing-prototypes -Wpointer-arith
    -fstack-protector-strong -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections LINKER:-z,relro,-z,now)

# A message passes through four layers of small functions, so the MPI library is optimised as a
# whole. The objects are "fat", which lets the many tests link at the usual speed.
if(PROJECT_IS_TOP_LEVEL AND CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_BUILD_TYPE STREQUAL Release
        AND NOT DESKGRID_SANITIZE)
    set(DG_WHOLE_COMPILE_OPTIONS -flto -ffat-lto-objects -fno-semantic-interposition -fno-plt)
    set(DG_WHOLE_LINK_OPTIONS -flto=auto)
    add_link_options(-fno-lto)
endif()

if(DESKGRID_WERROR)
    add_compile_options(-Werror)
endif()

if(DESKGRID_SANITIZE)
    add_compile_options(-fsanitize=${DESKGRID_SANITIZE} -fno-sanitize-recover=all
        -fno-omit-frame-pointer -g1 -O1)
    add_link_options(-fsanitize=${DESKGRID_SANITIZE})
endif()

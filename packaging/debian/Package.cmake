# The Debian package, for `cpack` and the target `package`. `cpack -G TGZ` packs a plain prefix.

set(DESKGRID_MAINTAINER "The deskgrid developers" CACHE STRING
    "For the Debian package: NAME <ADDRESS> of whoever hands it out")

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debianise.cmake)
set(CPACK_PACKAGE_CONTACT ${DESKGRID_MAINTAINER})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${PROJECT_DESCRIPTION})
set(CPACK_PACKAGE_DESCRIPTION [[
Runs MPI programs and bags of tasks on the desktops of a lab or an office.
Work is sandboxed, gives way when an owner returns, and outlives the loss of
any machine. All traffic is encrypted.

This package has the master, the slave, the client, the MPI library with its
compiler wrappers, and the headers. It starts no service, and leaves any other
MPI on the machine as it is.]])

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler, g++ | c++-compiler, libc6-dev, libgcrypt20")
if(IPSEC_MB_INCLUDE)
    string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", libipsec-mb1")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, cmake, openssh-client, pkgconf")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
foreach(name conffiles postinst prerm postrm)
    list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/${name})
endforeach()

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "^${PROJECT_SOURCE_DIR}/build")
include(CPack)

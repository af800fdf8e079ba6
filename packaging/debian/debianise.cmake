# Run by cpack on the installed files, before it packs them: what Debian's policy asks for.

if(NOT CPACK_GENERATOR STREQUAL "DEB")
    return()
endif()

set(root "${CPACK_TEMPORARY_DIRECTORY}")
set(doc "${root}/usr/share/doc/deskgrid")

file(COPY "${root}/usr/share/deskgrid/config/" DESTINATION "${root}/etc/deskgrid")
configure_file("${CMAKE_CURRENT_LIST_DIR}/lintian-overrides"
    "${root}/usr/share/lintian/overrides/deskgrid" COPYONLY)

file(READ "${doc}/LICENSE" licence)
file(READ "${doc}/NOTICES.md" notices)
file(WRITE "${doc}/copyright" "${licence}\n${notices}\n"
    "On Debian, the LGPL 2.1 is in /usr/share/common-licenses/LGPL-2.1.\n")
file(CREATE_LINK copyright "${doc}/LICENSE" SYMBOLIC)

set(signature "${CPACK_PACKAGE_CONTACT}")
if(NOT signature MATCHES "<")
    string(APPEND signature " <>")
endif()
string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE "${doc}/changelog" "deskgrid (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
    "  * Built from the sources, whose git log has the changes.\n\n"
    " -- ${signature}  ${now}\n")

file(GLOB pages "${root}/usr/share/man/man1/*")
execute_process(COMMAND gzip -9n "${doc}/changelog" ${pages} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND chmod -R u=rwX,go=rX "${root}" COMMAND_ERROR_IS_FATAL ANY)

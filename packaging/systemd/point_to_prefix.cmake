# Runs during the installation, when the prefix is known. systemd takes no relative paths.

get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
string(REGEX REPLACE "/$" "" escaped "${prefix}")
string(REPLACE "%" "%%" escaped "${escaped}")

foreach(manager system user)
    foreach(program deskgrid-master deskgrid-slave)
        set(command "${escaped}/bin/${program}")
        if(prefix MATCHES "/_CPack_Packages/")
            set(command ${program}) # of an archive; systemd looks in /usr/local/bin and /usr/bin
        elseif(command MATCHES " ")
            set(command "\"${command}\"")
        endif()
        set(unit "$ENV{DESTDIR}${prefix}/lib/systemd/${manager}/${program}.service")
        file(READ "${unit}" text)
        string(REPLACE "=/usr/bin/${program}" "=${command}" text "${text}")
        file(WRITE "${unit}" "${text}")
    endforeach()
endforeach()

add_library(minimpi_rehearsal STATIC rehearsal.c rehearsal_grid.c rehearsal_scenes.c)
target_include_directories(minimpi_rehearsal PRIVATE ${CMOCKA_INCLUDE} ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(minimpi_rehearsal PUBLIC dg_minimpi)
dg_add_tests(USES minimpi_rehearsal)

add_library(minimpi_cases OBJECT programs/cases.c)
target_link_libraries(minimpi_cases PUBLIC minimpi Threads::Threads)

# dg_add_mpi_test(NAME RUN...)
# Builds programs/NAME.c. A RUN is `bare`, or a number of ranks, which talk through shared memory
# unless `-udp` follows.
function(dg_add_mpi_test name)
    add_executable(minimpi_${name} programs/${name}.c)
    target_link_libraries(minimpi_${name} PRIVATE minimpi_cases)
    set_target_properties(minimpi_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

    foreach(run ${ARGN})
        set(launcher "")
        set(labels "")
        if(NOT run STREQUAL bare)
            string(REPLACE "-" ";--transport;" options ${run})
            set(launcher ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/minimpiexec -n ${options})
        endif()
        # ThreadSanitizer needs much memory for each rank.
        if(run MATCHES "^[23](-|$)")
            set(labels threads)
        endif()
        add_test(NAME minimpi.${name}.${run} COMMAND ${launcher} $<TARGET_FILE:minimpi_${name}>)
        set_tests_properties(minimpi.${name}.${run} PROPERTIES TIMEOUT 120 LABELS "${labels}")
    endforeach()
endfunction()

dg_add_mpi_test(messages bare 2 3-udp)
dg_add_mpi_test(requests bare 3 2-udp)
dg_add_mpi_test(flow 2 2-udp)
dg_add_mpi_test(collectives bare 2 3-udp 7 19)
dg_add_mpi_test(collective_forms bare 3-udp 10)
dg_add_mpi_test(collective_partners 2 7)
dg_add_mpi_test(communicators bare 3 6-udp)
dg_add_mpi_test(datatypes bare 2-udp)
dg_add_mpi_test(modes bare 2 2-udp)
dg_add_mpi_test(objects bare 5)
dg_add_mpi_test(threads bare 2 2-udp)
set_tests_properties(minimpi.threads.bare PROPERTIES LABELS threads)
dg_add_mpi_test(errors bare 4)
if(NOT DESKGRID_SANITIZE)
    dg_add_mpi_test(huge_linux 2)
    dg_add_mpi_test(footprint_linux 2 2-udp)
endif()

add_test(NAME minimpi.tools
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_tools.py ${PROJECT_BINARY_DIR})

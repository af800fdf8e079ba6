# Each fuzz_NAME.c is a target for libFuzzer, which scripts/fuzz builds and runs. In any other
# build it gets a main that replays corpus/NAME.txt, as the test fuzz.NAME.
option(DESKGRID_FUZZ "Link the fuzz targets to libFuzzer" OFF)

add_library(dg_fuzz OBJECT fuzz.c $<$<NOT:$<BOOL:${DESKGRID_FUZZ}>>:replay.c>)
target_include_directories(dg_fuzz PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(dg_fuzz PUBLIC dg_base)
dg_wrap(dg_fuzz fuzz.c)

function(dg_add_fuzzer name)
    add_executable(fuzz_${name} fuzz_${name}.c)
    target_link_libraries(fuzz_${name} PRIVATE dg_fuzz ${ARGN})
    dg_wrap(fuzz_${name} fuzz_${name}.c)
    set_target_properties(fuzz_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    if(DESKGRID_FUZZ)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    else()
        add_test(NAME fuzz.${name}
            COMMAND fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name}.txt)
    endif()
endfunction()

dg_add_fuzzer(link dg_udpconfirm)
dg_add_fuzzer(office dg_town)
dg_add_fuzzer(handshake dg_protocol)
dg_add_fuzzer(streams dg_minimpi)
dg_add_fuzzer(mpi dg_minimpi)
dg_add_fuzzer(messages dg_agent)
dg_add_fuzzer(master dg_master dg_town)
dg_add_fuzzer(requests dg_client)
dg_add_fuzzer(placement dg_minimpiexec)
dg_add_fuzzer(upkeep dg_master)
dg_add_fuzzer(small dg_client dg_slave)

add_library(dg_mutator OBJECT EXCLUDE_FROM_ALL mutate_messages.c)
target_link_libraries(dg_mutator PRIVATE dg_fuzz dg_protocol)
if(DESKGRID_FUZZ)
    target_link_libraries(fuzz_messages PRIVATE dg_mutator)
    target_link_libraries(fuzz_master PRIVATE dg_mutator)
endif()

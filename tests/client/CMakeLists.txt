dg_add_tests(USES dg_client)
add_subdirectory(samples)
add_subdirectory(minimpiexec)

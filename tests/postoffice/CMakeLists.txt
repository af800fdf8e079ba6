add_library(dg_town OBJECT stage.c town.c)
target_include_directories(dg_town PUBLIC . ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(dg_town PUBLIC dg_postoffice)
dg_wrap(dg_town stage.c)
dg_wrap(dg_town town.c)

dg_add_tests(USES dg_postoffice LABELS threads)
target_link_libraries(test_postoffice_guard PRIVATE dg_town)
target_link_libraries(test_postoffice_allocations PRIVATE dg_town)
dg_wrap(test_postoffice_allocations test_allocations.c)

# Once more as on a machine without libipsec-mb.
add_test(NAME postoffice.cipher_sodium COMMAND test_postoffice_cipher)
set_tests_properties(postoffice.cipher_sodium PROPERTIES ENVIRONMENT DESKGRID_IPSEC_MB=0)

# And without libgcrypt, and in a program that has it for itself.
add_test(NAME postoffice.negotiation_without COMMAND test_postoffice_negotiation)
set_tests_properties(postoffice.negotiation_without PROPERTIES ENVIRONMENT DESKGRID_GCRYPT=0)
add_test(NAME postoffice.negotiation_own COMMAND test_postoffice_negotiation own)

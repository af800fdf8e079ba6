dg_add_tests(USES dg_postoffice LABELS threads)

# Once more as on a machine without libipsec-mb.
add_test(NAME postoffice.cipher_sodium COMMAND test_postoffice_cipher)
set_tests_properties(postoffice.cipher_sodium PROPERTIES ENVIRONMENT DESKGRID_IPSEC_MB=0)

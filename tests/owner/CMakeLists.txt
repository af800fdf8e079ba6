dg_add_tests(USES dg_owner)

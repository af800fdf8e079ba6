dg_add_tests(USES dg_shares)

dg_add_tests(USES dg_shares)
dg_wrap(test_shares_mishaps test_mishaps.c)

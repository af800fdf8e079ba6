dg_add_tests(USES dg_links)

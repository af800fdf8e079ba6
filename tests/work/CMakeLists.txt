dg_add_tests(USES dg_work)
dg_wrap(test_work_disk_errors test_disk_errors.c)

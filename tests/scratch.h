/* A cmocka fixture that runs a test inside a fresh temporary folder. */
#ifndef DESKGRID_TESTS_SCRATCH_H
#define DESKGRID_TESTS_SCRATCH_H

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "testing.h"

#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

static inline int scratch_enter(void **state)
{
    *state = strdup("/tmp/deskgrid-test-XXXXXX");
    return *state && mkdtemp(*state) ? chdir(*state) : -1;
}

static inline int scratch_remove(const char *path, const struct stat *status, int type,
                                 struct FTW *position)
{
    (void)status, (void)type, (void)position;
    return remove(path);
}

static inline int scratch_leave(void **state)
{
    const int rc = chdir("/") || nftw(*state, scratch_remove, 8, FTW_DEPTH | FTW_PHYS);

    free(*state);
    return rc;
}

#endif

/* Made-up /proc, /sys, /dev and /run trees, below the scratch folder of a test. */
#ifndef DESKGRID_TESTS_MOCK_TREE_H
#define DESKGRID_TESTS_MOCK_TREE_H

#include "base/tree.h"
#include "scratch.h"

/* Writes in place, as the kernel's files change under those who hold them open. */
static inline void put(const char *path, const char *text)
{
    assert_int_equal(dg_folder_make_parents(path, 0700, NULL), 0);

    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

#endif

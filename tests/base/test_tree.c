#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/tree.h"
#include "scratch.h"

static void only_paths_that_stay_below_are_confined(void **state)
{
    static const char *const good[] = {"a", "a/b", "...", ".a/..b/c.."};
    static const char *const bad[] = {"", ".", "..", "/a", "a/", "a//b", "a/./b", "a/..", "../a"};

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(good); i++)
        assert_true(dg_path_is_confined(good[i]));
    for (size_t i = 0; i < DG_LENGTH(bad); i++)
        assert_false(dg_path_is_confined(bad[i]));
}

static void removal_follows_no_link(void **state)
{
    (void)state;
    assert_int_equal(dg_folder_make("kept/inner", 0700, NULL), 0);
    assert_int_equal(dg_folder_make("gone/a/b/c", 0700, NULL), 0);
    assert_int_equal(symlink("../kept", "gone/link"), 0);
    assert_int_equal(chmod("gone/a", 0), 0);
    dg_tree_remove("gone");
    assert_int_equal(access("gone", F_OK), -1);
    assert_int_equal(access("kept/inner", F_OK), 0);
}

static void removal_reaches_any_depth(void **state)
{
    char path[PATH_MAX] = "deep";

    (void)state;
    for (size_t size = strlen(path); size < 1200; size += 2)
        memcpy(path + size, "/d", sizeof "/d");
    assert_int_equal(dg_folder_make(path, 0700, NULL), 0);
    assert_true(dg_tree_remove_at(AT_FDCWD, "deep"));
}

static void a_folder_has_one_owner_at_a_time(void **state)
{
    int fd;

    (void)state;
    assert_int_equal(dg_folder_claim("new/state/", &fd, NULL), 0);
    assert_int_equal(dg_folder_claim("new/state", &fd, NULL), -EBUSY);
    close(fd);
    assert_int_equal(dg_folder_claim("new/state", &fd, NULL), 0);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(only_paths_that_stay_below_are_confined),
        scratch_test(removal_follows_no_link),
        scratch_test(removal_reaches_any_depth),
        scratch_test(a_folder_has_one_owner_at_a_time),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <errno.h>

#include "launch/outputs.h"
#include "scratch.h"

static int arrange(const char *glob, const char *path)
{
    struct dg_file file = {
        .path = path,
        .hash = "0000000000000000000000000000000000000000000000000000000000000000",
        .rank = 3,
    };
    struct dg_download *download = dg_download_new(1, (struct dg_outlet){0});
    const int rc =
        dg_outputs_arrange(&(struct dg_files){&file, 1}, &(struct dg_texts){&glob, 1},
                           &(struct dg_bundle){0}, download, &(struct dg_console){0}, NULL);

    dg_download_free(download);
    return rc;
}

static void only_files_that_were_asked_for_are_taken(void **state)
{
    (void)state;
    assert_int_equal(arrange("frame-{task}.png", "frame-3.png"), 0);
    assert_int_equal(arrange("results", "results/deep/file"), 0);
    assert_int_equal(arrange("frame-{task}.png", "frame-4.png"), -EPROTO);
    assert_int_equal(arrange("*", ".profile"), -EPROTO);
    assert_int_equal(arrange("*.txt", "folder/a.txt"), -EPROTO);
    assert_int_equal(arrange("results", "results/../../x"), -EINVAL);
    assert_int_equal(arrange("*", "/x"), -EINVAL);
}

static void paths_are_tidied(void **state)
{
    struct dg_arena arena = {0};

    (void)state;
    assert_string_equal(dg_path_tidy(&arena, "./a//./b/"), "a/b");
    assert_string_equal(dg_path_tidy(&arena, "//a/../.b"), "/a/../.b");
    assert_string_equal(dg_path_tidy(&arena, "."), "");
    dg_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(only_files_that_were_asked_for_are_taken),
        scratch_test(paths_are_tidied),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Failures that a network file system reports late must not pass for whole files or folders. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

#include "mock_tree.h"
#include "work/harvest.h"
#include "wrap.h"

static int close_errno, readdir_errno;

WRAP(int, close, int fd)
{
    const bool fails = close_errno && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY;
    const int rc = __real_close(fd);

    if (!fails)
        return rc;
    errno = close_errno;
    return -1;
}

WRAP(struct dirent *, readdir, DIR *folder)
{
    if (!readdir_errno)
        return __real_readdir(folder);
    errno = readdir_errno;
    return NULL;
}

static int prepare(struct dg_workspace *workspace)
{
    static struct dg_file input = {"input", .hash = "hash"};
    static const struct dg_job_spec spec = {.command = {.program = "true"}, .files = {&input, 1}};
    int rc;

    put("cache/hash", "bytes");
    assert_int_equal(dg_workspace_open(workspace, "0", "cache", &spec, NULL), 0);
    while ((rc = dg_workspace_refresh(workspace, NULL)) == -EINPROGRESS)
        continue;
    return rc;
}

static void an_input_that_fails_as_it_is_closed_is_not_used(void **state)
{
    struct dg_workspace workspace;

    (void)state;
    close_errno = EDQUOT;
    const int results[] = {prepare(&workspace), dg_file_copy("cache/hash", "library", 0600, NULL)};
    close_errno = 0;
    assert_int_equal(results[0], -EDQUOT);
    assert_int_equal(results[1], -EDQUOT);
    dg_workspace_close(&workspace);
}

static void outputs_are_whole_or_a_failure(void **state)
{
    const char *glob = "out";
    struct dg_workspace workspace;
    struct dg_harvest harvest = {0};
    const struct dg_harvest_plan plan = {
        &workspace, ".", DG_WORK_FOLDER, {&glob, 1}, .is_in_use = true};
    struct dg_error error;

    (void)state;
    assert_int_equal(prepare(&workspace), 0);
    put("0/work/out", "result");
    put(DG_SHELF_FOLDER "/other", "");

    close_errno = EDQUOT;
    assert_int_equal(dg_harvest(&harvest, &plan, &error), -EDQUOT);
    close_errno = 0;
    readdir_errno = EIO;
    assert_int_equal(dg_harvest(&harvest, &plan, &error), -EIO);
    readdir_errno = 0;
    assert_int_equal(dg_harvest(&harvest, &plan, &error), 0);
    assert_int_equal(harvest.files.count, 1);
    dg_arena_free(&harvest.arena);
    dg_workspace_close(&workspace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(an_input_that_fails_as_it_is_closed_is_not_used),
        scratch_test(outputs_are_whole_or_a_failure),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

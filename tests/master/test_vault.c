#include <errno.h>
#include <sys/resource.h>

#include "base/file.h"
#include "protocol/hash.h"
#include "scratch.h"
#include "vault/vault.h"

static void without_spare_descriptors_files_are_synced_and_a_backup_is_noticed(void **state)
{
    struct dg_vault vault;
    const struct dg_job_folder folder = {&vault, 1, false};
    char hash[DG_HASH_TEXT_SIZE];
    char path[PATH_MAX];
    struct rlimit limit;
    struct dg_loop loop;

    (void)state;
    dg_loop_init(&loop);
    dg_hash_text("output", hash);
    assert_int_equal(dg_vault_open(&vault, &loop, ".", NULL), 0);
    assert_int_equal(dg_vault_make(folder, NULL), 0);
    assert_int_equal(dg_vault_sync(folder, hash, NULL), -ENOENT);
    assert_int_equal(dg_vault_path(folder, hash, path, NULL), 0);
    assert_int_equal(dg_file_create(path, "output", 6, 0400, NULL), 0);
    assert_false(dg_vault_is_held(&vault));

    const int hold_fd = dg_vault_hold(".", NULL);
    assert_true(hold_fd >= 0);
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});

    const int synced = dg_vault_sync(folder, hash, NULL);
    const bool is_held = dg_vault_is_held(&vault);
    setrlimit(RLIMIT_NOFILE, &limit);
    close(hold_fd);
    assert_int_equal(synced, 0);
    assert_true(is_held);
    assert_false(dg_vault_is_held(&vault));
    dg_vault_close(&vault);
    dg_loop_free(&loop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(without_spare_descriptors_files_are_synced_and_a_backup_is_noticed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

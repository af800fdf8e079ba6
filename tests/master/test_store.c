#include <errno.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>

#include "base/file.h"
#include "protocol/hash.h"
#include "scratch.h"
#include "store/jobs.h"
#include "store/members.h"
#include "store/sql.h"
#include "store/tasks.h"

#define SECRET "00112233445566778899aabbccddeeff"

static struct dg_store *open_store(const char *folder)
{
    struct dg_store *store = NULL;

    assert_int_equal(dg_store_open(&store, folder, NULL, NULL, NULL), 0);
    return store;
}

static void write_database(const char *sql)
{
    sqlite3 *sqlite;

    assert_int_equal(sqlite3_open("master.db", &sqlite), SQLITE_OK);
    assert_int_equal(sqlite3_exec(sqlite, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(sqlite);
}

static int admit(struct dg_store *store, const char *key, uint64_t now_at)
{
    struct dg_member member;
    const int rc = dg_store_check_token(store, SECRET, key, now_at, &member, NULL);

    return rc < 0 ? rc : dg_store_enrol(store, key, SECRET, &member, NULL);
}

static void a_token_is_stored_hashed_and_lets_in_only_so_many_for_so_long(void **state)
{
    const struct dg_invite invite = {DG_ROLE_USER, "ann", 2, 60};
    struct dg_store *store = open_store(".");
    struct dg_buffer bytes = {0};
    struct dg_member member;

    (void)state;
    assert_int_equal(admit(store, "one", 1000), -EACCES);
    assert_int_equal(dg_store_add_token(store, SECRET, &invite, 1000, NULL), 0);
    assert_int_equal(admit(store, "one", 1000), 0);
    dg_store_close(store);

    store = open_store(".");
    assert_int_equal(admit(store, "two", 1060), -EACCES);
    assert_int_equal(admit(store, "two", 1059), 0);
    assert_int_equal(admit(store, "three", 1000), -EACCES);
    assert_int_equal(admit(store, "one", 9999), 0);
    assert_int_equal(dg_store_revoke(store, &(struct dg_revoke){.key = "one"}, NULL), 1);
    assert_int_equal(admit(store, "one", 1000), -EACCES);
    assert_int_equal(dg_store_find_member(store, "one", &member, NULL), -ENOENT);
    assert_int_equal(dg_store_find_member(store, "two", &member, NULL), 0);
    assert_string_equal(member.name, "ann");
    dg_store_close(store);
    assert_int_equal(dg_file_read("master.db", DG_MIB, &bytes, NULL), 0);
    assert_null(memmem(bytes.data, bytes.size, SECRET, strlen(SECRET)));
    dg_buffer_free(&bytes);
}

static void add_job(struct dg_store *store, uint64_t id, enum dg_job_state state, bool is_attached)
{
    dg_store_save_spec(store, id, &(struct dg_run){.spec = {.command = {.program = "true"}}});
    dg_store_save_job(
        store, &(struct dg_job_record){{id, state, "", .user = "ann"}, {.attached = is_attached}});
}

static void old_runs_are_dropped_but_no_submitted_job_and_no_id(void **state)
{
    struct dg_store *store = open_store(NULL);
    struct dg_job_views listed = {0};
    struct dg_job_record record;
    struct dg_arena arena = {0};
    uint64_t id;

    (void)state;
    for (id = 1; id <= DG_RUNS_KEPT + 5; id++)
        add_job(store, id, id == 1 ? DG_JOB_RUNNING : DG_JOB_DONE, id != 2);
    dg_store_drop_old_runs(store, id - 1);
    assert_int_equal(dg_store_commit(store, false, NULL), 0);
    assert_int_equal(dg_store_list_jobs(store, "ann", 0, &arena, &listed, NULL), 0);
    assert_int_equal(listed.count, 2 + DG_RUNS_LISTED);
    assert_int_equal(dg_store_load_job(store, 3, &arena, &record, NULL), -ENOENT);
    assert_int_equal(dg_store_remove_jobs(store, 0, "bob", UINT64_MAX, NULL), 0);
    assert_int_equal(dg_store_remove_jobs(store, 0, "ann", UINT64_MAX, NULL), DG_RUNS_KEPT + 1);
    assert_int_equal(dg_store_last_job(store, &id, NULL), 0);
    assert_int_equal(id, DG_RUNS_KEPT + 5);
    dg_arena_free(&arena);
    dg_store_close(store);
}

static int take_database(sqlite3_stmt *row, void *sqlite, struct dg_error *error)
{
    (void)error;
    *(sqlite3 **)sqlite = sqlite3_db_handle(row);
    return 0;
}

static int count_step(void *steps)
{
    ++*(unsigned *)steps;
    return 0;
}

static void one_users_requests_do_not_read_the_jobs_of_others(void **state)
{
    const unsigned others = 2000;
    struct dg_store *store = open_store(NULL);
    struct dg_job_views listed = {0};
    struct dg_arena arena = {0};
    sqlite3 *sqlite = NULL;
    unsigned steps = 0;

    (void)state;
    dg_store_save_job(store, &(struct dg_job_record){.view = {1, DG_JOB_DONE, "", .user = "bob"}});
    for (uint64_t id = 2; id < 2 + others; id++)
        add_job(store, id, id % 2 ? DG_JOB_QUEUED : DG_JOB_DONE, false);
    assert_int_equal(dg_store_commit(store, false, NULL), 0);
    dg_sql_read(store, (struct dg_query){"SELECT 1", .row = take_database, (void *)&sqlite}, NULL);
    sqlite3_progress_handler(sqlite, 1, count_step, &steps);
    assert_int_equal(dg_store_list_jobs(store, "bob", 0, &arena, &listed, NULL), 0);
    assert_int_equal(dg_store_list_jobs(store, "bob", 5, &arena, &listed, NULL), 0);
    assert_int_equal(listed.count, 2);
    assert_int_equal(dg_store_remove_jobs(store, 0, "bob", UINT64_MAX, NULL), 1);
    assert_in_range(steps, 1, others / 2);
    dg_arena_free(&arena);
    dg_store_close(store);
}

static void a_lack_of_memory_loses_only_what_can_be_refused(void **state)
{
    struct dg_store *store = open_store(NULL);
    uint64_t last;

    (void)state;
    add_job(store, 1, DG_JOB_DONE, false);
    dg_store_begin(store);
    add_job(store, 2, DG_JOB_DONE, false);
    CHANGE(store, "SELECT ?", BLOB("", SIZE_MAX / 2));
    assert_int_equal(dg_store_end(store, false, NULL), -ENOMEM);
    assert_false(dg_store_has_lost_changes(store));
    assert_int_equal(dg_store_commit(store, false, NULL), 0);

    add_job(store, 3, DG_JOB_DONE, false);
    CHANGE(store, "SELECT ?", BLOB("", SIZE_MAX / 2));
    dg_store_begin(store);
    assert_int_equal(dg_store_end(store, false, NULL), -ENOMEM);
    assert_true(dg_store_has_lost_changes(store));
    assert_int_equal(dg_store_commit(store, true, NULL), -ENOMEM);
    assert_int_equal(dg_store_last_job(store, &last, NULL), 0);
    assert_int_equal(last, 1);
    dg_store_close(store);
}

static void save_log(struct dg_store *store, unsigned task, unsigned attempt, uint64_t offset,
                     const char *text)
{
    dg_store_save_task(store, 1,
                       &(struct dg_task_record){.view = {task, DG_JOB_DONE, .attempt = attempt}});
    dg_store_save_log(store, 1, (struct dg_unit){task, attempt}, false,
                      (struct dg_excerpt){offset, text, strlen(text)});
}

static void logs_come_in_order_once_each_and_go_with_their_job(void **state)
{
    struct dg_store *store = open_store(NULL);
    struct dg_buffer text = {0};
    struct dg_arena arena = {0};
    struct dg_reply reply = {0};
    uint64_t rubbish = 1;

    (void)state;
    add_job(store, 1, DG_JOB_DONE, false);
    save_log(store, 9, 1, 0, "outdated");
    save_log(store, 9, 2, 0, "xyz");
    save_log(store, 4, 1, 0, "abc");
    save_log(store, 4, 1, 3, "de");
    save_log(store, 4, 1, 0, "abcd"); /* sent again, and cut otherwise */
    save_log(store, 4, 1, 4, "ef");
    assert_int_equal(dg_store_commit(store, false, NULL), 0);

    const struct dg_job_view job = {1, .state = DG_JOB_DONE};
    const struct dg_log_query query = {.task = 4, .task_attempt = 1, .offset = 1};
    assert_true(dg_store_list_logs(store, &job, &query, &arena, &reply, NULL) > 0);
    for (size_t i = 0; i < reply.logs.count; i++)
        dg_buffer_append(&text, reply.logs.items[i].text.data, reply.logs.items[i].text.size);
    assert_string_equal(text.data, "bcdefxyz");
    assert_false(reply.more);

    assert_int_equal(dg_store_remove_jobs(store, 1, NULL, 0, NULL), 1);
    while (dg_store_clear_rubbish(store, &rubbish, NULL) > 0)
        assert_int_equal(rubbish, 1);
    assert_int_equal(dg_sql_read(store, (struct dg_query){.sql = "SELECT 1 FROM logs"}, NULL), 0);
    dg_buffer_free(&text);
    dg_arena_free(&arena);
    dg_store_close(store);
}

static void what_a_full_disk_refuses_is_written_later_or_not_at_all(void **state)
{
    static char large[512 * 1024];
    struct dg_store *store = open_store(".");
    struct dg_job_record record;
    struct dg_arena arena = {0};
    struct rlimit limit;

    (void)state;
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){sizeof large / 2, limit.rlim_max});
    add_job(store, 1, DG_JOB_DONE, false);
    save_log(store, 0, 1, 0, memset(large, 'x', sizeof large - 1));

    const int first = dg_store_commit(store, false, NULL);
    dg_store_begin(store);
    add_job(store, 2, DG_JOB_QUEUED, false);

    const int second = dg_store_end(store, false, NULL);
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_true(first < 0 && second < 0 && dg_store_is_failing(store));
    assert_int_equal(dg_store_commit(store, false, NULL), 0);
    assert_int_equal(dg_store_load_job(store, 1, &arena, &record, NULL), 0);
    assert_int_equal(dg_store_load_job(store, 2, &arena, &record, NULL), -ENOENT);
    dg_arena_free(&arena);
    dg_store_close(store);
}

static void a_database_of_the_first_schema_opens_whole(void **state)
{
    struct dg_buffer sql = {0};
    struct dg_job_views jobs = {0};
    struct dg_arena arena = {0};
    struct dg_member member;
    char text[DG_SETTING_SIZE];
    uint64_t id = 0;

    (void)state;
    dg_hash_text(SECRET, text);
    dg_buffer_printf(
        &sql,
        "PRAGMA journal_mode = WAL; PRAGMA user_version = 1; %s"
        "INSERT INTO settings VALUES ('listen', ':7411');"
        "INSERT INTO members VALUES (3, 'one', 'slave', 'elm', 4, 1);"
        "INSERT INTO tokens VALUES ('%s', 'slave', '', 'one');"
        "INSERT INTO jobs VALUES (6, 'ann', 1, '<job id=\"0\" state=\"done\" name=\"a\" "
        "user=\"ann\">"
        "<tasks total=\"1\" done=\"1\"/><rank rank=\"0\" slave=\"elm\" state=\"done\"/></job>'),"
        "(7, 'ann', 0, '<job state=\"queued\" name=\"b\" user=\"ann\"><tasks "
        "total=\"2\"/></job>');",
        dg_migrations[0], text);
    write_database(sql.data);

    struct dg_store *store = open_store(".");
    assert_int_equal(dg_store_get_setting(store, "listen", text, NULL), 0);
    assert_string_equal(text, ":7411");
    assert_int_equal(dg_store_find_member(store, "one", &member, NULL), 0);
    assert_true(member.id == 3 && member.slots == 4 && member.dedicated);
    assert_int_equal(dg_store_check_token(store, SECRET, "one", 1, &member, NULL), 0);
    assert_int_equal(dg_store_check_token(store, SECRET, "two", 1, &member, NULL), -EACCES);
    assert_int_equal(dg_store_list_jobs(store, "ann", 0, &arena, &jobs, NULL), 0);
    assert_int_equal(jobs.count, 2);
    assert_string_equal(jobs.items[0].ranks.items[0].slave, "elm");
    assert_int_equal(jobs.items[1].tasks.failed, 2);
    assert_int_equal(dg_store_next_unended(store, &id, NULL), -ENOENT);
    assert_int_equal(dg_store_last_job(store, &id, NULL), 0);
    assert_int_equal(id, 7);
    dg_store_close(store);
    dg_arena_free(&arena);
    dg_buffer_free(&sql);
}

static void an_upgrade_forgets_temporary_slaves_that_were_replaced(void **state)
{
    struct dg_buffer sql = {0};
    struct dg_member member;

    (void)state;
    for (size_t step = 0; step < 4; step++)
        dg_buffer_printf(&sql, "%s", dg_migrations[step]);
    dg_buffer_printf(&sql, "PRAGMA user_version = 4; INSERT INTO members VALUES"
                           "  (1, 'replaced', 'slave', '', 1, 1, 1, 0, 0),"
                           "  (2, 'temporary', 'slave', 'elm', 1, 1, 1, 0, 0),"
                           "  (3, 'nameless', 'slave', '', 1, 1, 0, 0, 0)");
    write_database(sql.data);

    struct dg_store *store = open_store(".");
    assert_int_equal(dg_store_find_member(store, "replaced", &member, NULL), -ENOENT);
    assert_int_equal(dg_store_find_member(store, "temporary", &member, NULL), 0);
    assert_int_equal(dg_store_find_member(store, "nameless", &member, NULL), 0);
    dg_store_close(store);
    dg_buffer_free(&sql);
}

static void a_newer_or_foreign_file_is_refused(void **state)
{
    struct dg_store *store = NULL;

    (void)state;
    write_database("PRAGMA user_version = 999");
    assert_int_equal(dg_store_open(&store, ".", NULL, NULL, NULL), -ENOTSUP);
    assert_int_equal(dg_file_replace("master.db", SECRET, sizeof SECRET, 0600, NULL), 0);
    assert_int_equal(dg_store_open(&store, ".", NULL, NULL, NULL), -EIO);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_token_is_stored_hashed_and_lets_in_only_so_many_for_so_long),
        scratch_test(old_runs_are_dropped_but_no_submitted_job_and_no_id),
        scratch_test(one_users_requests_do_not_read_the_jobs_of_others),
        scratch_test(a_lack_of_memory_loses_only_what_can_be_refused),
        scratch_test(logs_come_in_order_once_each_and_go_with_their_job),
        scratch_test(what_a_full_disk_refuses_is_written_later_or_not_at_all),
        scratch_test(a_database_of_the_first_schema_opens_whole),
        scratch_test(an_upgrade_forgets_temporary_slaves_that_were_replaced),
        scratch_test(a_newer_or_foreign_file_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

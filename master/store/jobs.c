#include "store/jobs.h"

#include <string.h>

#include "store/sql.h"

int dg_store_last_job(struct dg_store *store, uint64_t *id, struct dg_error *error)
{
    const struct dg_query query = {"SELECT seq FROM sqlite_sequence WHERE name = 'jobs'",
                                   .row = dg_read_number, id};

    *id = 0;
    return dg_sql_each(store, query, error);
}

void dg_store_save_spec(struct dg_store *store, uint64_t id, const struct dg_run *request)
{
    const char *xml = dg_sql_xml(store, 0, "job", &dg_job_spec_schema, &request->spec);

    CHANGE(store, "REPLACE INTO specs VALUES (?, ?, ?)", NUMBER(id), TEXT(request->ticket),
           TEXT(xml));
}

#define OLD_RUNS "FROM jobs WHERE attached AND ended AND id <= ?1 - ?2"

void dg_store_drop_old_runs(struct dg_store *store, uint64_t newest)
{
    CHANGE(store, "REPLACE INTO rubbish SELECT id " OLD_RUNS, NUMBER(newest), NUMBER(DG_RUNS_KEPT));
    CHANGE(store, "DELETE " OLD_RUNS, NUMBER(newest), NUMBER(DG_RUNS_KEPT));
}

void dg_store_save_job(struct dg_store *store, const struct dg_job_record *record)
{
    const struct dg_job_view *view = &record->view;
    const char *status = dg_sql_xml(store, 0, "job", &dg_job_view_schema, view);
    const char *progress = dg_sql_xml(store, 1, "progress", &dg_progress_schema, &record->progress);

    CHANGE(store,
           "INSERT INTO jobs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (id)"
           "  DO UPDATE SET ended = ?3, status = ?4, ended_at = ?6, progress = ?7",
           NUMBER(view->id), TEXT(view->user), NUMBER(view->state > DG_JOB_RUNNING), TEXT(status),
           NUMBER(record->progress.attached), NUMBER(view->ended_at), TEXT(progress));
}

/* Leaves the failures and ranks unread, which come last, and may be a megabyte. */
static int read_summary(sqlite3_stmt *row, struct dg_job_view *view, struct dg_arena *arena,
                        struct dg_error *error)
{
    const char *status = dg_column_text(row, 1);
    const char *tasks = strstr(status, "<tasks ");
    const char *rest = tasks ? strchr(tasks + 1, '<') : NULL;
    const char *start =
        rest ? dg_arena_printf(arena, "%.*s</job>", (int)(rest - status), status) : NULL;

    if (start && dg_record_parse(&dg_job_view_schema, start, view, arena, NULL) == 0)
        return 0;
    return dg_column_record(row, 1, &dg_job_view_schema, view, arena, error);
}

/* From the columns id, status and ended. */
static int read_view(sqlite3_stmt *row, bool has_details, struct dg_job_view *view,
                     struct dg_arena *arena, struct dg_error *error)
{
    const int rc = has_details ? dg_column_record(row, 1, &dg_job_view_schema, view, arena, error)
                               : read_summary(row, view, arena, error);

    view->id = dg_column_number(row, 0);
    /* Under the first schema, jobs did not outlive their master. */
    if (dg_column_number(row, 2) && view->state <= DG_JOB_RUNNING) {
        view->state = DG_JOB_FAILED;
        view->exit_status = 1;
        view->reason = "the master stopped before the job ended";
        view->tasks =
            (struct dg_task_counts){.total = view->tasks.total, .failed = view->tasks.total};
    }
    return rc;
}

static int read_job(sqlite3_stmt *row, void *context, struct dg_error *error)
{
    const struct dg_reading *reading = context;
    struct dg_job_record *record = reading->into;

    *record = (struct dg_job_record){.progress = {.attached = dg_column_number(row, 3)}};

    const int rc = read_view(row, true, &record->view, reading->arena, error);
    return rc < 0 ? rc
                  : dg_column_record(row, 4, &dg_progress_schema, &record->progress, reading->arena,
                                     error);
}

int dg_store_load_job(struct dg_store *store, uint64_t id, struct dg_arena *arena,
                      struct dg_job_record *record, struct dg_error *error)
{
    const struct dg_query query = {
        "SELECT id, status, ended, attached, progress FROM jobs WHERE id = ?", WITH(NUMBER(id)),
        read_job, &(struct dg_reading){arena, record}};

    return dg_sql_find(store, query, error);
}

static int read_spec(sqlite3_stmt *row, void *context, struct dg_error *error)
{
    const struct dg_reading *reading = context;

    return dg_column_record(row, 0, &dg_job_spec_schema, reading->into, reading->arena, error);
}

int dg_store_load_spec(struct dg_store *store, uint64_t id, struct dg_arena *arena,
                       struct dg_job_spec *spec, struct dg_error *error)
{
    const struct dg_query query = {"SELECT spec FROM specs WHERE job = ?", WITH(NUMBER(id)),
                                   read_spec, &(struct dg_reading){arena, spec}};

    return dg_sql_find(store, query, error);
}

static int find_id(struct dg_store *store, struct dg_query query, uint64_t *id,
                   struct dg_error *error)
{
    query.row = dg_read_number;
    query.context = id;
    return dg_sql_find(store, query, error);
}

int dg_store_find_ticket(struct dg_store *store, const char *ticket, const char *user, uint64_t *id,
                         struct dg_error *error)
{
    const struct dg_query query = {
        "SELECT id FROM specs JOIN jobs ON id = job WHERE ticket = ? AND user = ?",
        WITH(TEXT(ticket), TEXT(user))};

    return find_id(store, query, id, error);
}

int dg_store_next_unended(struct dg_store *store, uint64_t *id, struct dg_error *error)
{
    const struct dg_query query = {
        "SELECT id FROM jobs WHERE id > ? AND NOT ended ORDER BY id LIMIT 1", WITH(NUMBER(*id))};

    return find_id(store, query, id, error);
}

struct job_list {
    struct dg_arena *arena;
    struct dg_job_views *views; /* the newest first */
    size_t details;
};

static int list_job(sqlite3_stmt *row, void *context, struct dg_error *error)
{
    struct job_list *list = context;
    struct dg_job_view *view = DG_ADD_ITEM(list->views, list->arena);

    if (!view)
        return dg_error_no_memory(error);

    const int rc = read_view(row, list->details <= DG_DETAILS_LISTED, view, list->arena, error);
    list->details += view->ranks.count + view->failures.count;
    return rc;
}

static void reverse(struct dg_job_views *views)
{
    for (size_t i = 0; i < views->count / 2; i++) {
        const struct dg_job_view view = views->items[i];

        views->items[i] = views->items[views->count - 1 - i];
        views->items[views->count - 1 - i] = view;
    }
}

/* SQLite plans a statement before it sees the values, so "?1 IS NULL OR user = ?1" could use no
 * index. This picks one of two statements instead. */
#define OF_USER(user, STATEMENT) ((user) ? STATEMENT("user = ?1") : STATEMENT("?1 IS NULL"))

#define FEW_JOBS(whose)                                                                         \
    "SELECT id, status, ended FROM jobs WHERE id IN ("                                          \
    "  SELECT * FROM (SELECT id FROM jobs WHERE " whose " ORDER BY id DESC LIMIT ?2) UNION"     \
    "  SELECT * FROM (SELECT id FROM jobs WHERE " whose " AND NOT ended ORDER BY id LIMIT ?2))" \
    "  ORDER BY id DESC"
#define ALL_JOBS(whose)                                                                  \
    "SELECT id, status, ended FROM jobs WHERE " whose " AND"                             \
    "  (NOT (attached AND ended) OR id IN (SELECT id FROM jobs INDEXED BY attached_jobs" \
    "    WHERE " whose " AND attached ORDER BY id DESC LIMIT ?2))"                       \
    "  ORDER BY id DESC LIMIT ?3"

int dg_store_list_jobs(struct dg_store *store, const char *user, unsigned limit,
                       struct dg_arena *arena, struct dg_job_views *views, struct dg_error *error)
{
    struct job_list list = {arena, views, 0};
    const struct dg_query few = {OF_USER(user, FEW_JOBS),
                                 WITH(TEXT(user), NUMBER(DG_MIN(limit, DG_JOBS_LISTED / 2))),
                                 list_job, &list};
    const struct dg_query all = {OF_USER(user, ALL_JOBS),
                                 WITH(TEXT(user), NUMBER(DG_RUNS_LISTED), NUMBER(DG_JOBS_LISTED)),
                                 list_job, &list};
    const int rc = dg_sql_each(store, limit > 0 ? few : all, error);

    reverse(views);
    return rc;
}

/* A range of ids, since with an OR the removal of one job would read them all. */
#define REMOVED(whose) \
    "FROM jobs WHERE " whose " AND id BETWEEN ?2 AND ?3 AND ended AND ended_at <= ?4"
#define COUNT_REMOVED(whose) "SELECT count(*) " REMOVED(whose)
#define NOTE_REMOVED(whose) "REPLACE INTO rubbish SELECT id " REMOVED(whose)
#define DELETE_REMOVED(whose) "DELETE " REMOVED(whose)

int dg_store_remove_jobs(struct dg_store *store, uint64_t id, const char *user, uint64_t ended_by,
                         struct dg_error *error)
{
    const char *owner = id ? NULL : user;
    uint64_t count = 0;
    struct dg_query query = {OF_USER(owner, COUNT_REMOVED),
                             WITH(TEXT(owner), NUMBER(id), NUMBER(id ? id : INT64_MAX),
                                  NUMBER(id ? INT64_MAX : ended_by)),
                             dg_read_number, &count};
    int rc = dg_sql_read(store, query, error);

    if (rc < 0)
        return rc;
    query.row = NULL;
    dg_store_begin(store);
    query.sql = OF_USER(owner, NOTE_REMOVED);
    dg_sql_change(store, query);
    query.sql = OF_USER(owner, DELETE_REMOVED);
    dg_sql_change(store, query);
    rc = dg_store_end(store, true, error);
    return rc < 0 ? rc : (int)count;
}

/* So few pages at a time that moving them fits into the reserve of a full disk. */
static int give_back_space(struct dg_store *store, struct dg_error *error)
{
    uint64_t pages = 0;
    int rc = dg_sql_read(
        store, (struct dg_query){"PRAGMA freelist_count", .row = dg_read_number, &pages}, error);

    if (rc < 0 || pages < 128)
        return DG_MIN(rc, 0);
    dg_store_begin(store);
    dg_sql_change(store, (struct dg_query){.sql = "PRAGMA incremental_vacuum(128)"});
    rc = dg_store_end(store, true, error);
    return rc < 0 ? rc : 1;
}

int dg_store_clear_rubbish(struct dg_store *store, uint64_t *id, struct dg_error *error)
{
    *id = 0;

    int rc = dg_sql_read(
        store, (struct dg_query){"SELECT job FROM rubbish LIMIT 1", .row = dg_read_number, id},
        error);
    if (rc <= 0)
        return rc < 0 ? rc : give_back_space(store, error);

    dg_store_begin(store);
    CHANGE(store, "DELETE FROM specs WHERE job = ?", NUMBER(*id));
    CHANGE(store, "DELETE FROM profiles WHERE job = ?", NUMBER(*id));
    CHANGE(store, "DELETE FROM checkpoints WHERE job = ?", NUMBER(*id));
    CHANGE(store,
           "DELETE FROM tasks WHERE job = ?1 AND"
           "  task IN (SELECT task FROM tasks WHERE job = ?1 LIMIT 4096)",
           NUMBER(*id));
    CHANGE(store,
           "DELETE FROM logs WHERE rowid IN (SELECT id FROM"
           "  (SELECT id, size, sum(size) OVER (ROWS UNBOUNDED PRECEDING) AS total FROM"
           "    (SELECT rowid AS id, length(bytes) AS size FROM logs WHERE job = ? LIMIT 2048))"
           "  WHERE total - size < 4194304)",
           NUMBER(*id));
    CHANGE(store,
           "DELETE FROM rubbish WHERE job = ?1 AND NOT EXISTS (SELECT 1 FROM tasks WHERE job = ?1)"
           "  AND NOT EXISTS (SELECT 1 FROM logs WHERE job = ?1)",
           NUMBER(*id));
    rc = dg_store_end(store, true, error);
    return rc < 0 ? rc : 1;
}

void dg_store_charge(struct dg_store *store, const char *user, const char *slave,
                     struct dg_charge charge)
{
    CHANGE(store,
           "INSERT INTO usage VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (user, slave) DO UPDATE"
           "  SET tasks = tasks + ?3, cpu_us = cpu_us + ?4, slot_us = slot_us + ?5",
           TEXT(user), TEXT(slave), NUMBER(charge.tasks), NUMBER(charge.cpu_us),
           NUMBER(charge.slot_us));
}

static int list_usage(sqlite3_stmt *row, void *context, struct dg_error *error)
{
    const struct dg_reading *reading = context;
    struct dg_usage_view *view =
        DG_ADD_ITEM((struct dg_usage_views *)reading->into, reading->arena);

    if (!view)
        return dg_error_no_memory(error);
    *view = (struct dg_usage_view){
        dg_column_copy(row, 0, reading->arena), dg_column_copy(row, 1, reading->arena),
        dg_column_number(row, 2), dg_column_number(row, 3) / 1000, dg_column_number(row, 4) / 1000};
    return 0;
}

#define USAGE(whose) "SELECT * FROM usage WHERE " whose " LIMIT ?2"

int dg_store_list_usage(struct dg_store *store, const char *user, struct dg_arena *arena,
                        struct dg_usage_views *views, struct dg_error *error)
{
    const struct dg_query query = {OF_USER(user, USAGE),
                                   WITH(TEXT(user), NUMBER(DG_USAGE_LISTED + 1)), list_usage,
                                   &(struct dg_reading){arena, views}};

    return dg_sql_each(store, query, error);
}

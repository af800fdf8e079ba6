#include "store/tasks.h"

#include <errno.h>
#include <string.h>

#include "store/sql.h"

/* A page ends with the row that takes it past one of these. */
enum {
    PAGE_ROWS = 20000,
    PAGE_BYTES = 2 * 1024 * 1024,
};

#define NO_END (UINT64_C(1) << 32)

static const struct dg_schema file_list = {
    sizeof(struct dg_files),
    (const struct dg_field[]){
        {"files", .kind = DG_FIELD_RECORDS, .element = "file", .schema = &dg_file_schema}, {0}}};

void dg_store_save_task(struct dg_store *store, uint64_t job, const struct dg_task_record *record)
{
    const struct dg_task_view *view = &record->view;
    const char *outputs = view->outputs.count > 0
                              ? dg_sql_xml(store, 0, "outputs", &file_list, &view->outputs)
                              : NULL;

    CHANGE(store, "REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", NUMBER(job),
           NUMBER(view->task), NUMBER(view->state), NUMBER(view->attempt), NUMBER(record->failures),
           NUMBER(record->slave), NUMBER(view->exit_status), NUMBER(view->run_ms),
           TEXT(view->reason), TEXT(outputs));
    /* Only the last attempt's logs are shown, and the number of one that did not count is used
     * again. */
    if (view->state != DG_JOB_RUNNING && (view->state != DG_JOB_DONE || view->attempt > 1))
        CHANGE(store, "DELETE FROM logs WHERE job = ? AND task = ? AND attempt <> ?", NUMBER(job),
               NUMBER(view->task), NUMBER(view->attempt));
}

void dg_store_requeue_tasks(struct dg_store *store, uint64_t job, bool all)
{
    CHANGE(store,
           "UPDATE tasks SET state = ?2, failures = 0, outputs = NULL"
           "  WHERE job = ?1 AND (state = ?3 OR (?5 AND state <> ?4))",
           NUMBER(job), NUMBER(DG_JOB_QUEUED), NUMBER(DG_JOB_FAILED), NUMBER(DG_JOB_DONE),
           NUMBER(all));
}

static enum dg_job_state column_state(sqlite3_stmt *row, int column)
{
    return (enum dg_job_state)DG_MIN(dg_column_number(row, column), DG_JOB_CANCELLED);
}

static int restore_task(sqlite3_stmt *row, void *job, struct dg_error *error)
{
    const struct dg_task_record record = {
        .view = {.task = (unsigned)dg_column_number(row, 0),
                 .state = column_state(row, 1),
                 .attempt = (unsigned)dg_column_number(row, 2),
                 .reason = (const char *)sqlite3_column_text(row, 5)},
        .failures = (unsigned)dg_column_number(row, 3),
        .slave = dg_column_number(row, 4),
    };

    return dg_job_restore_task(job, &record) < 0 ? dg_error_no_memory(error) : 0;
}

int dg_store_restore_tasks(struct dg_store *store, struct dg_job *job, enum dg_job_state state,
                           unsigned from, unsigned limit, struct dg_error *error)
{
    const struct dg_query query = {
        "SELECT task, state, attempt, failures, slave, reason FROM tasks"
        "  WHERE job = ? AND state = ? AND task >= ? ORDER BY task LIMIT ?",
        WITH(NUMBER(job->id), NUMBER(state), NUMBER(from), NUMBER(limit)), restore_task, job};

    return dg_sql_read(store, query, error);
}

struct page {
    struct dg_store *store;
    const struct dg_job_view *job;
    struct dg_arena *arena;
    struct dg_reply *reply;
    size_t rows, row_limit, bytes, byte_limit;
    int tasks;
    bool is_open; /* the last task seen has not ended */
};

/* Returns whether there is no room for another row. */
static bool is_full(struct page *page)
{
    page->reply->more = page->rows++ >= page->row_limit || page->bytes >= page->byte_limit;
    return page->reply->more;
}

static int list_task(sqlite3_stmt *row, void *context, struct dg_error *error)
{
    struct page *page = context;

    if (is_full(page))
        return 1;

    struct dg_task_view *view = DG_ADD_ITEM(&page->reply->tasks, page->arena);
    if (!view)
        return dg_error_no_memory(error);
    *view = (struct dg_task_view){
        .task = (unsigned)dg_column_number(row, 0),
        .state = column_state(row, 1),
        .attempt = (unsigned)dg_column_number(row, 2),
        .exit_status = (unsigned)dg_column_number(row, 3),
        .slave = dg_column_copy(row, 4, page->arena),
        .reason = dg_column_copy(row, 5, page->arena),
        .run_ms = dg_column_number(row, 6),
    };
    if (view->state <= DG_JOB_RUNNING && page->job->state > DG_JOB_RUNNING)
        view->state = page->job->state;
    page->bytes += (size_t)sqlite3_column_bytes(row, 5) + (size_t)sqlite3_column_bytes(row, 7);
    return dg_column_record(row, 7, &file_list, &view->outputs, page->arena, error);
}

/* Sets *end to the first task beyond the query's span, if there is one. */
static int find_span_end(struct dg_store *store, uint64_t job, const struct dg_task_query *query,
                         uint64_t *end, struct dg_error *error)
{
    const struct dg_query sql = {
        "SELECT task FROM tasks WHERE job = ? AND task >= ? ORDER BY task LIMIT 1 OFFSET ?",
        WITH(NUMBER(job), NUMBER(query->from), NUMBER(query->span)), dg_read_number, end};

    *end = NO_END;
    return query->span > 0 ? dg_sql_read(store, sql, error) : 0;
}

int dg_store_list_tasks(struct dg_store *store, const struct dg_job_view *job,
                        const struct dg_task_query *query, struct dg_arena *arena,
                        struct dg_reply *reply, struct dg_error *error)
{
    struct page page = {store,
                        job,
                        arena,
                        reply,
                        .row_limit = query->limit ? DG_MIN(query->limit, PAGE_ROWS) : PAGE_ROWS,
                        .byte_limit = PAGE_BYTES};
    uint64_t end;
    int rows = find_span_end(store, job->id, query, &end, error);

    if (rows < 0)
        return rows;

    const struct dg_query sql = {
        "SELECT task, state, attempt, exit_status, name, reason, run_ms, outputs"
        "  FROM tasks LEFT JOIN members ON id = slave"
        "  WHERE job = ?1 AND task >= ?2 AND (NOT ?3 OR iif(state > ?4, state, ?5) = ?6)"
        "  AND task < ?7 ORDER BY task",
        WITH(NUMBER(job->id), NUMBER(query->from), NUMBER(query->failed), NUMBER(DG_JOB_RUNNING),
             NUMBER(job->state), NUMBER(DG_JOB_FAILED), NUMBER(end)),
        list_task, &page};
    rows = dg_sql_read(store, sql, error);
    if (query->span > 0 && (reply->more || end != NO_END)) {
        reply->next.task =
            reply->more ? reply->tasks.items[reply->tasks.count - 1].task + 1 : (unsigned)end;
        reply->more = true;
    }
    return DG_MIN(rows, 0);
}

void dg_store_save_log(struct dg_store *store, uint64_t job, struct dg_unit unit, bool is_stderr,
                       struct dg_excerpt excerpt)
{
    if (excerpt.size > 0)
        CHANGE(store, "INSERT OR IGNORE INTO logs VALUES (?, ?, ?, ?, ?, ?)", NUMBER(job),
               NUMBER(unit.task), NUMBER(unit.attempt), NUMBER(is_stderr),
               NUMBER(excerpt.offset + excerpt.size), BLOB(excerpt.data, excerpt.size));
}

/* Adds what lies beyond the cursor. */
static int list_excerpt(sqlite3_stmt *row, void *context, struct dg_error *error)
{
    struct page *page = context;
    struct dg_log_query *next = &page->reply->next;

    if (is_full(page))
        return 1;

    const uint64_t reach = dg_column_number(row, 0);
    const char *bytes = sqlite3_column_blob(row, 1);
    const size_t size = (size_t)sqlite3_column_bytes(row, 1);
    const size_t fresh = DG_MIN(size, reach - next->offset);
    struct dg_log_view *view = DG_ADD_ITEM(&page->reply->logs, page->arena);
    char *copy = dg_arena_array(page->arena, fresh, 1);

    if (!bytes || !view || !copy)
        return dg_error_no_memory(error);
    memcpy(copy, bytes + size - fresh, fresh);
    *view = (struct dg_log_view){next->task, next->task_attempt, {reach - fresh, copy, fresh}};
    next->offset = reach;
    page->bytes += fresh;
    return 0;
}

static int skip_to_tail(struct page *page, struct dg_error *error)
{
    struct dg_log_query *next = &page->reply->next;
    uint64_t size = 0;
    const struct dg_query query = {
        "SELECT max(reach) FROM logs WHERE job = ? AND task = ? AND attempt = ? AND is_stderr = ?",
        WITH(NUMBER(page->job->id), NUMBER(next->task), NUMBER(next->task_attempt),
             NUMBER(next->is_stderr)),
        dg_read_number, &size};
    const int rows = dg_sql_read(page->store, query, error);

    next->offset = DG_MAX(next->offset, size - DG_MIN(size, next->tail));
    return rows;
}

/* Each task has a query of its own: in a join, SQLite would sort all the rest of a large log for
 * each page. */
static int list_log(sqlite3_stmt *row, void *context, struct dg_error *error)
{
    struct page *page = context;
    struct dg_log_query *next = &page->reply->next;
    const unsigned task = (unsigned)dg_column_number(row, 0);
    const unsigned attempt = (unsigned)dg_column_number(row, 1);

    if ((task != next->task && (next->only || (next->follow && page->is_open))) || is_full(page))
        return 1;
    if (task != next->task || attempt != next->task_attempt)
        next->offset = 0;
    next->task = task;
    next->task_attempt = attempt;
    page->is_open = column_state(row, 2) <= DG_JOB_RUNNING && page->job->state <= DG_JOB_RUNNING;
    page->tasks++;
    if (next->tail > 0 && skip_to_tail(page, error) < 0)
        return -EIO;

    const struct dg_query excerpts = {
        "SELECT reach, bytes FROM logs WHERE job = ? AND task = ? AND attempt = ? AND"
        "  is_stderr = ? AND reach > ? ORDER BY reach",
        WITH(NUMBER(page->job->id), NUMBER(task), NUMBER(attempt), NUMBER(next->is_stderr),
             NUMBER(next->offset)),
        list_excerpt, page};
    const int rows = dg_sql_read(page->store, excerpts, error);
    return rows < 0 ? rows : page->reply->more;
}

int dg_store_list_logs(struct dg_store *store, const struct dg_job_view *job,
                       const struct dg_log_query *query, struct dg_arena *arena,
                       struct dg_reply *reply, struct dg_error *error)
{
    struct page page = {store,
                        job,
                        arena,
                        reply,
                        .row_limit = PAGE_ROWS,
                        .byte_limit = query->limit ? DG_MIN(query->limit, PAGE_BYTES) : PAGE_BYTES};
    const struct dg_query sql = {
        "SELECT task, attempt, state FROM tasks WHERE job = ? AND task >= ? ORDER BY task",
        WITH(NUMBER(job->id), NUMBER(query->task)), list_log, &page};

    reply->next = *query;

    const int rows = dg_sql_read(store, sql, error);
    if (query->follow && job->state <= DG_JOB_RUNNING)
        reply->more |= !query->only || page.is_open || page.tasks == 0;
    if (!reply->more)
        reply->next = (struct dg_log_query){0};
    return rows < 0 ? rows : page.tasks;
}

void dg_store_save_checkpoint(struct dg_store *store, uint64_t job,
                              const struct dg_checkpoint *checkpoint)
{
    const char *files = dg_sql_xml(store, 0, "checkpoint", &file_list, &checkpoint->files);

    CHANGE(store, "REPLACE INTO checkpoints VALUES (?, ?, ?, ?)", NUMBER(job),
           NUMBER(checkpoint->task), NUMBER(checkpoint->number), TEXT(files));
}

void dg_store_drop_checkpoint(struct dg_store *store, uint64_t job,
                              const struct dg_checkpoint *checkpoint)
{
    CHANGE(store, "DELETE FROM checkpoints WHERE job = ? AND task = ? AND number = ?", NUMBER(job),
           NUMBER(checkpoint->task), NUMBER(checkpoint->number));
}

struct taker {
    int (*take)(void *context, const struct dg_checkpoint *checkpoint, struct dg_arena *arena);
    void *context;
};

static int restore_checkpoint(sqlite3_stmt *row, void *context, struct dg_error *error)
{
    const struct taker *taker = context;
    struct dg_checkpoint checkpoint = {.task = (unsigned)dg_column_number(row, 0),
                                       .number = (unsigned)dg_column_number(row, 1)};
    struct dg_arena arena = {0};
    int rc = dg_column_record(row, 2, &file_list, &checkpoint.files, &arena, error);

    if (rc == 0 && taker->take(taker->context, &checkpoint, &arena) < 0)
        rc = dg_error_no_memory(error);
    dg_arena_free(&arena);
    return rc;
}

int dg_store_restore_checkpoints(struct dg_store *store, uint64_t job,
                                 int (*take)(void *context, const struct dg_checkpoint *checkpoint,
                                             struct dg_arena *arena),
                                 void *context, struct dg_error *error)
{
    const struct dg_query query = {
        "SELECT task, number, files FROM checkpoints WHERE job = ? ORDER BY number",
        WITH(NUMBER(job)), restore_checkpoint, &(struct taker){take, context}};
    return dg_sql_each(store, query, error);
}

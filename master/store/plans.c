#include "store/plans.h"

#include <string.h>

#include "store/sql.h"

void dg_store_save_plan(struct dg_store *store, const struct dg_program_key *key,
                        struct dg_recorded_plan plan, bool is_whole)
{
    CHANGE(store,
           is_whole ? "REPLACE INTO plans VALUES (?, ?, ?, ?, ?, ?, ?)"
                    : "INSERT OR IGNORE INTO plans VALUES (?, ?, ?, ?, ?, ?, ?)",
           TEXT(key->user), NUMBER(key->ranks), TEXT(key->contents), TEXT(key->command),
           TEXT(key->program), NUMBER(plan.job), BLOB(plan.text, strlen(plan.text)));
    CHANGE(store,
           "DELETE FROM plans WHERE rowid IN (SELECT id FROM"
           "  (SELECT id, count(*) OVER newer AS number, sum(size) OVER newer AS total FROM"
           "    (SELECT rowid AS id, length(plan) AS size FROM plans WHERE user = ?)"
           "    WINDOW newer AS (ORDER BY id DESC))"
           "  WHERE number > ? OR total > ?)",
           TEXT(key->user), NUMBER(DG_PLANS_KEPT), NUMBER(DG_PLAN_BYTES_KEPT));
}

static int read_plan(sqlite3_stmt *row, void *context, struct dg_error *error)
{
    const struct dg_reading *reading = context;
    struct dg_recorded_plan *plan = reading->into;

    *plan =
        (struct dg_recorded_plan){dg_column_copy(row, 0, reading->arena), dg_column_number(row, 1)};
    return plan->text ? 0 : dg_error_no_memory(error);
}

int dg_store_find_plan(struct dg_store *store, const struct dg_program_key *key,
                       struct dg_arena *arena, struct dg_recorded_plan *plan,
                       struct dg_error *error)
{
    const struct dg_query query = {
        "SELECT plan, job FROM plans WHERE rowid = (SELECT rowid FROM plans"
        "  WHERE user = ?1 AND ranks = ?2 AND (contents = ?3 OR command = ?4 OR program = ?5)"
        "  ORDER BY contents = ?3 DESC, command = ?4 DESC, rowid DESC LIMIT 1)",
        WITH(TEXT(key->user), NUMBER(key->ranks), TEXT(key->contents), TEXT(key->command),
             TEXT(key->program)),
        read_plan, &(struct dg_reading){arena, plan}};

    *plan = (struct dg_recorded_plan){0};
    return dg_sql_each(store, query, error);
}

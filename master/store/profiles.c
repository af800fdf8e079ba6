#include "store/profiles.h"

#include "store/sql.h"

void dg_store_save_profile(struct dg_store *store, const struct dg_profile *profile)
{
    CHANGE(store, "REPLACE INTO profiles VALUES (?, ?)", NUMBER(profile->job),
           TEXT(dg_sql_xml(store, 0, "profile", &dg_profile_schema, profile)));
}

static int read_profile(sqlite3_stmt *row, void *context, struct dg_error *error)
{
    const struct dg_reading *reading = context;

    return dg_column_record(row, 0, &dg_profile_schema, reading->into, reading->arena, error);
}

int dg_store_load_profile(struct dg_store *store, uint64_t job, struct dg_arena *arena,
                          struct dg_profile *profile, struct dg_error *error)
{
    const struct dg_query query = {"SELECT profile FROM profiles WHERE job = ?", WITH(NUMBER(job)),
                                   read_profile, &(struct dg_reading){arena, profile}};

    return dg_sql_each(store, query, error);
}

#include <stdio.h>

#include "store/sql.h"

static int read_setting(sqlite3_stmt *row, void *value, struct dg_error *error)
{
    (void)error;
    snprintf(value, DG_SETTING_SIZE, "%s", dg_column_text(row, 0));
    return 0;
}

int dg_store_get_setting(struct dg_store *store, const char *name, char value[DG_SETTING_SIZE],
                         struct dg_error *error)
{
    const struct dg_query query = {"SELECT value FROM settings WHERE name = ?", WITH(TEXT(name)),
                                   read_setting, value};

    *value = '\0';
    return dg_sql_each(store, query, error);
}

void dg_store_set_setting(struct dg_store *store, const char *name, const char *value)
{
    CHANGE(store, "REPLACE INTO settings VALUES (?, ?)", TEXT(name), TEXT(value));
}

#include <errno.h>

#include "store/sql.h"

const char *dg_column_text(sqlite3_stmt *row, int column)
{
    const unsigned char *text = sqlite3_column_text(row, column);

    return text ? (const char *)text : "";
}

uint64_t dg_column_number(sqlite3_stmt *row, int column)
{
    return (uint64_t)sqlite3_column_int64(row, column);
}

const char *dg_column_copy(sqlite3_stmt *row, int column, struct dg_arena *arena)
{
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return NULL;
    return dg_arena_text(arena, dg_column_text(row, column));
}

int dg_column_record(sqlite3_stmt *row, int column, const struct dg_schema *schema, void *record,
                     struct dg_arena *arena, struct dg_error *error)
{
    if (sqlite3_column_type(row, column) == SQLITE_NULL ||
        dg_record_parse(schema, dg_column_text(row, column), record, arena, error) == 0)
        return 0;
    return dg_error_wrap(error, -EIO, "the master's database holds a damaged %s",
                         sqlite3_column_name(row, column));
}

int dg_read_number(sqlite3_stmt *row, void *number, struct dg_error *error)
{
    (void)error;
    *(uint64_t *)number = dg_column_number(row, 0);
    return 0;
}

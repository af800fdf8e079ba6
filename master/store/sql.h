/* Running statements; for this folder only. */
#ifndef DESKGRID_STORE_SQL_H
#define DESKGRID_STORE_SQL_H

#include <sqlite3.h>

#include "protocol/schema.h"
#include "store/store.h"

struct dg_value {
    int type;        /* SQLITE_INTEGER, _TEXT or _BLOB; a text without bytes is NULL */
    uint64_t number; /* or the size of a blob */
    const void *bytes;
};

#define NUMBER(x) ((struct dg_value){SQLITE_INTEGER, .number = (x)})
#define TEXT(x) ((struct dg_value){SQLITE_TEXT, .bytes = (x)})
#define BLOB(data, size) ((struct dg_value){SQLITE_BLOB, (size), (data)})
#define VALUES(...) ((const struct dg_value[]){__VA_ARGS__})
#define WITH(...) .values = VALUES(__VA_ARGS__), .count = DG_LENGTH(VALUES(__VA_ARGS__))

struct dg_query {
    const char *sql;               /* a literal: its address is the key to its prepared statement */
    const struct dg_value *values; /* one for each parameter */
    int count;
    /* Returns 0 for the next row, 1 to stop, or an error. */
    int (*row)(sqlite3_stmt *row, void *context, struct dg_error *error);
    void *context;
};

/* Returns the number of rows seen. */
int dg_sql_read(struct dg_store *store, struct dg_query query, struct dg_error *error);
/* The same, but they return 0. Without a row, the second returns -ENOENT and writes no error. */
int dg_sql_each(struct dg_store *store, struct dg_query query, struct dg_error *error);
int dg_sql_find(struct dg_store *store, struct dg_query query, struct dg_error *error);

/* Gathers a change, with copies of its values. */
void dg_sql_change(struct dg_store *store, struct dg_query query);
#define CHANGE(store, sql, ...) dg_sql_change(store, (struct dg_query){sql, WITH(__VA_ARGS__)})

/* A record as XML, for a value of the next change. `slot` tells apart the two that it may have. */
const char *dg_sql_xml(struct dg_store *store, int slot, const char *name,
                       const struct dg_schema *schema, const void *record);

/* "" for NULL. */
const char *dg_column_text(sqlite3_stmt *row, int column);
uint64_t dg_column_number(sqlite3_stmt *row, int column);
/* NULL for NULL. */
const char *dg_column_copy(sqlite3_stmt *row, int column, struct dg_arena *arena);
int dg_column_record(sqlite3_stmt *row, int column, const struct dg_schema *schema, void *record,
                     struct dg_arena *arena, struct dg_error *error);

/* The context of a `row` that builds something in an arena. */
struct dg_reading {
    struct dg_arena *arena;
    void *into;
};

/* A `row` that stores its first column in a uint64_t. */
int dg_read_number(sqlite3_stmt *row, void *number, struct dg_error *error);

/* A `row` that fills a struct dg_member from the columns id, role, name, slots and dedicated. */
int dg_read_member(sqlite3_stmt *row, void *context, struct dg_error *error);

/* Step N takes the schema from version N to N + 1. The list ends with NULL. */
extern const char *const dg_migrations[];

#endif

/* Reading a latency table: a square of cells, with or without names round it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "placement/formats/cells.h"
#include "placement/formats/lines.h"
#include "placement/hosts.h"

struct table {
    const struct dg_line *line, *end; /* the lines still to read */
    char separator;
    bool named;
    struct dg_hosts *hosts;
    char *cells[DG_MAX_HOSTS + 2]; /* of the line read last; room for a name and one too many */
    size_t cell_count;
    struct dg_error *error;
};

static void split_cells(struct table *table)
{
    table->cell_count =
        dg_cells_split(table->line->text, table->separator, table->cells, DG_LENGTH(table->cells));
}

static void drop_empty_cells_beyond(struct table *table, size_t count)
{
    while (table->cell_count > count && *table->cells[table->cell_count - 1] == '\0')
        table->cell_count--;
}

static bool is_header(const struct table *table)
{
    double value;

    for (size_t i = 0; i < table->cell_count; i++)
        if (*table->cells[i] && !dg_cell_to_number(table->separator, table->cells[i], &value))
            return true;
    return false;
}

static int read_names(struct table *table)
{
    char **names = table->cells + 1;

    for (size_t host = 0; host < table->hosts->count; host++) {
        names[host] = dg_cell_to_name(names[host]);
        if (*names[host] == '\0')
            return dg_error_set(table->error, -EINVAL, "cell %zu of the header names no host",
                                host + 2);
        for (size_t earlier = 0; earlier < host; earlier++)
            if (strcmp(names[earlier], names[host]) == 0)
                return dg_error_set(table->error, -EINVAL, "the header names host '%s' twice",
                                    dg_word_excerpt(names[host]));
        if (dg_hosts_set_name(table->hosts, host, names[host], table->error) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int read_row(struct table *table, size_t from)
{
    struct dg_hosts *hosts = table->hosts;
    char **cells = table->cells + table->named;

    if (table->named && strcasecmp(dg_cell_to_name(table->cells[0]), hosts->names[from]) != 0)
        return dg_error_set(table->error, -EINVAL,
                            "expected the row of host '%s', as in the header, but found '%s'",
                            dg_word_excerpt(hosts->names[from]), dg_word_excerpt(table->cells[0]));
    drop_empty_cells_beyond(table, hosts->count + table->named);
    if (table->cell_count - table->named != hosts->count)
        return dg_error_set(table->error, -EINVAL, "the row has %zu latencies, but needs %zu",
                            table->cell_count - table->named, hosts->count);

    for (size_t to = 0; to < hosts->count; to++) {
        double latency_us;

        if (*cells[to] == '\0')
            continue;
        if (!dg_cell_to_number(table->separator, cells[to], &latency_us) || latency_us < 0 ||
            isinf(latency_us))
            return dg_error_set(table->error, -EINVAL,
                                "cell %zu, '%s', is no latency: write a number of 0 or more, such "
                                "as 1200 or 0.5, or leave it empty",
                                to + 1 + table->named, dg_word_excerpt(cells[to]));
        dg_hosts_set_latency(hosts, from, to, latency_us);
    }
    return 0;
}

/* The first line gives the size. It is checked before a square of that size is allocated. */
static int read_first_line(struct table *table)
{
    const size_t lines = (size_t)(table->end - table->line);

    table->separator = dg_cells_separator(table->line->text);
    split_cells(table);
    table->named = is_header(table);
    drop_empty_cells_beyond(table, table->named ? 1 : lines);

    const size_t count = table->cell_count - table->named;
    if (count == 0)
        return dg_error_set(table->error, -EINVAL,
                            "expected latencies or host names, separated by commas, but found "
                            "'%s'; start a comment with #",
                            dg_word_excerpt(table->cells[0]));
    if (count <= DG_MAX_HOSTS && count > lines - table->named)
        return dg_error_set(table->error, -EINVAL,
                            "the table is not square: it has %zu columns of latencies and %zu rows",
                            count, lines - table->named);

    const int rc = dg_hosts_create(&table->hosts, count, table->error);
    if (rc < 0)
        return rc;
    return table->named ? read_names(table) : read_row(table, 0);
}

/* On failure, table->line is the line at fault. */
static int read_lines(struct table *table)
{
    int rc = read_first_line(table);
    size_t rows = !table->named;

    while (rc == 0 && table->line + 1 < table->end) {
        const bool complete = rows == table->hosts->count;

        /* Without names, such a line inside the square is a host of which nothing is measured. */
        if (dg_cells_are_empty((++table->line)->text) && (table->named || complete))
            continue;
        if (complete)
            return dg_error_set(table->error, -EINVAL,
                                "the table is not square: it has more rows than its %zu columns",
                                rows);
        split_cells(table);
        rc = read_row(table, rows++);
    }
    if (rc == 0 && rows < table->hosts->count)
        return dg_error_set(table->error, -EINVAL, "the table ends before the row of host '%s'",
                            dg_word_excerpt(table->hosts->names[rows]));
    return rc;
}

static int read_table(struct dg_hosts **out, const struct dg_line_list *text,
                      struct dg_error *error)
{
    if (text->count == 0)
        return dg_error_set(error, -EINVAL, "the table is empty");

    struct table *table = calloc(1, sizeof *table);
    if (!table)
        return dg_error_no_memory(error);
    table->line = text->lines;
    table->end = text->lines + text->count;
    table->error = error;

    const int rc = read_lines(table);
    if (rc < 0) {
        dg_error_wrap(error, rc, "line %zu", table->line->number);
        dg_hosts_free(table->hosts);
    } else {
        *out = table->hosts;
    }
    free(table);
    return rc;
}

int dg_hosts_parse(struct dg_hosts **out, const char *text, size_t size, struct dg_error *error)
{
    struct dg_line_list lines;
    int rc = dg_line_list_split(&lines, text, size, error);

    if (rc == 0)
        rc = read_table(out, &lines, error);
    dg_line_list_free(&lines);
    return rc;
}

static int copy_bandwidths(struct dg_hosts *hosts, const struct dg_hosts *table,
                           struct dg_error *error)
{
    const double bytes_per_megabit = 125000;

    if (table->count != hosts->count)
        return dg_error_set(error, -EINVAL, "it has %zu hosts, but the latency table has %zu",
                            table->count, hosts->count);
    for (size_t host = 0; host < hosts->count; host++)
        if (strcasecmp(table->names[host], hosts->names[host]) != 0)
            return dg_error_set(error, -EINVAL,
                                "it has host '%.40s' where the latency table has '%.40s': list the "
                                "same hosts in the same order",
                                table->names[host], hosts->names[host]);
    for (size_t from = 0; from < hosts->count; from++) {
        const double *row = dg_square_row(&table->latency_us, from);

        for (size_t to = 0; to < hosts->count; to++)
            if (dg_hosts_set_bandwidth(hosts, from, to, row[to] * bytes_per_megabit, error) < 0)
                return -ENOMEM;
    }
    return 0;
}

int dg_hosts_parse_bandwidths(struct dg_hosts *hosts, const char *text, size_t size,
                              struct dg_error *error)
{
    struct dg_hosts *table = NULL;
    int rc = dg_hosts_parse(&table, text, size, error);

    if (table)
        rc = copy_bandwidths(hosts, table, error);
    dg_hosts_free(table);
    return rc;
}

#include "client/tables.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "postoffice/names.h"

enum {
    COLUMN_LIMIT = 13,
    SQUARE_LIMIT = COLUMN_LIMIT - 1, /* more slaves than this are listed pair by pair */
    SLAVES_NAMED = 4,                /* in a line about a job */
};

/* Cells, row after row, each ending with a NUL. */
struct table {
    size_t columns, count;
    size_t widths[COLUMN_LIMIT];
    struct dg_buffer cells;
};

static size_t count_characters(const char *text)
{
    size_t count = 0;

    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

DG_PRINTF(2, 3)
static void cell(struct table *table, const char *format, ...)
{
    size_t *width = &table->widths[table->count++ % table->columns];
    char text[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dg_text_make_printable(text);
    dg_buffer_append(&table->cells, text, strlen(text) + 1);
    *width = DG_MAX(*width, count_characters(text));
}

/* The headings are separated by commas. */
static struct table table_of(const char *headings)
{
    struct table table = {.columns = 1};

    for (const char *at = headings; *at; at++)
        table.columns += *at == ',';
    for (size_t i = 0; i < table.columns; i++, headings += strcspn(headings, ",") + 1)
        cell(&table, "%.*s", (int)strcspn(headings, ","), headings);
    return table;
}

static void write_table(struct dg_buffer *out, struct table *table)
{
    const char *text = table->cells.data;

    out->failed |= table->cells.failed;
    for (size_t i = 0; i < table->count && !out->failed; i++, text += strlen(text) + 1) {
        const size_t column = i % table->columns;

        if (column + 1 == table->columns)
            dg_buffer_printf(out, "%s\n", text);
        else
            dg_buffer_printf(out, "%s%*s", text,
                             (int)(table->widths[column] - count_characters(text) + 2), "");
    }
    dg_buffer_free(&table->cells);
}

static const char *or_dash(const char *text)
{
    return text && *text ? text : "-";
}

void dg_write_slaves(struct dg_buffer *out, const struct dg_reply *reply)
{
    struct table table = table_of("NAME,STATE,SLOTS,USED,ADDRESSES");

    for (size_t i = 0; i < reply->slaves.count; i++) {
        const struct dg_slave_view *slave = &reply->slaves.items[i];

        cell(&table, "%s", slave->name);
        cell(&table, "%s", dg_slave_state_names[slave->state]);
        cell(&table, "%u", slave->slots);
        cell(&table, "%u", slave->used);
        cell(&table, "%s", or_dash(slave->addresses));
    }
    write_table(out, &table);
    if (reply->slaves.count == 0)
        dg_log("no slave has joined yet: 'deskgrid invite slave' gives a token for one");
}

/* Adds the name to a list that ends with NULL, unless it is there. False if the list is full. */
static bool note_name(const char **names, size_t limit, const char *name)
{
    size_t at = 0;

    while (names[at] && strcmp(names[at], name) != 0)
        at++;
    if (at < limit)
        names[at] = name;
    return at < limit;
}

static void latency_cell(struct table *table, const struct dg_latency_views *all, const char *from,
                         const char *to)
{
    for (size_t i = 0; i < all->count; i++) {
        if (strcmp(all->items[i].from, from) == 0 && strcmp(all->items[i].to, to) == 0) {
            cell(table, "%.3f", (double)all->items[i].rtt_us / 1000);
            return;
        }
    }
    cell(table, "%s", strcmp(from, to) == 0 ? "-" : "?");
}

static struct table square_of(const struct dg_latency_views *all, const char *const *names)
{
    struct table table = {.columns = 1};

    while (names[table.columns - 1])
        table.columns++;
    cell(&table, "RTT (ms)");
    for (const char *const *to = names; *to; to++)
        cell(&table, "%s", *to);
    for (const char *const *from = names; *from; from++) {
        cell(&table, "%s", *from);
        for (const char *const *to = names; *to; to++)
            latency_cell(&table, all, *from, *to);
    }
    return table;
}

void dg_write_latencies(struct dg_buffer *out, const struct dg_reply *reply)
{
    const struct dg_latency_views *all = &reply->latencies;
    const char *names[SQUARE_LIMIT + 1] = {0};
    bool is_square = true;

    if (all->count == 0) {
        dg_log("no round trip has been measured yet: that takes two slaves, and a moment");
        return;
    }
    for (size_t i = 0; i < all->count && is_square; i++)
        is_square = note_name(names, SQUARE_LIMIT, all->items[i].from) &&
                    note_name(names, SQUARE_LIMIT, all->items[i].to);

    struct table table = is_square ? square_of(all, names) : table_of("FROM,TO,RTT (ms)");
    for (size_t i = 0; i < all->count && !is_square; i++) {
        cell(&table, "%s", all->items[i].from);
        cell(&table, "%s", all->items[i].to);
        cell(&table, "%.3f", (double)all->items[i].rtt_us / 1000);
    }
    write_table(out, &table);
}

static void slaves_cell(struct table *table, const struct dg_rank_views *ranks)
{
    const char *names[SLAVES_NAMED + 1] = {0};
    struct dg_buffer text = {0};
    bool has_all = true;

    for (size_t i = 0; i < ranks->count && has_all; i++)
        has_all = note_name(names, SLAVES_NAMED, or_dash(ranks->items[i].slave));
    for (const char **name = names; *name; name++)
        dg_buffer_printf(&text, "%s%s", name == names ? "" : ",", *name);
    cell(table, "%s%s", or_dash(text.data), has_all ? "" : ",...");
    dg_buffer_free(&text);
}

void dg_write_jobs(struct dg_buffer *out, const struct dg_reply *reply)
{
    struct table table = table_of("JOB,STATE,USER,NAME,RANKS,SLAVES");

    for (size_t i = 0; i < reply->jobs.count; i++) {
        const struct dg_job_view *job = &reply->jobs.items[i];

        cell(&table, "%" PRIu64, job->id);
        cell(&table, "%s", dg_job_state_names[job->state]);
        cell(&table, "%s", job->user);
        cell(&table, "%s", or_dash(job->name));
        cell(&table, "%u", job->tasks.total);
        slaves_cell(&table, &job->ranks);
    }
    write_table(out, &table);
}

static void write_connections(struct dg_buffer *out, const struct dg_rank_views *ranks)
{
    struct table table =
        table_of("RANK,PEER,ROUTE,RTT (ms),PACKETS,LOST,RESENT,COMPRESSION,BYTES,PACKED");

    for (size_t i = 0; i < ranks->count; i++) {
        for (size_t j = 0; j < ranks->items[i].connections.count; j++) {
            const struct dg_connection_view *connection = &ranks->items[i].connections.items[j];

            cell(&table, "%u", ranks->items[i].rank);
            cell(&table, "%u", connection->peer);
            cell(&table, "%s", dg_route_names[connection->route]);
            cell(&table, "%.3f", (double)connection->rtt_us / 1000);
            cell(&table, "%" PRIu64, connection->sent_packets);
            cell(&table, "%.1f%%",
                 100 * (double)connection->lost_packets /
                     (double)DG_MAX(connection->sent_packets, 1));
            cell(&table, "%" PRIu64, connection->resent_packets);
            cell(&table, "%s", dg_compression_names[connection->compression]);
            cell(&table, "%" PRIu64, connection->plain_bytes);
            cell(&table, "%" PRIu64, connection->packed_bytes);
        }
    }
    if (table.count == table.columns)
        table.count = 0;
    else
        dg_buffer_printf(out, "\n");
    write_table(out, &table);
}

void dg_write_status(struct dg_buffer *out, const struct dg_reply *reply)
{
    const struct dg_job_view *job = reply->jobs.items;
    struct table table = {.columns = 1};

    if (reply->jobs.count == 0)
        return;
    cell(&table, "job %" PRIu64 " (%s) of %s, %u rank%s: %s", job->id, or_dash(job->name),
         job->user, job->tasks.total, dg_plural(job->tasks.total), dg_job_state_names[job->state]);
    if (job->reason)
        cell(&table, "exit status %u: %s", job->exit_status, job->reason);
    write_table(out, &table);
    if (job->ranks.count == 0)
        return;

    dg_buffer_printf(out, "\n");
    table = table_of("RANK,SLAVE,STATE");
    for (size_t i = 0; i < job->ranks.count; i++) {
        cell(&table, "%u", job->ranks.items[i].rank);
        cell(&table, "%s", or_dash(job->ranks.items[i].slave));
        cell(&table, "%s", dg_job_state_names[job->ranks.items[i].state]);
    }
    write_table(out, &table);
    write_connections(out, &job->ranks);
}

#include "commands/latency_csv.h"

#include <stdlib.h>
#include <string.h>

#include <deskgrid/estimate.h>

#include "client/ask.h"
#include "protocol/rules.h"
#include "views/views.h"

static int by_name(const void *one, const void *other)
{
    return strverscmp(((const struct dg_slave_view *)one)->name,
                      ((const struct dg_slave_view *)other)->name);
}

static void drop_lost(struct dg_slave_views *slaves)
{
    size_t count = 0;

    for (size_t i = 0; i < slaves->count; i++)
        if (slaves->items[i].state != DG_SLAVE_LOST)
            slaves->items[count++] = slaves->items[i];
    slaves->count = count;
    if (count > 0)
        qsort(slaves->items, count, sizeof *slaves->items, by_name);
}

/* The count if there is none. */
static size_t find(const struct dg_slave_views *slaves, const char *name)
{
    const struct dg_slave_view *found =
        bsearch(&(struct dg_slave_view){.name = name}, slaves->items, slaves->count, sizeof *found,
                by_name);

    return found ? (size_t)(found - slaves->items) : slaves->count;
}

static int estimate_the_rest(struct dg_hosts *hosts, struct dg_error *error)
{
    struct dg_estimate *estimate;
    const int rc = dg_estimate_create(&estimate, hosts, 0, error);

    if (rc == 0) {
        dg_estimate_fill(estimate, hosts);
        dg_estimate_free(estimate);
    }
    return rc;
}

/* Both kinds of table have one format, so bandwidths take the place of latencies. */
static int fill(struct dg_hosts *hosts, const struct dg_slave_views *slaves,
                const struct dg_latency_views *legs, bool of_bandwidths, struct dg_error *error)
{
    int rc = 0;

    for (size_t i = 0; i < slaves->count && rc == 0; i++)
        rc = dg_hosts_set_name(hosts, i, slaves->items[i].name, error);
    for (size_t i = 0; i < legs->count && slaves->count > 0; i++) {
        const struct dg_latency_view *leg = &legs->items[i];
        const size_t from = find(slaves, leg->from), to = find(slaves, leg->to);
        const double figure = of_bandwidths ? dg_mbit_per_s_of(leg) : (double)leg->rtt_us;

        if (from < slaves->count && to < slaves->count && figure > 0)
            dg_hosts_set_latency(hosts, from, to, figure);
    }
    return rc < 0 || of_bandwidths || slaves->count <= DG_ALL_PAIRS_LIMIT
               ? rc
               : estimate_the_rest(hosts, error);
}

static int write_table(const struct dg_slave_views *slaves, const struct dg_latency_views *legs,
                       bool of_bandwidths, struct dg_buffer *out, struct dg_error *error)
{
    struct dg_hosts *hosts = NULL;
    char *text = NULL;
    int rc;

    if ((rc = dg_hosts_create(&hosts, slaves->count, error)) == 0 &&
        (rc = fill(hosts, slaves, legs, of_bandwidths, error)) == 0 &&
        (rc = dg_hosts_format(hosts, &text, error)) == 0)
        dg_buffer_append(out, text, strlen(text));
    free(text);
    dg_hosts_free(hosts);
    return rc;
}

int dg_write_latency_csv(struct dg_client *client, bool of_bandwidths, struct dg_buffer *out,
                         struct dg_error *error)
{
    struct dg_message slaves, legs;
    int rc = dg_client_ask(client, &(struct dg_message){.type = DG_MSG_SLAVES}, &slaves, error);

    if (rc < 0)
        return rc;
    if ((rc = dg_client_ask(client, &(struct dg_message){.type = DG_MSG_LATENCY}, &legs, error)) ==
        0) {
        drop_lost(&slaves.reply.slaves);
        rc = write_table(&slaves.reply.slaves, &legs.reply.latencies, of_bandwidths, out, error);
        dg_arena_free(&legs.arena);
    }
    dg_arena_free(&slaves.arena);
    return rc;
}

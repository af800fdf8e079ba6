#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "views/views.h"

enum {
    MATRIX_LIMIT = DG_COLUMN_LIMIT - 1, /* ranks; beyond it, traffic is a list */
    LISTED_PEERS = 4,
};

static struct dg_amount time_text(double ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    struct dg_amount amount;
    size_t unit = 0;

    for (; ns >= 999.5 && unit + 1 < DG_LENGTH(units); unit++)
        ns /= 1000;
    snprintf(amount.text, sizeof amount.text, ns < 999.5 ? "%.3g %s" : "%.0f %s", ns, units[unit]);
    return amount;
}

static void append_value(struct dg_buffer *text, const struct dg_tunable_view *tunable)
{
    dg_buffer_printf(text, "%s%s=", text->size > 0 ? " " : "", tunable->name);
    if (tunable->kind == DG_TUNABLE_PARTITION)
        dg_buffer_printf(text, "%" PRIu64, tunable->count);
    else if (tunable->value >= 0 && (size_t)tunable->value < tunable->variants.count)
        dg_buffer_printf(text, "%s", tunable->variants.items[tunable->value]);
    else
        dg_buffer_printf(text, "%d", tunable->value);
}

static void add_text(struct dg_table *table, struct dg_buffer *text)
{
    dg_table_cell(table, "%s", text->data ? text->data : "");
    dg_buffer_free(text);
}

static void add_rank(struct dg_table *table, const struct dg_rank_profile *rank)
{
    struct dg_buffer text = {0};

    dg_table_cell(table, "%u", rank->rank);
    dg_table_cell(table, "%s", rank->slave);
    dg_table_cell(table, "%s", time_text(1000 * (double)rank->compute_us).text);
    dg_table_cell(table, "%s", time_text(1000 * (double)rank->wait_us).text);
    dg_table_cell(table, "%.0f %%",
                  100 * (double)rank->wait_us /
                      (double)DG_MAX(rank->compute_us + rank->wait_us, 1));
    dg_table_cell(table, rank->iterations > 0 ? "%" PRIu64 : "-", rank->iterations);
    dg_table_cell(table, "%s",
                  rank->item_ps > 0 ? time_text((double)rank->item_ps / 1000).text : "");
    for (size_t i = 0; i < rank->tunables.count; i++)
        append_value(&text, &rank->tunables.items[i]);
    add_text(table, &text);
    for (size_t i = 0; i < rank->metrics.count; i++)
        dg_buffer_printf(&text, "%s%s=%s", i > 0 ? " " : "", rank->metrics.items[i].name,
                         rank->metrics.items[i].value);
    add_text(table, &text);
}

static void write_ranks(struct dg_buffer *out, const struct dg_profile *profile)
{
    struct dg_table table =
        dg_table_of("RANK,SLAVE,>COMPUTE,>WAIT,>WAITING,?>ITERATIONS,?>PER ITEM,?VALUES,?METRICS");

    for (size_t i = 0; i < profile->ranks.count; i++)
        add_rank(&table, &profile->ranks.items[i]);
    dg_table_write(&table, out);
    for (size_t i = 0; profile->slowest_slave && i < profile->hosts.count; i++) {
        const struct dg_host_view *host = &profile->hosts.items[i];

        if (!host->slave || strcmp(host->slave, profile->slowest_slave) != 0)
            continue;
        if (host->memory == 0) /* the job was too short for a measurement */
            dg_write_line(out, "The slowest host is %s.", host->slave);
        else
            dg_write_line(out,
                          "The slowest host is %s. Lately other work had %u %% of its processors, "
                          "and %u %% of its memory was in use.",
                          host->slave, host->load, host->memory);
    }
}

static uint64_t bytes_to(const struct dg_rank_profile *rank, unsigned peer)
{
    for (size_t i = 0; i < rank->flows.count; i++)
        if (rank->flows.items[i].peer == peer)
            return rank->flows.items[i].bytes;
    return UINT64_MAX;
}

static void write_matrix(struct dg_buffer *out, const struct dg_rank_profiles *ranks)
{
    char headings[16 * DG_COLUMN_LIMIT] = "TRAFFIC";

    for (size_t to = 0; to < ranks->count; to++)
        snprintf(headings + strlen(headings), 16, ",>TO %u", ranks->items[to].rank);

    struct dg_table table = dg_table_of(headings);
    for (size_t from = 0; from < ranks->count; from++) {
        dg_table_cell(&table, "from %u", ranks->items[from].rank);
        for (size_t to = 0; to < ranks->count; to++) {
            const uint64_t bytes = bytes_to(&ranks->items[from], ranks->items[to].rank);

            dg_table_cell(&table, "%s", bytes == UINT64_MAX ? "" : dg_size_text(bytes).text);
        }
    }
    dg_table_write(&table, out);
}

static void write_flows(struct dg_buffer *out, const struct dg_rank_profiles *ranks)
{
    struct dg_table table = dg_table_of("TRAFFIC,TO THE BUSIEST PEERS");

    for (const struct dg_rank_profile *rank = ranks->items; rank < ranks->items + ranks->count;
         rank++) {
        struct dg_buffer text = {0};

        for (size_t i = 0; i < DG_MIN(rank->flows.count, LISTED_PEERS); i++)
            dg_buffer_printf(&text, "%s%u: %s", i > 0 ? ", " : "", rank->flows.items[i].peer,
                             dg_size_text(rank->flows.items[i].bytes).text);
        dg_table_cell(&table, "from %u", rank->rank);
        add_text(&table, &text);
    }
    dg_table_write(&table, out);
}

static void write_traffic(struct dg_buffer *out, const struct dg_rank_profiles *ranks)
{
    size_t flows = 0;

    for (size_t i = 0; i < ranks->count; i++)
        flows += ranks->items[i].flows.count;
    if (flows == 0)
        return;
    dg_buffer_printf(out, "\n");
    (ranks->count <= MATRIX_LIMIT ? write_matrix : write_flows)(out, ranks);
}

static const char *control_of(const struct dg_tunable_view *tunable)
{
    if (tunable->pinned)
        return "pinned";
    return tunable->automatic ? "auto" : "program";
}

static void write_tunables(struct dg_buffer *out, const struct dg_tunable_views *tunables)
{
    struct dg_table table = dg_table_of("TUNABLE,LEVEL,CONTROL,TAKES");

    for (const struct dg_tunable_view *tunable = tunables->items;
         tunable < tunables->items + tunables->count; tunable++) {
        struct dg_buffer text = {0};

        dg_table_cell(&table, "%s", tunable->name);
        dg_table_cell(&table, "%s", dg_tier_names[tunable->level]);
        dg_table_word(&table, tunable->pinned ? DG_YELLOW : DG_PLAIN, control_of(tunable));
        for (size_t i = 0; i < tunable->variants.count; i++)
            dg_buffer_printf(&text, "%s%s", i > 0 ? ", " : "", tunable->variants.items[i]);
        if (tunable->kind == DG_TUNABLE_NUMBER)
            dg_buffer_printf(&text, "%d to %d", tunable->low, tunable->high);
        if (tunable->kind == DG_TUNABLE_PARTITION)
            dg_buffer_printf(&text, "even, paper, or %u count%s that add up to %" PRIu64,
                             tunable->ranks, dg_plural(tunable->ranks), tunable->items);
        add_text(&table, &text);
    }
    dg_buffer_printf(out, "\n");
    dg_table_write(&table, out);
}

static void write_decision(struct dg_buffer *out, const struct dg_decision *decision)
{
    const double before_ns = (double)decision->before_ns, after_ns = (double)decision->after_ns;

    dg_write_line(out, "Iteration %" PRIu64 " (%s), %s at rank %u: %s %s -> %s",
                  decision->iteration, dg_duration_text(decision->at_ms).text,
                  dg_tier_names[decision->level], decision->rank, decision->name, decision->from,
                  decision->to);
    dg_write_line(out, "  reason: %s", decision->reason);
    if (before_ns == 0 || after_ns == 0)
        dg_write_line(out, "  effect: not measured");
    else
        dg_write_line(out, "  effect: %s went from %s to %s (%+.0f %%)",
                      decision->level == DG_TIER_JOB ? "an iteration" : "computing one iteration",
                      time_text(before_ns).text, time_text(after_ns).text,
                      100 * (after_ns / before_ns - 1));
}

void dg_write_profile(struct dg_buffer *out, const struct dg_profile *profile)
{
    if (profile->ranks.count == 0) {
        dg_write_line(out,
                      "Job %" PRIu64
                      " has no profile. Ranks report every 2 s from MPI_Init on, and "
                      "in MPI_Finalize.",
                      profile->job);
        return;
    }
    write_ranks(out, profile);
    write_traffic(out, &profile->ranks);
    if (profile->ranks.items[0].tunables.count > 0) {
        write_tunables(out, &profile->ranks.items[0].tunables);
        dg_buffer_printf(out, "\n%s", profile->decisions.count > 0 ? "" : "No decision so far.\n");
    }
    for (size_t i = 0; i < profile->decisions.count; i++)
        write_decision(out, &profile->decisions.items[i]);
}

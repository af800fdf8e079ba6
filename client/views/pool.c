#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/units.h"
#include "views/views.h"

#define MS_PER_HOUR 3.6e6

enum {
    SQUARE_LIMIT = DG_COLUMN_LIMIT - 1, /* more slaves than this are listed pair by pair */
};

static void size_cell(struct dg_table *table, uint64_t bytes)
{
    dg_table_cell(table, "%s", bytes ? dg_size_text(bytes).text : "");
}

static void labels_cell(struct dg_table *table, const struct dg_texts *labels)
{
    struct dg_buffer text = {0};

    for (size_t i = 0; i < labels->count; i++)
        dg_buffer_printf(&text, "%s%s", i > 0 ? "," : "", labels->items[i]);
    dg_table_word(table, DG_PLAIN, text.data);
    dg_buffer_free(&text);
}

void dg_table_slave_note(struct dg_table *table, const struct dg_slave_view *slave)
{
    const char *sign = slave->owner_sign ? slave->owner_sign : "";

    if (slave->benched_s == 0)
        dg_table_cell(table, "%s", sign);
    else
        dg_table_cell(table, "%s%sbenched for %s: tasks that fail there succeed elsewhere", sign,
                      *sign ? "; " : "", dg_duration_text(slave->benched_s * UINT64_C(1000)).text);
}

enum dg_colour dg_slave_colour(enum dg_slave_state state)
{
    static const enum dg_colour colours[] = {[DG_SLAVE_IDLE] = DG_GREEN,
                                             [DG_SLAVE_BUSY] = DG_CYAN,
                                             [DG_SLAVE_OWNED] = DG_YELLOW,
                                             [DG_SLAVE_LOST] = DG_RED};

    return colours[state];
}

void dg_write_slaves(struct dg_buffer *out, const struct dg_reply *reply)
{
    struct dg_table table = dg_table_of("NAME,STATE,>SLOTS,>USED,?>SPEED,?>LOAD,?>MEMORY,?>DISK,?"
                                        "PLATFORM,?SANDBOX,?LABELS,ADDRESSES,?NOTE");

    for (size_t i = 0; i < reply->slaves.count; i++) {
        const struct dg_slave_view *slave = &reply->slaves.items[i];

        dg_table_cell(&table, "%s", slave->name);
        dg_table_word(&table, dg_slave_colour(slave->state), dg_slave_state_names[slave->state]);
        dg_table_cell(&table, "%u", slave->slots);
        dg_table_cell(&table, "%u", slave->used);
        if (slave->speed > 0) {
            dg_table_cell(&table, "%u", slave->speed);
            dg_table_cell(&table, "%u%%", slave->load);
        } else {
            dg_table_word(&table, DG_PLAIN, NULL);
            dg_table_word(&table, DG_PLAIN, NULL);
        }
        size_cell(&table, slave->memory);
        size_cell(&table, slave->disk);
        if (slave->os && slave->arch)
            dg_table_cell(&table, "%s/%s", slave->os, slave->arch);
        else
            dg_table_word(&table, DG_PLAIN, NULL);
        dg_table_word(&table, DG_PLAIN, slave->sandbox);
        labels_cell(&table, &slave->labels);
        dg_table_word(&table, DG_PLAIN, slave->addresses);
        dg_table_slave_note(&table, slave);
    }
    dg_table_write(&table, out);
    if (reply->slaves.count == 0)
        dg_log("no slave has joined yet: 'deskgrid invite slave' gives a token for one");
}

bool dg_add_unique_name(const char **names, size_t limit, const char *name)
{
    size_t at = 0;

    while (names[at] && strcmp(names[at], name) != 0)
        at++;
    if (at < limit)
        names[at] = name;
    return at < limit;
}

/* One of the two things that are measured between slaves. */
struct figure {
    const char *heading, *columns, *lack;
    int decimals;
    double (*of)(const struct dg_latency_view *leg); /* 0 if it is not measured */
};

static void figure_cell(struct dg_table *table, const struct figure *figure,
                        const struct dg_latency_views *all, const char *from, const char *to)
{
    for (const struct dg_latency_view *leg = all->items; leg < all->items + all->count; leg++) {
        if (strcmp(leg->from, from) == 0 && strcmp(leg->to, to) == 0 && figure->of(leg) > 0) {
            dg_table_cell(table, "%.*f", figure->decimals, figure->of(leg));
            return;
        }
    }
    dg_table_cell(table, "%s", strcmp(from, to) == 0 ? "-" : "?");
}

static struct dg_table square_of(const struct figure *figure, const struct dg_latency_views *all,
                                 const char *const *names)
{
    struct dg_table table = {.column_count = 1};

    while (names[table.column_count - 1])
        table.columns[table.column_count++].is_number = true;
    dg_table_word(&table, DG_BOLD, figure->heading);
    for (const char *const *to = names; *to; to++)
        dg_table_word(&table, DG_BOLD, *to);
    for (const char *const *from = names; *from; from++) {
        dg_table_cell(&table, "%s", *from);
        for (const char *const *to = names; *to; to++)
            figure_cell(&table, figure, all, *from, *to);
    }
    return table;
}

static void write_figures(struct dg_buffer *out, const struct figure *figure,
                          const struct dg_latency_views *all)
{
    const char *names[SQUARE_LIMIT + 1] = {0};
    bool is_square = true;
    size_t measured = 0;

    for (size_t i = 0; i < all->count; i++) {
        measured += figure->of(&all->items[i]) > 0;
        is_square = is_square && dg_add_unique_name(names, SQUARE_LIMIT, all->items[i].from) &&
                    dg_add_unique_name(names, SQUARE_LIMIT, all->items[i].to);
    }
    if (measured == 0) {
        dg_log("%s", figure->lack);
        return;
    }

    struct dg_table table =
        is_square ? square_of(figure, all, names) : dg_table_of(figure->columns);
    for (size_t i = 0; i < all->count && !is_square; i++) {
        if (figure->of(&all->items[i]) == 0)
            continue;
        dg_table_cell(&table, "%s", all->items[i].from);
        dg_table_cell(&table, "%s", all->items[i].to);
        dg_table_cell(&table, "%.*f", figure->decimals, figure->of(&all->items[i]));
    }
    dg_table_write(&table, out);
}

static double rtt_ms_of(const struct dg_latency_view *leg)
{
    return (double)leg->rtt_us / 1000;
}

double dg_mbit_per_s_of(const struct dg_latency_view *leg)
{
    return (double)leg->kb_per_s / 125;
}

void dg_write_latencies(struct dg_buffer *out, const struct dg_reply *reply)
{
    static const struct figure figure = {
        "RTT (ms)", "FROM,TO,>RTT (ms)",
        "no round trip has been measured yet: that takes two slaves, and a moment", 3, rtt_ms_of};

    write_figures(out, &figure, &reply->latencies);
}

void dg_write_bandwidths(struct dg_buffer *out, const struct dg_reply *reply)
{
    static const struct figure figure = {
        "Mbit/s", "FROM,TO,>Mbit/s",
        "no bandwidth has been measured yet: that takes two idle slaves, and a few seconds", 1,
        dg_mbit_per_s_of};

    write_figures(out, &figure, &reply->latencies);
}

static void add_usage(struct dg_table *table, const struct dg_usage_view *usage)
{
    dg_table_cell(table, "%s", usage->user);
    dg_table_cell(table, "%s", usage->slave);
    dg_table_cell(table, "%" PRIu64, usage->tasks);
    dg_table_cell(table, "%.3f", (double)usage->cpu_ms / MS_PER_HOUR);
    dg_table_cell(table, "%.3f", (double)usage->slot_ms / MS_PER_HOUR);
}

static int by_user_and_slave(const void *one, const void *other)
{
    const struct dg_usage_view *a = one;
    const struct dg_usage_view *b = other;
    const int order = strcmp(a->user, b->user);

    return order ? order : strcmp(a->slave, b->slave);
}

void dg_write_usage(struct dg_buffer *out, const struct dg_reply *reply)
{
    const struct dg_usage_views *all = &reply->usage;
    struct dg_table table = dg_table_of("USER,SLAVE,>TASKS,>CPU HOURS,>SLOT HOURS");

    if (all->count > 0)
        qsort(all->items, all->count, sizeof *all->items, by_user_and_slave);
    for (size_t first = 0, i = 0; first < all->count; first = i) {
        struct dg_usage_view sum = {.user = all->items[first].user, .slave = "(all)"};

        for (; i < all->count && strcmp(all->items[i].user, sum.user) == 0; i++) {
            add_usage(&table, &all->items[i]);
            sum.tasks += all->items[i].tasks;
            sum.cpu_ms += all->items[i].cpu_ms;
            sum.slot_ms += all->items[i].slot_ms;
        }
        if (i > first + 1)
            add_usage(&table, &sum);
    }
    dg_table_write(&table, out);
}

void dg_write_members(struct dg_buffer *out, const struct dg_reply *reply)
{
    struct dg_table table = dg_table_of("ROLE,NAME,KEY");

    for (size_t i = 0; i < reply->members.count; i++) {
        dg_table_cell(&table, "%s", dg_role_names[reply->members.items[i].role]);
        dg_table_cell(&table, "%s", reply->members.items[i].name);
        dg_table_cell(&table, "%s", reply->members.items[i].key);
    }
    dg_table_write(&table, out);
}

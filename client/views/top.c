#include "views/top.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "views/views.h"

enum {
    SUMMARY_ROWS = 4,
    HEADING_ROWS = 2, /* of a section, with the blank line before it */
    ENDED_SHOWN = 5,
    BAR_WIDTH = 10,
    NARROW = 72, /* columns, below which jobs get neither bar nor user */
    WIDE = 110,
    TILE_NAME_WIDTH = 14,
    TILE_EXTRA = 10, /* " 128/128" and a gap */
};

struct bar {
    char text[BAR_WIDTH + 3];
};

/* It is empty only for nothing, and full only for all. */
static struct bar bar_of(uint64_t part, uint64_t whole)
{
    const uint64_t scaled = DG_MIN(part, whole) * BAR_WIDTH / DG_MAX(whole, 1);
    struct bar bar = {"[..........]"};

    memset(bar.text + 1, '#', DG_MAX(scaled, part > 0));
    return bar;
}

static void write_slave_counts(struct dg_buffer *out, const struct dg_slave_views *slaves)
{
    size_t counts[DG_SLAVE_LOST + 1] = {0};
    uint64_t used = 0;
    uint64_t slots = 0;

    for (size_t i = 0; i < slaves->count; i++) {
        const struct dg_slave_view *slave = &slaves->items[i];

        counts[slave->state]++;
        used += slave->state <= DG_SLAVE_BUSY ? slave->used : 0;
        slots += slave->state <= DG_SLAVE_BUSY ? slave->slots : 0;
    }
    dg_buffer_printf(out, "Slaves: %zu", slaves->count);
    for (enum dg_slave_state state = DG_SLAVE_IDLE; state <= DG_SLAVE_LOST; state++) {
        dg_buffer_printf(out, "%s%zu ", state == DG_SLAVE_IDLE ? " (" : ", ", counts[state]);
        dg_write_coloured(out, dg_slave_colour(state), dg_slave_state_names[state]);
    }
    dg_buffer_printf(out, ")\nSlots:  %s %" PRIu64 " of %" PRIu64 " in use\n",
                     bar_of(used, slots).text, used, slots);
}

static size_t count_jobs(const struct dg_top_scene *scene, enum dg_job_state state)
{
    size_t count = 0;

    for (size_t i = 0; i < scene->jobs.count; i++)
        count += scene->jobs.items[i].state == state;
    return count;
}

static void write_job_counts(struct dg_buffer *out, const struct dg_top_scene *scene)
{
    uint64_t queued = 0;
    double rate = 0;

    for (size_t i = 0; i < scene->jobs.count; i++) {
        queued += scene->jobs.items[i].tasks.queued;
        rate += dg_rates_get(scene->rates, &scene->jobs.items[i], scene->now_s);
    }
    dg_buffer_printf(out, "Jobs:   %zu running, %zu queued; %" PRIu64 " task%s waiting",
                     count_jobs(scene, DG_JOB_RUNNING), count_jobs(scene, DG_JOB_QUEUED), queued,
                     dg_plural(queued));
    if (rate > 0)
        dg_buffer_printf(out, ", %s ending", dg_rate_text(rate).text);
    dg_buffer_printf(out, "\n");
}

static void add_job(struct dg_table *table, const struct dg_top_scene *scene,
                    const struct dg_job_view *job, size_t columns)
{
    const double rate = dg_rates_get(scene->rates, job, scene->now_s);
    const unsigned ended = dg_ended_tasks(job);
    const uint64_t left_s = rate > 0 ? (uint64_t)((job->tasks.total - ended) / rate) + 1 : 0;

    dg_table_cell(table, "%" PRIu64, job->id);
    dg_table_state(table, job, job->state);
    dg_table_clipped(table, columns < WIDE ? "" : job->user, 16);
    dg_table_clipped(table, job->name, columns < WIDE ? 14 : 14 + DG_MIN(columns - WIDE, 50));
    dg_table_word(table, DG_PLAIN, columns < NARROW ? "" : bar_of(ended, job->tasks.total).text);
    dg_table_cell(table, "%u/%u", job->tasks.done, job->tasks.total);
    dg_table_count(table, job->tasks.running);
    dg_table_count(table, job->tasks.failed);
    dg_table_word(table, DG_PLAIN, rate > 0 ? dg_rate_text(rate).text : "");
    dg_table_word(table, DG_PLAIN, left_s > 0 ? dg_duration_text(left_s * 1000).text : "");
    dg_table_word(table, DG_PLAIN, columns < WIDE ? "" : dg_run_time_text(job, scene->now_s).text);
}

/* The running jobs, the queued, and then the last that have ended, in so many rows. */
static void write_jobs(struct dg_buffer *out, const struct dg_top_scene *scene, size_t rows,
                       size_t columns)
{
    struct dg_table table =
        dg_table_of(">JOB,STATE,?USER,NAME,?PROGRESS,>DONE,?>RUN,?>FAILED,?>RATE,?>LEFT,?>TIME");
    const struct dg_job_view *jobs = scene->jobs.items;
    const size_t live = count_jobs(scene, DG_JOB_RUNNING) + count_jobs(scene, DG_JOB_QUEUED);
    const size_t room = rows - (live > rows && rows > 1);
    size_t shown = 0;

    for (int state = DG_JOB_RUNNING; state >= DG_JOB_QUEUED; state--)
        for (size_t i = 0; i < scene->jobs.count; i++)
            if ((int)jobs[i].state == state && shown++ < room)
                add_job(&table, scene, &jobs[i], columns);
    for (size_t i = scene->jobs.count; i-- > 0;)
        if (jobs[i].state >= DG_JOB_DONE && shown++ < room)
            add_job(&table, scene, &jobs[i], columns);
    dg_buffer_printf(out, "\n");
    dg_table_write(&table, out);
    if (room < rows)
        dg_buffer_printf(out, "and %zu more\n", live - room);
}

static void write_slave_table(struct dg_buffer *out, const struct dg_slave_views *slaves,
                              size_t columns)
{
    struct dg_table table = dg_table_of("SLAVE,STATE,?USE,>SLOTS,>LOAD,?NOTE");

    for (size_t i = 0; i < slaves->count; i++) {
        const struct dg_slave_view *slave = &slaves->items[i];

        dg_table_clipped(&table, slave->name, DG_MAX(columns / 3, TILE_NAME_WIDTH));
        dg_table_word(&table, dg_slave_colour(slave->state), dg_slave_state_names[slave->state]);
        dg_table_word(&table, DG_PLAIN,
                      columns < NARROW ? "" : bar_of(slave->used, slave->slots).text);
        dg_table_cell(&table, "%u/%u", slave->used, slave->slots);
        dg_table_cell(&table, "%u%%", slave->load);
        dg_table_slave_note(&table, slave);
    }
    dg_table_write(&table, out);
}

/* Several slaves in a row, each as its name and its slots or, if it takes no work, its state. */
static void write_slave_tiles(struct dg_buffer *out, const struct dg_slave_views *slaves,
                              size_t across)
{
    struct dg_table table = {.column_count = 2 * across};

    for (size_t i = 0; i < slaves->count; i++) {
        const struct dg_slave_view *slave = &slaves->items[i];
        struct dg_amount use;

        snprintf(use.text, sizeof use.text, "%u/%u", slave->used, slave->slots);
        dg_table_clipped(&table, slave->name, TILE_NAME_WIDTH);
        dg_table_word(&table, dg_slave_colour(slave->state),
                      slave->state > DG_SLAVE_BUSY ? dg_slave_state_names[slave->state] : use.text);
    }
    dg_table_write(&table, out);
}

/* One character for each slave. */
static void write_slave_map(struct dg_buffer *out, const struct dg_slave_views *slaves, size_t rows,
                            size_t columns)
{
    static const char *const signs[] = {[DG_SLAVE_IDLE] = ".",
                                        [DG_SLAVE_BUSY] = "#",
                                        [DG_SLAVE_OWNED] = "o",
                                        [DG_SLAVE_LOST] = "X"};
    const size_t shown = DG_MIN(slaves->count, rows * columns);

    if (shown < slaves->count)
        dg_buffer_printf(out, "The first %zu: ", shown);
    dg_buffer_printf(out, ". idle  + busy  # full  o owned  X lost\n");
    for (size_t i = 0; i < shown; i++) {
        const struct dg_slave_view *slave = &slaves->items[i];
        const bool has_room = slave->state == DG_SLAVE_BUSY && slave->used < slave->slots;

        dg_write_coloured(out, dg_slave_colour(slave->state), has_room ? "+" : signs[slave->state]);
        if ((i + 1) % columns == 0 || i + 1 == shown)
            dg_buffer_printf(out, "\n");
    }
}

static size_t count_tiles_across(const struct dg_slave_views *slaves, size_t columns)
{
    size_t longest = 0;

    for (size_t i = 0; i < slaves->count; i++)
        longest = DG_MAX(longest, strnlen(slaves->items[i].name, TILE_NAME_WIDTH));
    return DG_MIN(columns / (longest + TILE_EXTRA), DG_COLUMN_LIMIT / 2);
}

/* In the most telling form that fits in so many rows below a heading. */
static void write_slaves(struct dg_buffer *out, const struct dg_slave_views *slaves, size_t rows,
                         size_t columns)
{
    const size_t across = count_tiles_across(slaves, columns);

    dg_buffer_printf(out, "\n");
    if (slaves->count <= rows)
        write_slave_table(out, slaves, columns);
    else if (slaves->count <= across * (rows + 1))
        write_slave_tiles(out, slaves, across);
    else
        write_slave_map(out, slaves, rows, columns);
}

static size_t minus(size_t from, size_t amount)
{
    return from - DG_MIN(from, amount);
}

void dg_write_top(struct dg_buffer *out, const struct dg_top_scene *scene,
                  struct dg_screen_size size)
{
    const size_t live = count_jobs(scene, DG_JOB_RUNNING) + count_jobs(scene, DG_JOB_QUEUED);
    const size_t wanted = DG_MIN(scene->jobs.count, live + ENDED_SHOWN);
    const size_t room = minus(size.rows, SUMMARY_ROWS + (wanted > 0 ? 2 : 1) * HEADING_ROWS);
    /* Live jobs may have half of the rows, and any job those that the slaves do not need. */
    const size_t fair = DG_MAX(DG_MIN(live, (room + 1) / 2), minus(room, scene->slaves.count));
    const size_t job_rows = DG_MIN(wanted, DG_MAX(fair, 1));

    dg_write_line(out, "%s", scene->title);
    write_slave_counts(out, &scene->slaves);
    write_job_counts(out, scene);
    if (job_rows > 0)
        write_jobs(out, scene, job_rows, size.columns);
    if (scene->slaves.count > 0 && room > job_rows)
        write_slaves(out, &scene->slaves, room - job_rows, size.columns);
}

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/text.h"
#include "base/units.h"
#include "postoffice/names.h"
#include "views/views.h"

enum {
    SLAVES_NAMED = 4, /* in a line about a job */
};

static enum dg_colour colour_of(enum dg_job_state state)
{
    static const enum dg_colour colours[] = {[DG_JOB_QUEUED] = DG_PLAIN,
                                             [DG_JOB_RUNNING] = DG_CYAN,
                                             [DG_JOB_DONE] = DG_GREEN,
                                             [DG_JOB_FAILED] = DG_RED,
                                             [DG_JOB_CANCELLED] = DG_YELLOW};

    return colours[state];
}

/* For people, `running` is told apart further. */
static const char *state_name(const struct dg_job_view *job, enum dg_job_state state)
{
    if (state != DG_JOB_RUNNING || !job || !(job->cancelling || job->frozen))
        return dg_job_state_names[state];
    return job->cancelling ? "cancelling" : "frozen";
}

void dg_table_state(struct dg_table *table, const struct dg_job_view *job, enum dg_job_state state)
{
    const char *name = state_name(job, state);

    dg_table_word(table, name == dg_job_state_names[state] ? colour_of(state) : DG_YELLOW, name);
}

/* "" for a time that has not come. */
static struct dg_amount date_text(uint64_t seconds)
{
    const time_t moment = (time_t)seconds;
    struct dg_amount date = {""};
    struct tm local;

    if (seconds > 0 && localtime_r(&moment, &local))
        strftime(date.text, sizeof date.text, "%Y-%m-%d %H:%M", &local);
    return date;
}

struct dg_amount dg_run_time_text(const struct dg_job_view *job, uint64_t now_s)
{
    const uint64_t end = job->ended_at ? job->ended_at : now_s;

    if (job->started_at == 0)
        return (struct dg_amount){""};
    return dg_duration_text((end - DG_MIN(job->started_at, end)) * 1000);
}

static void slaves_cell(struct dg_table *table, const struct dg_rank_views *ranks)
{
    const char *names[SLAVES_NAMED + 1] = {0};
    struct dg_buffer text = {0};
    bool has_all = true;

    for (size_t i = 0; i < ranks->count && has_all; i++)
        has_all = !ranks->items[i].slave ||
                  dg_add_unique_name(names, SLAVES_NAMED, ranks->items[i].slave);
    for (const char **name = names; *name; name++)
        dg_buffer_printf(&text, "%s%s", name == names ? "" : ",", *name);
    dg_table_cell(table, "%s%s", text.data ? text.data : "", has_all ? "" : ",...");
    dg_buffer_free(&text);
}

void dg_write_jobs(struct dg_buffer *out, const struct dg_reply *reply)
{
    struct dg_table table = dg_table_of(
        ">JOB,STATE,USER,NAME,>DONE,?>RUNNING,?>FAILED,?>PRIORITY,?SUBMITTED,?>TIME,?SLAVES");

    for (size_t i = 0; i < reply->jobs.count; i++) {
        const struct dg_job_view *job = &reply->jobs.items[i];

        dg_table_cell(&table, "%" PRIu64, job->id);
        dg_table_state(&table, job, job->state);
        dg_table_cell(&table, "%s", job->user);
        dg_table_cell(&table, "%s", job->name);
        dg_table_cell(&table, "%u/%u", job->tasks.done, job->tasks.total);
        dg_table_count(&table, job->tasks.running);
        dg_table_count(&table, job->tasks.failed);
        dg_table_count(&table, job->priority);
        dg_table_cell(&table, "%s", date_text(job->submitted_at).text);
        dg_table_cell(&table, "%s", dg_run_time_text(job, (uint64_t)time(NULL)).text);
        slaves_cell(&table, &job->ranks);
    }
    dg_table_write(&table, out);
}

static void write_connections(struct dg_buffer *out, const struct dg_rank_views *ranks)
{
    struct dg_table table =
        dg_table_of(">RANK,>PEER,ROUTE,>RTT (ms),>PACKETS,>LOST,>RESENT,COMPRESSION,>SENT,>PACKED");

    for (size_t i = 0; i < ranks->count; i++) {
        for (size_t j = 0; j < ranks->items[i].connections.count; j++) {
            const struct dg_connection_view *connection = &ranks->items[i].connections.items[j];

            dg_table_cell(&table, "%u", ranks->items[i].rank);
            dg_table_cell(&table, "%u", connection->peer);
            dg_table_cell(&table, "%s", dg_route_names[connection->route]);
            dg_table_cell(&table, "%.3f", (double)connection->rtt_us / 1000);
            dg_table_cell(&table, "%" PRIu64, connection->sent_packets);
            dg_table_cell(&table, "%.1f%%",
                          100 * (double)connection->lost_packets /
                              (double)DG_MAX(connection->sent_packets, 1));
            dg_table_cell(&table, "%" PRIu64, connection->resent_packets);
            dg_table_cell(&table, "%s", dg_compression_names[connection->compression]);
            dg_table_cell(&table, "%s", dg_size_text(connection->plain_bytes).text);
            dg_table_cell(&table, "%s", dg_size_text(connection->packed_bytes).text);
        }
    }
    if (table.cell_count == table.column_count)
        table.cell_count = 0;
    else
        dg_buffer_printf(out, "\n");
    dg_table_write(&table, out);
}

static void write_ranks(struct dg_buffer *out, const struct dg_job_view *job)
{
    const struct dg_rank_views *ranks = &job->ranks;
    struct dg_table table = dg_table_of(">RANK,SLAVE,STATE");

    for (size_t i = 0; i < ranks->count; i++) {
        dg_table_cell(&table, "%u", ranks->items[i].rank);
        dg_table_word(&table, DG_PLAIN, ranks->items[i].slave);
        dg_table_state(&table, job, ranks->items[i].state);
    }
    dg_buffer_printf(out, "\n");
    dg_table_write(&table, out);
}

static void write_failures(struct dg_buffer *out, const struct dg_failure_views *failures)
{
    struct dg_table table = dg_table_of(">FAILED,>FIRST TASK,CAUSE");

    for (size_t i = 0; i < failures->count; i++) {
        dg_table_cell(&table, "%u", failures->items[i].count);
        dg_table_cell(&table, "%u", failures->items[i].first_task);
        dg_table_cell(&table, "%s", failures->items[i].cause);
    }
    dg_buffer_printf(out, "\n");
    dg_table_write(&table, out);
}

static void write_counts(struct dg_buffer *out, const struct dg_job_view *job)
{
    const struct dg_task_counts *tasks = &job->tasks;
    const unsigned counts[] = {[DG_JOB_QUEUED] = tasks->queued,
                               [DG_JOB_RUNNING] = tasks->running,
                               [DG_JOB_DONE] = tasks->done,
                               [DG_JOB_FAILED] = tasks->failed,
                               [DG_JOB_CANCELLED] = tasks->cancelled};
    const char *separator = ": ";

    dg_buffer_printf(out, "%u %s%s", tasks->total, job->ranks.count > 0 ? "rank" : "task",
                     dg_plural(tasks->total));
    for (size_t state = 0; state < DG_LENGTH(counts); state++) {
        if (counts[state] > 0) {
            dg_buffer_printf(out, "%s%u %s", separator, counts[state],
                             state_name(job, (enum dg_job_state)state));
            separator = ", ";
        }
    }
    if (job->attempt > 1)
        dg_buffer_printf(out, "; attempt %u", job->attempt);
    dg_buffer_printf(out, "\n");
}

static void write_times(struct dg_buffer *out, const struct dg_job_view *job)
{
    if (job->submitted_at == 0)
        return;
    dg_buffer_printf(out, "submitted %s", date_text(job->submitted_at).text);
    if (job->priority != 0)
        dg_buffer_printf(out, " with priority %d", job->priority);
    if (job->started_at > 0)
        dg_buffer_printf(out, "; %s for %s, with %s of CPU time", job->ended_at ? "ran" : "has run",
                         dg_run_time_text(job, (uint64_t)time(NULL)).text,
                         dg_duration_text(job->cpu_ms).text);
    dg_buffer_printf(out, "\n");
}

void dg_write_status(struct dg_buffer *out, const struct dg_reply *reply)
{
    const struct dg_job_view *job = reply->jobs.items;

    if (reply->jobs.count == 0)
        return;
    dg_write_line(out, "job %" PRIu64 " (%s) of %s: %s", job->id, job->name, job->user,
                  state_name(job, job->state));
    write_counts(out, job);
    write_times(out, job);
    if (job->waiting)
        dg_write_line(out, "waiting: %s", job->waiting);
    if (job->reason)
        dg_write_line(out, "exit status %u: %s", job->exit_status, job->reason);
    if (job->failures.count > 0)
        write_failures(out, &job->failures);
    if (job->ranks.count > 0) {
        write_ranks(out, job);
        write_connections(out, &job->ranks);
    }
}

void dg_write_reasons(struct dg_buffer *out, const struct dg_reply *reply)
{
    for (size_t i = 0; i < reply->reasons.count; i++)
        dg_write_line(out, "%s", reply->reasons.items[i]);
}

struct dg_table dg_task_table(void)
{
    return dg_table_of(">TASK,STATE,>ATTEMPT,SLAVE,>TIME,?>OUTPUTS,?REASON");
}

void dg_task_table_add(struct dg_table *table, const struct dg_task_view *task)
{
    dg_table_cell(table, "%u", task->task);
    dg_table_state(table, NULL, task->state);
    dg_table_cell(table, "%u", task->attempt);
    dg_table_word(table, DG_PLAIN, task->slave);
    dg_table_cell(table, "%s",
                  task->state < DG_JOB_DONE ? "" : dg_duration_text(task->run_ms).text);
    dg_table_count(table, (int64_t)task->outputs.count);
    dg_table_word(table, DG_PLAIN, task->reason);
}

void dg_write_placement(struct dg_buffer *out, const struct dg_placement_view *placement)
{
    struct dg_table table = dg_table_of(">RANK,SLAVE");

    for (size_t i = 0; i < placement->ranks.count; i++) {
        dg_table_cell(&table, "%u", placement->ranks.items[i].rank);
        dg_table_word(&table, DG_PLAIN, placement->ranks.items[i].slave);
    }
    dg_table_write(&table, out);
    dg_write_line(out, "method: %s", placement->method ? placement->method : "");
    if (placement->plan == DG_PLAN_RECORDED)
        dg_write_line(out, "plan:   recorded, from the traffic of job %" PRIu64,
                      placement->recorded_job);
    else
        dg_write_line(out, "plan:   %s",
                      placement->plan == DG_PLAN_GIVEN
                          ? "given with the job"
                          : "default, since no run of this program at this size is recorded");
    dg_write_line(out, "cost:   %" PRIu64 " us", placement->cost_us);
}

/* /metrics, in Prometheus's text format. It needs no login, so it tells nothing of any one user or
 * job. docs/dashboard.md lists the metrics. */
#include "base/text.h"
#include "dashboard/internal.h"

enum {
    NAMED_SLAVE_LIMIT = 1000, /* the first by name have series of their own */
    SLAVE_STATES = DG_SLAVE_LOST + 1,
};

struct sheet {
    struct dg_buffer *out;
    const char *family; /* that is being written */
};

static void begin(struct sheet *sheet, const char *family, const char *type, const char *help)
{
    sheet->family = family;
    dg_buffer_printf(sheet->out, "# HELP deskgrid_%s %s\n# TYPE deskgrid_%s %s\n", family, help,
                     family, type);
}

static void write_escaped(struct dg_buffer *out, const char *text)
{
    while (*text) {
        uint32_t character;
        const size_t size = dg_utf8_next(text, &character);

        if (size == 0)
            dg_buffer_printf(out, DG_REPLACEMENT_CHARACTER);
        else if (*text == '\\' || *text == '"' || *text == '\n')
            dg_buffer_printf(out, "\\%c", *text == '\n' ? 'n' : *text);
        else
            dg_buffer_append(out, text, size);
        text += DG_MAX(size, 1);
    }
}

static void put_labelled(struct sheet *sheet, const char *label, const char *text, double value)
{
    dg_buffer_printf(sheet->out, "deskgrid_%s{%s=\"", sheet->family, label);
    write_escaped(sheet->out, text);
    dg_buffer_printf(sheet->out, "\"} %.15g\n", value);
}

static void put_count(struct sheet *sheet, const char *label, const char *text, uint64_t count)
{
    put_labelled(sheet, label, text, (double)count);
}

static void put(struct sheet *sheet, double value)
{
    dg_buffer_printf(sheet->out, "deskgrid_%s %.15g\n", sheet->family, value);
}

static void write_pool(struct sheet *sheet, const struct dg_slave_views *slaves)
{
    uint64_t counts[SLAVE_STATES] = {0};
    uint64_t slots[SLAVE_STATES] = {0};
    uint64_t benched = 0;

    for (size_t i = 0; i < slaves->count; i++) {
        const struct dg_slave_view *slave = &slaves->items[i];
        const unsigned busy = slave->state == DG_SLAVE_BUSY ? DG_MIN(slave->used, slave->slots) : 0;

        counts[slave->state]++;
        slots[DG_SLAVE_BUSY] += busy;
        slots[slave->state == DG_SLAVE_BUSY ? DG_SLAVE_IDLE : slave->state] += slave->slots - busy;
        benched += slave->benched_s > 0;
    }
    begin(sheet, "slaves", "gauge", "Slaves, by state.");
    for (int state = 0; state < SLAVE_STATES; state++)
        put_count(sheet, "state", dg_slave_state_names[state], counts[state]);
    begin(sheet, "slots", "gauge", "Slots that are idle, busy, or on an owned or lost slave.");
    for (int state = 0; state < SLAVE_STATES; state++)
        put_count(sheet, "state", dg_slave_state_names[state], slots[state]);
    begin(sheet, "benched_slaves", "gauge", "Slaves that get no work, as tasks fail only there.");
    put(sheet, (double)benched);
}

static void write_each_slave(struct sheet *sheet, const struct dg_slave_views *slaves)
{
    const struct dg_slave_view *first = slaves->items;
    const struct dg_slave_view *end = first + DG_MIN(slaves->count, NAMED_SLAVE_LIMIT);

    begin(sheet, "slave_up", "gauge", "Whether the slave is connected.");
    for (const struct dg_slave_view *slave = first; slave < end; slave++)
        put_count(sheet, "slave", slave->name, slave->state != DG_SLAVE_LOST);
    begin(sheet, "slave_slots", "gauge", "The slots that the slave offers.");
    for (const struct dg_slave_view *slave = first; slave < end; slave++)
        put_count(sheet, "slave", slave->name, slave->slots);
    begin(sheet, "slave_used_slots", "gauge", "The slave's slots that hold work.");
    for (const struct dg_slave_view *slave = first; slave < end; slave++)
        put_count(sheet, "slave", slave->name, slave->used);
    begin(sheet, "slave_free_disk_bytes", "gauge", "The disk that a connected slave has for work.");
    for (const struct dg_slave_view *slave = first; slave < end; slave++)
        if (slave->state != DG_SLAVE_LOST)
            put_count(sheet, "slave", slave->name, slave->disk);
}

static void write_slaves(void *sheet, const struct dg_message *message)
{
    write_pool(sheet, &message->reply.slaves);
    write_each_slave(sheet, &message->reply.slaves);
}

static void write_jobs(struct sheet *sheet, const struct dg_master_figures *figures)
{
    begin(sheet, "jobs", "gauge", "Jobs that have not ended, by state.");
    for (int state = DG_JOB_QUEUED; state <= DG_JOB_RUNNING; state++)
        put_count(sheet, "state", dg_job_state_names[state], figures->jobs[state]);
    begin(sheet, "tasks", "gauge", "Tasks and ranks that have not ended, by state.");
    for (int state = DG_JOB_QUEUED; state <= DG_JOB_RUNNING; state++)
        put_count(sheet, "state", dg_job_state_names[state], figures->tasks[state]);
}

static void write_totals(struct sheet *sheet, const struct dg_totals *totals)
{
    begin(sheet, "ended_jobs_total", "counter", "Jobs that have ended, by state.");
    for (int state = DG_JOB_DONE; state <= DG_JOB_CANCELLED; state++)
        put_count(sheet, "state", dg_job_state_names[state], totals->ended_jobs[state]);
    begin(sheet, "ended_tasks_total", "counter", "Tasks and ranks that have ended, by state.");
    for (int state = DG_JOB_DONE; state <= DG_JOB_FAILED; state++)
        put_count(sheet, "state", dg_job_state_names[state], totals->ended_tasks[state]);
    begin(sheet, "work_cpu_seconds_total", "counter", "Processor time that work has used.");
    put(sheet, (double)totals->cpu_us / 1e6);
    begin(sheet, "work_slot_seconds_total", "counter", "Time for which work has held slots.");
    put(sheet, (double)totals->slot_us / 1e6);
}

static void write_master(struct sheet *sheet, const struct dg_master_figures *figures,
                         uint64_t started_at)
{
    const struct dg_office_stats *drops = &figures->drops;

    begin(sheet, "build_info", "gauge", "The master's release.");
    put_count(sheet, "version", DG_VERSION, 1);
    begin(sheet, "master_start_time_seconds", "gauge", "When the master started, since 1970.");
    put(sheet, (double)started_at);
    begin(sheet, "master_cpu_seconds_total", "counter", "Processor time that the master has used.");
    put(sheet, (double)dg_process_cpu_ns() / DG_SECOND);
    begin(sheet, "master_store_failing", "gauge", "Whether the master cannot write its database.");
    put(sheet, figures->is_store_failing);
    begin(sheet, "master_drops_total", "counter", "What the master has dropped unread, by kind.");
    put_count(sheet, "kind", "stray_datagram", drops->stray_datagrams);
    put_count(sheet, "kind", "damaged_datagram", drops->damaged_datagrams);
    put_count(sheet, "kind", "replayed_datagram", drops->replayed_datagrams);
    put_count(sheet, "kind", "refused_handshake", drops->refused_handshakes);
    put_count(sheet, "kind", "malformed_letter", drops->malformed_letters);
}

int dg_route_metrics(struct dg_visit *visit, struct dg_error *error)
{
    static const struct dg_member any_user = {.id = UINT64_MAX, .role = DG_ROLE_USER};
    struct dg_master *master = visit->dashboard->master;
    struct dg_message question = {.type = DG_MSG_SLAVES};
    struct sheet sheet = {.out = &visit->response->body};
    int rc = dg_guard_check_scraper(&visit->dashboard->guard, visit->request, error);

    if (rc < 0)
        return rc;

    const struct dg_master_figures figures = dg_master_figures(master);
    visit->response->type = "text/plain; version=0.0.4; charset=utf-8";
    write_master(&sheet, &figures, visit->dashboard->started_at);
    write_jobs(&sheet, &figures);
    write_totals(&sheet, &figures.totals);
    rc = dg_master_answer(master, &any_user, &question, (struct dg_outlet){write_slaves, &sheet},
                          error);
    dg_arena_free(&question.arena);
    return rc;
}

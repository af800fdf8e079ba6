/* A keeper's part in a bag: it runs the units that its slave grants it, one after another. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "work/batch.h"
#include "work/runner.h"

/* How long a result waits for others to share its message. */
#define REPORT_NS (10 * DG_MS)
/* Units that wait behind one that has run this long go back to the slave, for another seat. */
#define SLOW_NS (30 * DG_MS)
/* A batch system that takes its node back sends SIGTERM to the tasks and the slave in any order.
 * Such a result waits this long for the slave's end, so that the task is not blamed. */
#define SIGTERM_WAIT_NS (500 * DG_MS)

struct waiting {
    struct dg_list node;
    struct dg_assignment assignment;
};

struct seat {
    struct dg_keeper *keeper;
    struct dg_runner runner;
    struct dg_list queue;
    size_t queued;
    struct dg_batch batch;
    struct dg_timer next, report;
    uint64_t limit_ms;
    struct dg_error breakdown; /* once set, it starts nothing more */
};

static void report(struct seat *seat)
{
    struct dg_message message = dg_batch_take(&seat->batch);

    if (message.arena.failed)
        dg_channel_hang_up(&seat->keeper->slave); /* the slave answers for what it has granted */
    else if (message.results.results.count > 0)
        dg_channel_send(&seat->keeper->slave, &message);
    dg_arena_free(&message.arena);
}

static void drop(struct seat *seat, struct waiting *waiting)
{
    dg_list_remove(&waiting->node);
    seat->queued--;
    dg_arena_free(&waiting->assignment.arena);
    free(waiting);
}

static void give_back(struct seat *seat, struct waiting *waiting, const char *problem)
{
    const struct dg_unit unit = waiting->assignment.unit;

    dg_batch_add(&seat->batch, &(struct dg_result){unit.task, unit.attempt, DG_OUTCOME_RETURNED,
                                                   .problem = problem});
    drop(seat, waiting);
}

static void give_all_back(struct seat *seat, const char *problem)
{
    DG_LIST_EACH (node, &seat->queue)
        give_back(seat, DG_OWNER(node, struct waiting, node), problem);
    report(seat);
}

static void on_report_due(void *context)
{
    struct seat *seat = context;
    const struct dg_runner *runner = &seat->runner;

    if (runner->is_busy && dg_keeper_now_ns(seat->keeper) - runner->started_ns > SLOW_NS)
        give_all_back(seat, NULL);
    report(seat);
    if (seat->queued > 0 && !seat->keeper->is_frozen)
        dg_timer_start(&seat->keeper->loop, &seat->report, REPORT_NS, on_report_due, seat);
}

static void start_next(void *context)
{
    struct seat *seat = context;

    if (seat->queued == 0 || seat->keeper->is_frozen)
        return;
    if (!seat->runner.is_busy) {
        struct waiting *first = DG_OWNER(seat->queue.next, struct waiting, node);
        struct dg_error error = seat->breakdown;
        int rc = error.code ? error.code
                            : dg_station_prepare(&seat->runner.station, &first->assignment, &error);

        if (rc == -EINPROGRESS) {
            dg_timer_start(&seat->keeper->loop, &seat->next, 0, start_next, seat);
        } else if (rc == 0 && dg_runner_start(&seat->runner, &error) == 0) {
            drop(seat, first);
        } else {
            seat->breakdown = error;
            give_all_back(seat, error.text);
        }
    }
    if (seat->queued + seat->batch.results.count > 0 && !dg_timer_is_started(&seat->report))
        dg_timer_start(&seat->keeper->loop, &seat->report, REPORT_NS, on_report_due, seat);
}

/* Results are also the request for more, so they leave when half the stock is used. The next unit
 * starts at the end of this turn, after any <hold> or <recall> that has come. */
static void on_done(void *context, const struct dg_result *result)
{
    struct seat *seat = context;

    dg_batch_add(&seat->batch, result);
    if (result->outcome == DG_OUTCOME_EXITED &&
        (result->signal == SIGTERM || result->status == 128 + SIGTERM)) {
        dg_timer_start(&seat->keeper->loop, &seat->report, SIGTERM_WAIT_NS, on_report_due, seat);
        dg_timer_start(&seat->keeper->loop, &seat->next, SIGTERM_WAIT_NS, start_next, seat);
        return;
    }
    if (seat->batch.results.count >= seat->queued || dg_batch_is_full(&seat->batch))
        report(seat);
    dg_timer_start(&seat->keeper->loop, &seat->next, 0, start_next, seat);
}

static void on_grant(struct seat *seat, const struct dg_grant *grant)
{
    seat->limit_ms = grant->limit_ms;
    dg_runner_set_limit(&seat->runner, seat->limit_ms);
    for (size_t i = 0; i < grant->units.count; i++) {
        struct waiting *waiting = calloc(1, sizeof *waiting);

        if (waiting) {
            waiting->assignment.unit = grant->units.items[i];
            dg_list_append(&seat->queue, &waiting->node);
            seat->queued++;
        }
        if (!waiting ||
            dg_assignment_fill(&waiting->assignment, &grant->files, &grant->checkpoints))
            dg_loop_stop(&seat->keeper->loop);
    }
    start_next(seat);
}

static bool names(const struct dg_recall *recall, struct dg_unit unit)
{
    for (size_t i = 0; i < recall->units.count; i++)
        if (recall->units.items[i].task == unit.task &&
            recall->units.items[i].attempt == unit.attempt)
            return true;
    return recall->all;
}

static void on_recall(struct seat *seat, const struct dg_recall *recall)
{
    DG_LIST_EACH (node, &seat->queue) {
        struct waiting *waiting = DG_OWNER(node, struct waiting, node);

        if (recall->unstarted || names(recall, waiting->assignment.unit))
            give_back(seat, waiting, NULL);
    }
    report(seat);
    if (names(recall, seat->runner.station.unit))
        dg_runner_stop(&seat->runner, false);
}

static void on_message(void *part, struct dg_message *message)
{
    struct seat *seat = part;

    if (message->type == DG_MSG_GRANT) {
        on_grant(seat, &message->grant);
    } else if (message->type == DG_MSG_RECALL) {
        on_recall(seat, &message->recall);
    } else if (message->type == DG_MSG_STOP) {
        give_all_back(seat, NULL);
        dg_runner_stop(&seat->runner, message->stop.warn);
    } else if (message->type == DG_MSG_KEPT) {
        dg_runner_note_kept(&seat->runner, &message->kept);
    }
}

static void on_reaped(void *part, pid_t pid, int status)
{
    struct seat *seat = part;

    dg_runner_note_exit(&seat->runner, pid, status);
}

static void on_thawed(void *part)
{
    struct seat *seat = part;

    dg_runner_set_limit(&seat->runner, seat->limit_ms);
    start_next(seat);
}

static void *open_seat(struct dg_keeper *keeper)
{
    struct seat *seat = calloc(1, sizeof *seat);

    if (!seat)
        return NULL;
    seat->keeper = keeper;
    dg_list_init(&seat->queue);
    dg_runner_init(&seat->runner, keeper, on_done, seat);
    return seat;
}

static void close_seat(void *part)
{
    struct seat *seat = part;

    DG_LIST_EACH (node, &seat->queue)
        drop(seat, DG_OWNER(node, struct waiting, node));
    dg_timer_stop(&seat->next);
    dg_timer_stop(&seat->report);
    dg_arena_free(&seat->batch.arena);
    dg_runner_close(&seat->runner);
    free(seat);
}

const struct dg_duty dg_seat_duty = {open_seat, on_message, on_reaped, on_thawed, close_seat};

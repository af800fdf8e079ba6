#include "slave/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>

#include "base/log.h"
#include "base/signals.h"
#include "base/tree.h"
#include "slave/crew.h"
#include "slave/process.h"

/* When one rank fails, the others get a moment to say their last words, then SIGTERM, then SIGKILL.
 */
#define LULL_NS (200 * DG_MS)
#define GRACE_NS (800 * DG_MS)
/* How long a helper, such as the tee of `exec > >(tee log)`, may go on writing after the ranks. */
#define LINGER_NS (500 * DG_MS)
#define GLANCE_NS (2 * DG_MS)

enum phase {
    PREPARING,
    RUNNING,
    STOPPING,
    FINISHING, /* no rank is left */
};

struct keeper {
    struct dg_loop loop;
    struct dg_channel slave;
    struct dg_watch signals;
    struct dg_timer timer;
    struct dg_message site, launch;
    struct dg_assignment assignment;
    struct dg_crew crew;
    enum phase phase;
    size_t step;
    uint64_t signalled_ns, linger_until_ns;
    bool discards_outputs;
};

/* For ranks that were not all started. */
static void give_up(struct keeper *keeper, const char *problem)
{
    keeper->phase = FINISHING;
    dg_timer_stop(&keeper->timer);
    dg_crew_disband(&keeper->crew);
    dg_channel_send(&keeper->slave, &(struct dg_message){.type = DG_MSG_FINISHED,
                                                         .finished = {.problem = problem}});
}

static void collect(void *context)
{
    struct keeper *keeper = context;
    const bool has_outputs =
        keeper->launch.launch.spec.outputs.count > 0 && !keeper->discards_outputs;
    struct dg_message message = {
        .type = DG_MSG_FINISHED,
        .finished = {.exits = (unsigned)keeper->launch.launch.ranks.count},
    };
    struct dg_error error;

    /* Hashing may take long, so the news of how the ranks ended must be out first. */
    if (has_outputs && keeper->slave.out.size > 0) {
        dg_timer_start(&keeper->loop, &keeper->timer, GLANCE_NS, collect, keeper);
        return;
    }
    if (has_outputs && dg_workspace_collect(&keeper->assignment, &keeper->slave, &message.arena,
                                            &message.finished.outputs, &error) < 0)
        message.finished.problem = error.text;
    dg_channel_send(&keeper->slave, &message);
    dg_arena_free(&message.arena);
}

static void linger(void *context)
{
    struct keeper *keeper = context;

    if (dg_now_ns() < keeper->linger_until_ns && dg_crew_has_writer(&keeper->crew)) {
        dg_timer_start(&keeper->loop, &keeper->timer, GLANCE_NS, linger, keeper);
        return;
    }
    dg_crew_disband(&keeper->crew);
    collect(keeper);
}

static void on_last_exit(struct keeper *keeper)
{
    keeper->phase = FINISHING;
    keeper->linger_until_ns = dg_now_ns() + LINGER_NS;
    dg_timer_stop(&keeper->timer);
    /* A fresh window, so that a slow reader does not use up the helpers' time. */
    dg_output_window_confirm(&keeper->crew.window, keeper->crew.window.unconfirmed);
    linger(keeper);
}

static void prepare(void *context)
{
    struct keeper *keeper = context;
    struct dg_error error;
    int rc = dg_workspace_prepare(&keeper->assignment, &keeper->step, &error);

    if (rc == -EINPROGRESS) {
        dg_timer_start(&keeper->loop, &keeper->timer, 0, prepare, keeper);
        return;
    }
    if (rc == 0)
        rc = dg_crew_start(&keeper->crew, &keeper->assignment, &error);
    if (rc < 0)
        give_up(keeper, error.text);
    else
        keeper->phase = RUNNING;
}

static void go(struct keeper *keeper)
{
    keeper->assignment = (struct dg_assignment){
        .site = &keeper->site.site,
        .launch = &keeper->launch.launch,
        .job = keeper->launch.job,
        .attempt = keeper->launch.attempt,
    };
    if (keeper->site.site.low_priority)
        dg_lower_priority();
    if (keeper->phase == PREPARING)
        prepare(keeper);
}

static void kill_ranks(void *context)
{
    struct keeper *keeper = context;

    dg_crew_signal(&keeper->crew, SIGKILL);
}

static void terminate_ranks(void *context)
{
    struct keeper *keeper = context;

    /* Ranks that have only just had the user's signal are not disturbed by a second. */
    if (dg_now_ns() - keeper->signalled_ns > LULL_NS + GRACE_NS)
        dg_crew_signal(&keeper->crew, SIGTERM);
    dg_timer_start(&keeper->loop, &keeper->timer, GRACE_NS, kill_ranks, keeper);
}

static void disturb(struct keeper *keeper, const struct dg_message *message)
{
    keeper->discards_outputs |= message->type == DG_MSG_STOP && message->stop.discard;
    if (keeper->phase == PREPARING) {
        give_up(keeper, NULL);
    } else if (message->type == DG_MSG_SIGNAL) {
        keeper->signalled_ns = dg_now_ns();
        dg_crew_signal(&keeper->crew,
                       message->signal.signal == DG_SIGNAL_INTERRUPT ? SIGINT : SIGTERM);
    } else if (keeper->phase == RUNNING) {
        keeper->phase = STOPPING;
        dg_timer_start(&keeper->loop, &keeper->timer, LULL_NS, terminate_ranks, keeper);
    }
}

static void keep(struct dg_message *place, struct dg_message *message)
{
    *place = *message;
    place->arena = dg_arena_take(&message->arena);
}

static void on_message(void *context, struct dg_message *message)
{
    struct keeper *keeper = context;

    switch (message->type) {
    case DG_MSG_SITE:
        keep(&keeper->site, message);
        break;
    case DG_MSG_LAUNCH:
        keep(&keeper->launch, message);
        break;
    case DG_MSG_GO:
        go(keeper);
        break;
    case DG_MSG_SIGNAL:
    case DG_MSG_STOP:
        disturb(keeper, message);
        break;
    case DG_MSG_INPUT:
        dg_input_pipe_add(&keeper->crew.input, message->payload, message->payload_size);
        break;
    case DG_MSG_OUTPUT_RECEIPT:
        dg_output_window_confirm(&keeper->crew.window, message->receipt.bytes);
        break;
    case DG_MSG_CARDS:
    case DG_MSG_FINALIZED:
        dg_crew_tell(&keeper->crew, message);
        break;
    default:
        break;
    }
}

static void on_slave_gone(void *context, const struct dg_error *error)
{
    struct keeper *keeper = context;

    if (error)
        dg_log_error(error);
    dg_loop_stop(&keeper->loop);
}

static void on_signal(void *context)
{
    struct keeper *keeper = context;

    if (dg_signals_take(keeper->signals.fd) != SIGCHLD) {
        dg_loop_stop(&keeper->loop);
        return;
    }
    dg_crew_reap(&keeper->crew);
    if ((keeper->phase == RUNNING || keeper->phase == STOPPING) &&
        keeper->crew.exited == keeper->crew.started)
        on_last_exit(keeper);
}

bool dg_is_keeper(char **argv)
{
    return argv[0] && strcmp(argv[0], DG_KEEPER_NAME) == 0;
}

int dg_keeper_main(void)
{
    static const struct dg_channel_handler handler = {on_message, on_slave_gone};
    struct keeper keeper = {0};
    struct dg_error error;

    dg_process_prepare();
    dg_keeper_settle();
    dg_adopt_orphans();

    const int signal_fd = dg_signals_open(SIGCHLD, &error);
    if (signal_fd < 0)
        return dg_log_error(&error);
    dg_loop_init(&keeper.loop);
    dg_watch_start(&keeper.loop, &keeper.signals, signal_fd, on_signal, &keeper);
    /* The original stays open, so that the slave sees the channel end only when all is done. */
    dg_channel_open(&keeper.slave, &keeper.loop, fcntl(DG_KEEPER_FD, F_DUPFD_CLOEXEC, 0), &handler,
                    &keeper);
    dg_crew_init(&keeper.crew, &keeper.loop, &keeper.slave);

    const int rc = dg_loop_run(&keeper.loop);
    dg_channel_close(&keeper.slave);
    dg_crew_disband(&keeper.crew);
    if (keeper.site.site.folder)
        dg_tree_remove(keeper.site.site.folder);
    dg_arena_free(&keeper.site.arena);
    dg_arena_free(&keeper.launch.arena);
    dg_loop_free(&keeper.loop);
    return rc < 0 ? DG_EXIT_FAILURE : DG_EXIT_SUCCESS;
}

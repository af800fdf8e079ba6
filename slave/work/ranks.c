#include "work/ranks.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "postoffice/mailroom/mailroom.h"
#include "protocol/rank_link.h"

enum {
    /* A rank's messages, but for summaries: enough to report every peer as silent at once. */
    MESSAGE_BURST = 10000,
    MESSAGES_PER_S = 100,
    PATIENCE_MS = 60000, /* before a rank reports that a peer is silent */
    STATUS_OF_SIGNALS = 128,
};

void dg_ranks_abort(const struct dg_ranks *ranks, unsigned rank, struct dg_aborted aborted)
{
    dg_channel_send(&ranks->keeper->slave,
                    &(struct dg_message){.type = DG_MSG_ABORTED, .rank = rank, .aborted = aborted});
}

static void initialize(struct dg_rank *rank)
{
    if (rank->stage != DG_STAGE_PLAIN) {
        dg_channel_offer(&rank->link,
                         &(struct dg_message){
                             .type = DG_MSG_ERROR,
                             .error = {.text = "this rank has already run an MPI program: start "
                                               "each one as a job of its own"},
                         });
        return;
    }
    rank->stage = DG_STAGE_INITIALIZED;
    dg_channel_send(&rank->link, &(struct dg_message){.type = DG_MSG_SETUP,
                                                      .rank = rank->station.unit.task,
                                                      .setup = rank->ranks->setup});
}

/* A rank's clock runs on while it is frozen, so its peers seem to have been silent. */
static bool was_frozen_lately(const struct dg_keeper *keeper)
{
    return keeper->is_frozen ||
           (keeper->frozen_ns > 0 && dg_now_ns() - keeper->changed_ns < PATIENCE_MS * DG_MS / 2);
}

/* The slave keeps these until the job ends, so a rank gets one of each. */
static bool is_repeat(struct dg_rank *rank, const struct dg_message *message)
{
    static const enum dg_message_type kept[] = {DG_MSG_JOINED, DG_MSG_FINALIZING, DG_MSG_ABORTED};
    const unsigned before = rank->has_said;

    for (size_t i = 0; i < DG_LENGTH(kept); i++)
        if (message->type == kept[i]) {
            rank->has_said |= 1U << i;
            return rank->has_said == before;
        }
    return false;
}

/* Such a rank is about to exit, and is then found to have been failed by the machine. */
static bool aborts_for_the_disk(struct dg_rank *rank, const struct dg_message *message)
{
    return message->type == DG_MSG_ABORTED && message->aborted.status != 0 &&
           dg_station_has_run_out_of_disk(&rank->station);
}

/* Fails the job of a rank that says too much, and hears no more of it. Summaries are free, since
 * each replaces the one before. */
static bool floods(struct dg_rank *rank, const struct dg_message *message)
{
    const uint64_t cost_ns = DG_SECOND / MESSAGES_PER_S;
    const uint64_t now_ns = dg_now_ns();

    if (rank->has_flooded || message->type == DG_MSG_SUMMARY)
        return rank->has_flooded;
    rank->paid_until_ns = DG_MAX(rank->paid_until_ns, now_ns) + cost_ns;
    if (rank->paid_until_ns - now_ns <= MESSAGE_BURST * cost_ns)
        return false;

    struct dg_error cause;
    dg_error_set(&cause, -EDQUOT,
                 "sent its slave more than %d messages at once, or %d a second: only the MPI "
                 "library may write to " DG_LINK_VARIABLE,
                 MESSAGE_BURST, MESSAGES_PER_S);
    dg_ranks_abort(rank->ranks, rank->station.unit.task,
                   (struct dg_aborted){1, .cause = cause.text});
    rank->has_flooded = true;
    return true;
}

static void trim_report(struct dg_connections *report)
{
    report->connections.count = DG_MIN(report->connections.count, DG_RANK_CONNECTION_LIMIT);
    report->flows.count = DG_MIN(report->flows.count, DG_RANK_CONNECTION_LIMIT);
}

static void on_link_message(void *context, struct dg_message *message)
{
    struct dg_rank *rank = context;
    struct dg_keeper *keeper = rank->ranks->keeper;

    if (floods(rank, message) || (message->type == DG_MSG_SILENCE && was_frozen_lately(keeper)) ||
        is_repeat(rank, message) || aborts_for_the_disk(rank, message))
        return;
    message->rank = rank->station.unit.task;
    message->payload_size = 0;
    switch (message->type) {
    case DG_MSG_INIT:
        initialize(rank);
        break;
    case DG_MSG_SUMMARY:
        dg_keeper_agent_hear(&rank->ranks->agent, (size_t)(rank - rank->ranks->items), message);
        break;
    case DG_MSG_JOINED:
    case DG_MSG_FINALIZING:
    case DG_MSG_ABORTED:
        dg_channel_send(&keeper->slave, message);
        break;
    case DG_MSG_CONNECTIONS:
        trim_report(&message->connections);
        dg_channel_offer(&keeper->slave, message);
        break;
    case DG_MSG_SILENCE:
        dg_channel_offer(&keeper->slave, message);
        break;
    default:
        break;
    }
}

static void on_link_closed(void *context, const struct dg_error *error)
{
    const struct dg_rank *rank = context;
    struct dg_error cause;

    if (!error)
        return;
    dg_error_set(&cause, error->code, "sent its slave something unreadable: %s", error->text);
    dg_ranks_abort(rank->ranks, rank->station.unit.task,
                   (struct dg_aborted){1, .cause = cause.text});
}

/* Each of these opens a pair, keeps one end and returns the rank's; or -1, with errno set. */

static int open_link(struct dg_rank *rank)
{
    static const struct dg_channel_handler handler = {on_link_message, on_link_closed};
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    dg_channel_open(&rank->link, &rank->ranks->keeper->loop, ends[0], &handler, rank);
    return dg_move_out_of_the_way(ends[1]);
}

static int open_input(struct dg_rank *rank)
{
    struct dg_keeper *keeper = rank->ranks->keeper;
    int ends[2];

    if (rank->station.unit.task != 0 || keeper->order.launch.detached)
        return open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    dg_input_pipe_open(&rank->ranks->input, &keeper->loop, ends[1]);
    return ends[0];
}

/* The first of `fds` is for its link, and the rest are the mailroom's. */
static int start_rank(struct dg_rank *rank, int *fds, size_t count, struct dg_error *error)
{
    fds[0] = open_link(rank);

    const struct dg_start_options options = {open_input(rank), fds[0], fds,
                                             .inherited_count = count};
    const int rc = options.input_fd < 0 || options.link_fd < 0
                       ? dg_error_errno(&rank->mishap.why, "cannot make pipes")
                       : dg_station_start(&rank->station, &options, &rank->mishap);

    dg_close_all((const int[]){options.input_fd, options.link_fd}, 2);
    dg_station_seal(&rank->station);
    if (rc < 0)
        *error = rank->mishap.why;
    else
        rank->ranks->running++;
    return rc;
}

/* Leaves the bells, and after them the memory, in `fds`. */
static int open_mailroom(struct dg_ranks *ranks, int *fds, struct dg_error *error)
{
    struct dg_seated_rank *seats = dg_arena_array(&ranks->arena, ranks->count, sizeof *seats);
    if (!seats)
        return dg_error_no_memory(error);

    const int rc = dg_mailroom_create((unsigned)ranks->count, &fds[ranks->count], fds, error);
    if (rc < 0)
        return rc;
    for (size_t i = 0; i <= ranks->count; i++)
        if ((fds[i] = dg_move_out_of_the_way(fds[i])) < 0)
            return dg_error_errno(error, "cannot make the mailroom");
    for (size_t i = 0; i < ranks->count; i++)
        seats[i] = (struct dg_seated_rank){ranks->items[i].station.unit.task, (unsigned)fds[i]};
    ranks->setup.seats = (struct dg_seats){seats, ranks->count};
    ranks->setup.memory_fd = (unsigned)fds[ranks->count];
    return 0;
}

static struct dg_setup describe(const struct dg_keeper *keeper, struct dg_arena *arena)
{
    const struct dg_message *order = &keeper->order;
    const struct dg_launch *launch = &order->launch;
    const struct dg_site *site = keeper->site;

    return (struct dg_setup){
        .size = launch->spec.mpi.ranks,
        .slave = site->slave,
        .realm = dg_arena_printf(arena, "job-%" PRIu64 ".%u", order->job, order->attempt),
        .listen = site->listen,
        .relay_card = launch->relay_pass ? site->relay_card : NULL,
        .relay_pass = launch->relay_pass,
        .first_port = site->first_port,
        .last_port = site->last_port,
        .patience_ms = PATIENCE_MS,
        .transport = launch->spec.transport,
        .compression = launch->spec.compression,
    };
}

static enum dg_holdback holdback_of(const struct dg_job_spec *spec, unsigned rank)
{
    if (spec->mpi.ranks == 1)
        return DG_HOLD_NOTHING;
    return spec->interactive && rank == 0 ? DG_HOLD_BLOCKS : DG_HOLD_LINES;
}

int dg_ranks_init(struct dg_ranks *ranks, struct dg_keeper *keeper)
{
    const struct dg_rank_views *views = &keeper->order.launch.ranks;

    *ranks = (struct dg_ranks){.keeper = keeper, .input = {.slave = &keeper->slave}};
    ranks->items = dg_arena_array(&ranks->arena, views->count, sizeof *ranks->items);
    ranks->setup = describe(keeper, &ranks->arena);
    if (ranks->arena.failed)
        return -ENOMEM;
    for (; ranks->count < views->count; ranks->count++) {
        struct dg_rank *rank = &ranks->items[ranks->count];
        const unsigned number = views->items[ranks->count].rank;

        rank->ranks = ranks;
        dg_station_init(&rank->station, keeper, number, holdback_of(keeper->spec, number));
        /* Each rank may change its inputs, so it gets copies; but all share the program's pages. */
        rank->station.workspace.twin = ranks->count ? &ranks->items[0].station.workspace : NULL;
    }
    return dg_keeper_agent_open(&ranks->agent, ranks);
}

int dg_ranks_prepare(struct dg_ranks *ranks, struct dg_error *error)
{
    const struct dg_message *order = &ranks->keeper->order;

    if (ranks->prepared == ranks->count)
        return 0;

    struct dg_assignment assignment = {
        .unit = {order->launch.ranks.items[ranks->prepared].rank, order->attempt}};
    const int rc =
        dg_assignment_fill(&assignment, &order->launch.spec.task_files, &order->launch.checkpoints)
            ? dg_error_no_memory(error)
            : dg_station_prepare(&ranks->items[ranks->prepared].station, &assignment, error);
    dg_arena_free(&assignment.arena);
    if (rc < 0)
        return rc;
    return ++ranks->prepared < ranks->count ? -EINPROGRESS : 0;
}

int dg_ranks_start(struct dg_ranks *ranks, struct dg_error *error)
{
    const bool has_mailroom = ranks->count > 1 && ranks->setup.transport == DG_TRANSPORT_AUTO;
    const size_t shared = has_mailroom ? ranks->count + 1 : 0;
    int *fds = dg_arena_array(&ranks->arena, 1 + shared, sizeof *fds);

    if (!fds)
        return dg_error_no_memory(error);

    int rc = has_mailroom ? open_mailroom(ranks, fds + 1, error) : 0;
    if (rc < 0)
        return rc;
    for (size_t i = 0; i < ranks->count && rc == 0; i++)
        rc = start_rank(&ranks->items[i], fds, 1 + shared, error);
    dg_close_all(fds + 1, shared);
    return rc;
}

void dg_ranks_tell(struct dg_ranks *ranks, const struct dg_message *message)
{
    for (size_t i = 0; i < ranks->count; i++) {
        if (message->type == DG_MSG_FINALIZED)
            ranks->items[i].stage = DG_STAGE_FINALIZED;
        dg_channel_send(&ranks->items[i].link, message);
    }
}

void dg_ranks_signal(struct dg_ranks *ranks, int signal)
{
    for (size_t i = 0; i < ranks->count; i++)
        dg_process_signal(ranks->items[i].station.pid, signal);
}

static void report_exit(struct dg_rank *rank, int status)
{
    const unsigned number = rank->station.unit.task;
    const struct dg_exited exited = {WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                                     WIFSIGNALED(status) ? WTERMSIG(status) : 0, DG_STAGE_PLAIN};
    struct dg_message message = {.type = DG_MSG_EXITED, .rank = number, .exited = exited};

    rank->station.pid = 0;
    rank->ranks->running--;
    dg_channel_drain(&rank->link); /* its last words may say why */
    dg_station_review(&rank->station, status, &rank->mishap);
    if (rank->mishap.outcome == DG_OUTCOME_FAULT) {
        dg_error_set(&rank->ranks->fault, rank->mishap.why.code, "rank %u %s", number,
                     rank->mishap.why.text);
        return;
    }
    if (rank->mishap.outcome != DG_OUTCOME_EXITED)
        dg_ranks_abort(rank->ranks, number,
                       (struct dg_aborted){
                           exited.signal ? STATUS_OF_SIGNALS + exited.signal : exited.status,
                           rank->mishap.why.text, rank->mishap.outcome == DG_OUTCOME_UNLOADABLE});
    message.exited.stage = rank->stage;
    dg_channel_send(&rank->ranks->keeper->slave, &message);
}

void dg_ranks_note_exit(struct dg_ranks *ranks, pid_t pid, int status)
{
    for (size_t i = 0; i < ranks->count; i++)
        if (ranks->items[i].station.pid == pid)
            report_exit(&ranks->items[i], status);
}

bool dg_ranks_have_writer(const struct dg_ranks *ranks)
{
    for (size_t i = 0; i < ranks->count; i++)
        if (dg_station_has_writer(&ranks->items[i].station))
            return true;
    return false;
}

void dg_ranks_disband(struct dg_ranks *ranks)
{
    dg_ranks_signal(ranks, SIGKILL);
    dg_kill_children(NULL, NULL);
    for (size_t i = 0; i < ranks->count; i++) {
        struct dg_station *station = &ranks->items[i].station;

        station->pid = 0;
        dg_commits_close(&station->commits);
        for (size_t j = 0; j < DG_LENGTH(station->output); j++) {
            dg_output_pipe_drain(&station->output[j]);
            dg_output_pipe_flush(&station->output[j]);
            dg_output_pipe_close(&station->output[j]);
        }
        dg_channel_close(&ranks->items[i].link);
    }
    dg_input_pipe_close(&ranks->input);
    ranks->running = 0;
}

void dg_ranks_free(struct dg_ranks *ranks)
{
    for (size_t i = 0; i < ranks->count; i++) {
        dg_station_close(&ranks->items[i].station);
        dg_channel_close(&ranks->items[i].link);
    }
    dg_keeper_agent_close(&ranks->agent);
    dg_input_pipe_close(&ranks->input);
    dg_arena_free(&ranks->arena);
}

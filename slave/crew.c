#include "slave/crew.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "postoffice/mailroom.h"
#include "slave/process.h"

enum {
    PATIENCE_MS = 60000,
};

struct dg_crew_rank {
    struct dg_crew *crew;
    unsigned number;
    pid_t pid; /* 0 once it has been reaped */
    enum dg_stage stage;
    struct dg_channel link;
    struct dg_output_pipe output[2];
};

static void initialize(struct dg_crew_rank *rank)
{
    if (rank->stage != DG_STAGE_PLAIN) {
        dg_channel_send(&rank->link,
                        &(struct dg_message){
                            .type = DG_MSG_ERROR,
                            .error = {.text = "this rank has already run an MPI program: start "
                                              "each one as a job of its own"},
                        });
        return;
    }
    rank->stage = DG_STAGE_INITIALIZED;
    dg_channel_send(&rank->link, &(struct dg_message){.type = DG_MSG_SETUP,
                                                      .rank = rank->number,
                                                      .setup = rank->crew->setup});
}

static void on_link_message(void *context, struct dg_message *message)
{
    struct dg_crew_rank *rank = context;

    switch (message->type) {
    case DG_MSG_INIT:
        initialize(rank);
        break;
    case DG_MSG_JOINED:
    case DG_MSG_FINALIZING:
    case DG_MSG_ABORTED:
    case DG_MSG_SILENCE:
    case DG_MSG_CONNECTIONS:
        message->rank = rank->number;
        dg_channel_send(rank->crew->slave, message);
        break;
    default:
        break;
    }
}

static void on_link_closed(void *context, const struct dg_error *error)
{
    const struct dg_crew_rank *rank = context;
    struct dg_error cause;

    if (!error)
        return;
    dg_error_set(&cause, error->code, "sent its slave something unreadable: %s", error->text);
    dg_channel_send(rank->crew->slave, &(struct dg_message){.type = DG_MSG_ABORTED,
                                                            .rank = rank->number,
                                                            .aborted = {1, cause.text}});
}

static const struct dg_channel_handler link_handler = {on_link_message, on_link_closed};

/* Each of these opens a pair, keeps one end and returns the rank's; or -1, with errno set. */

static int open_link(struct dg_crew_rank *rank)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    dg_channel_open(&rank->link, rank->crew->loop, ends[0], &link_handler, rank);
    return dg_move_out_of_the_way(ends[1]);
}

static int open_input(struct dg_crew_rank *rank)
{
    int ends[2];

    if (rank->number != 0)
        return open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    dg_input_pipe_open(&rank->crew->input, rank->crew->loop, ends[1]);
    return ends[0];
}

static int open_output(struct dg_crew_rank *rank, const struct dg_job_spec *spec, bool is_stderr)
{
    struct dg_output_pipe *pipe = &rank->output[is_stderr];
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    *pipe = (struct dg_output_pipe){
        .window = &rank->crew->window, .rank = rank->number, .is_stderr = is_stderr};
    if (spec->mpi.ranks == 1)
        pipe->holdback = DG_HOLD_NOTHING;
    else if (spec->interactive && rank->number == 0)
        pipe->holdback = DG_HOLD_BLOCKS;
    dg_output_pipe_open(pipe, rank->crew->loop, ends[0]);
    return ends[1];
}

static void close_all(const int *fds, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fds[i] >= 0)
            close(fds[i]);
}

static int start_rank(struct dg_crew_rank *rank, const struct dg_assignment *assignment,
                      struct dg_process process, struct dg_error *error)
{
    int *standard = process.standard_fds;
    struct dg_invocation invocation;
    struct dg_arena arena = {0};
    int rc;

    process.link_fd = open_link(rank);
    standard[STDIN_FILENO] = open_input(rank);
    standard[STDOUT_FILENO] = open_output(rank, &assignment->launch->spec, false);
    standard[STDERR_FILENO] = open_output(rank, &assignment->launch->spec, true);
    if (process.link_fd < 0 || standard[0] < 0 || standard[1] < 0 || standard[2] < 0) {
        rc = dg_error_errno(error, "cannot make pipes");
    } else if (dg_invocation_build(assignment, rank->number, process.link_fd, &arena,
                                   &invocation)) {
        rc = dg_error_no_memory(error);
    } else {
        process.arguments = invocation.arguments;
        process.environment = invocation.environment;
        process.folder = invocation.folder;
        rc = dg_process_start(&process, &rank->pid, error);
    }
    close_all(&process.link_fd, 1);
    close_all(standard, DG_LENGTH(process.standard_fds));
    dg_arena_free(&arena);
    return rc;
}

/* Leaves the bells, and after them the memory, in `fds`. */
static int open_mailroom(struct dg_crew *crew, const struct dg_rank_views *ranks, int *fds,
                         struct dg_error *error)
{
    struct dg_seat *seats = dg_arena_array(&crew->arena, ranks->count, sizeof *seats);
    if (!seats)
        return dg_error_no_memory(error);

    const int rc = dg_mailroom_create((unsigned)ranks->count, &fds[ranks->count], fds, error);
    if (rc < 0)
        return rc;
    for (size_t i = 0; i <= ranks->count; i++)
        if ((fds[i] = dg_move_out_of_the_way(fds[i])) < 0)
            return dg_error_errno(error, "cannot make the mailroom");
    for (size_t i = 0; i < ranks->count; i++)
        seats[i] = (struct dg_seat){ranks->items[i].rank, (unsigned)fds[i]};
    crew->setup.seats = (struct dg_seats){seats, ranks->count};
    crew->setup.memory_fd = (unsigned)fds[ranks->count];
    return 0;
}

static struct dg_setup describe(const struct dg_assignment *assignment, struct dg_arena *arena)
{
    const struct dg_launch *launch = assignment->launch;
    const struct dg_site *site = assignment->site;

    return (struct dg_setup){
        .size = launch->spec.mpi.ranks,
        .slave = site->slave,
        .realm = dg_arena_printf(arena, "job-%" PRIu64 ".%u", assignment->job, assignment->attempt),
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

void dg_crew_init(struct dg_crew *crew, struct dg_loop *loop, struct dg_channel *slave)
{
    *crew = (struct dg_crew){.loop = loop, .slave = slave, .input = {.slave = slave}};
    dg_output_window_init(&crew->window, slave);
}

int dg_crew_start(struct dg_crew *crew, const struct dg_assignment *assignment,
                  struct dg_error *error)
{
    const struct dg_rank_views *ranks = &assignment->launch->ranks;
    int *shared_fds = dg_arena_array(&crew->arena, ranks->count + 1, sizeof *shared_fds);
    struct dg_process process = {.shared_fds = shared_fds};
    int rc = 0;

    crew->ranks = dg_arena_array(&crew->arena, ranks->count, sizeof *crew->ranks);
    crew->setup = describe(assignment, &crew->arena);
    if (!shared_fds || !crew->ranks || crew->arena.failed)
        return dg_error_no_memory(error);
    if (ranks->count > 1 && crew->setup.transport == DG_TRANSPORT_AUTO) {
        rc = open_mailroom(crew, ranks, shared_fds, error);
        process.shared_count = rc == 0 ? ranks->count + 1 : 0;
    }
    while (rc == 0 && crew->started < ranks->count) {
        struct dg_crew_rank *rank = &crew->ranks[crew->started];

        *rank = (struct dg_crew_rank){.crew = crew, .number = ranks->items[crew->started].rank};
        rc = start_rank(rank, assignment, process, error);
        crew->started++;
        crew->exited += rc < 0;
    }
    close_all(shared_fds, process.shared_count);
    return rc;
}

void dg_crew_tell(struct dg_crew *crew, const struct dg_message *message)
{
    for (unsigned i = 0; i < crew->started; i++) {
        if (message->type == DG_MSG_FINALIZED)
            crew->ranks[i].stage = DG_STAGE_FINALIZED;
        dg_channel_send(&crew->ranks[i].link, message);
    }
}

void dg_crew_signal(struct dg_crew *crew, int signal)
{
    for (unsigned i = 0; i < crew->started; i++) {
        const pid_t pid = crew->ranks[i].pid;

        /* A rank may have left its group. */
        if (pid > 0 && (kill(-pid, signal) < 0 || getpgid(pid) != pid))
            kill(pid, signal);
    }
}

static void report_exit(struct dg_crew_rank *rank, int status)
{
    rank->pid = 0;
    rank->crew->exited++;
    dg_channel_drain(&rank->link); /* its last words may say why */
    dg_channel_send(rank->crew->slave,
                    &(struct dg_message){
                        .type = DG_MSG_EXITED,
                        .rank = rank->number,
                        .exited = {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                                   .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                                   .stage = rank->stage},
                    });
}

void dg_crew_reap(struct dg_crew *crew)
{
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        for (unsigned i = 0; i < crew->started; i++)
            if (crew->ranks[i].pid == pid)
                report_exit(&crew->ranks[i], status);
}

bool dg_crew_has_writer(const struct dg_crew *crew)
{
    for (unsigned i = 0; i < crew->started; i++)
        if (dg_output_pipe_has_writer(&crew->ranks[i].output[0]) ||
            dg_output_pipe_has_writer(&crew->ranks[i].output[1]))
            return true;
    return false;
}

void dg_crew_disband(struct dg_crew *crew)
{
    dg_crew_signal(crew, SIGKILL);
    dg_kill_children(NULL, NULL);
    for (unsigned i = 0; i < crew->started; i++) {
        dg_output_pipe_close(&crew->ranks[i].output[0]);
        dg_output_pipe_close(&crew->ranks[i].output[1]);
        dg_channel_close(&crew->ranks[i].link);
    }
    dg_input_pipe_close(&crew->input);
    dg_arena_free(&crew->arena);
    crew->started = crew->exited = 0;
}

/* A keeper's part in a gang: it takes the ranks from their start to <finished>. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "work/ranks.h"

/* After their last words, ranks get SIGTERM, and this much later SIGKILL. */
#define GRACE_NS (800 * DG_MS)

enum {
    NAMED_SKIP_LIMIT = 100,
    STATUS_OVERRUN = 124, /* as timeout(1) has it */
};

enum phase {
    WAITING, /* for <go> */
    PREPARING,
    RUNNING,
    WARNED, /* of an eviction */
    STOPPING,
    FINISHING, /* no rank is left */
};

struct crew {
    struct dg_keeper *keeper;
    struct dg_ranks ranks;
    enum phase phase;
    struct dg_timer timer;
    uint64_t started_ns, ended_ns; /* on the keeper's clock */
    uint64_t signalled_ns, linger_until_ns;
    unsigned skipped;
    bool discards_outputs;
};

static void after(struct crew *crew, uint64_t delay_ns, void (*action)(void *))
{
    dg_timer_start(&crew->keeper->loop, &crew->timer, delay_ns, action, crew);
}

/* For ranks that were not all started, or that the machine has failed. */
static void give_up(struct crew *crew, const char *problem)
{
    crew->phase = FINISHING;
    dg_timer_stop(&crew->timer);
    dg_ranks_disband(&crew->ranks);
    dg_channel_send(&crew->keeper->slave, &(struct dg_message){.type = DG_MSG_FINISHED,
                                                               .finished = {.problem = problem}});
}

static void on_skip(void *context, unsigned rank, const struct dg_error *why)
{
    struct crew *crew = context;

    if (crew->skipped++ < NAMED_SKIP_LIMIT)
        dg_channel_send(
            &crew->keeper->slave,
            &(struct dg_message){.type = DG_MSG_SKIPPED, .rank = rank, .skipped = {why->text}});
}

static void collect(void *context)
{
    struct crew *crew = context;
    struct dg_keeper *keeper = crew->keeper;
    const bool has_outputs = keeper->spec->outputs.count > 0 && !crew->discards_outputs;
    struct dg_harvest harvest = {.skip = on_skip, .context = crew};
    struct dg_error error;
    int rc = 0;

    /* Hashing may take long, so the news of how the ranks ended must be out first. */
    if (has_outputs && keeper->slave.out.size > 0) {
        after(crew, DG_POLL_NS, collect);
        return;
    }
    for (size_t i = 0; has_outputs && i < crew->ranks.count && rc == 0; i++)
        rc = dg_station_collect(&crew->ranks.items[i].station, &harvest, &error);
    if (rc == -E2BIG) { /* the job's own fault */
        crew->skipped = 0;
        on_skip(crew, crew->ranks.items[0].station.unit.task, &error);
    }
    dg_channel_send(&keeper->slave,
                    &(struct dg_message){
                        .type = DG_MSG_FINISHED,
                        .finished = {.exits = (unsigned)crew->ranks.count,
                                     .problem = rc < 0 && rc != -E2BIG ? error.text : NULL,
                                     .run_us = (crew->ended_ns - crew->started_ns) / DG_US,
                                     .cpu_us = dg_reaped_processor_time_ns() / DG_US,
                                     .outputs = harvest.files},
                    });
    dg_arena_free(&harvest.arena);
}

static void linger(void *context)
{
    struct crew *crew = context;

    if (dg_now_ns() < crew->linger_until_ns && dg_ranks_have_writer(&crew->ranks)) {
        after(crew, DG_POLL_NS, linger);
        return;
    }
    dg_ranks_disband(&crew->ranks);
    collect(crew);
}

static void on_reaped(void *part, pid_t pid, int status)
{
    struct crew *crew = part;
    struct dg_keeper *keeper = crew->keeper;

    dg_ranks_note_exit(&crew->ranks, pid, status);
    if (crew->ranks.fault.code && crew->phase != FINISHING)
        give_up(crew, crew->ranks.fault.text);
    if (crew->phase < RUNNING || crew->phase == FINISHING || crew->ranks.running > 0)
        return;
    crew->phase = FINISHING;
    crew->ended_ns = dg_keeper_now_ns(keeper);
    crew->linger_until_ns = dg_now_ns() + (keeper->is_frozen ? 0 : DG_LINGER_NS);
    dg_timer_stop(&crew->timer);
    /* A fresh window, so that a slow reader does not use up the helpers' time. */
    dg_output_window_confirm(&keeper->window, keeper->window.unconfirmed);
    linger(crew);
}

static void kill_ranks(void *context)
{
    struct crew *crew = context;

    dg_ranks_signal(&crew->ranks, SIGKILL);
    dg_kill_descendants();
}

static void terminate_ranks(void *context)
{
    struct crew *crew = context;

    /* Ranks that have only just had the user's signal are not disturbed by a second. */
    if (dg_now_ns() - crew->signalled_ns > DG_LAST_WORDS_NS + GRACE_NS)
        dg_ranks_signal(&crew->ranks, SIGTERM);
    after(crew, GRACE_NS, kill_ranks);
}

static void stop(void *context)
{
    struct crew *crew = context;

    if (crew->phase != RUNNING && crew->phase != WARNED)
        return;
    crew->phase = STOPPING;
    if (crew->keeper->is_frozen)
        after(crew, 0, kill_ranks);
    else
        after(crew, DG_LAST_WORDS_NS, terminate_ranks);
}

static void fail(struct crew *crew, unsigned rank, unsigned status, const char *cause)
{
    if (crew->phase == RUNNING)
        dg_ranks_abort(&crew->ranks, rank, (struct dg_aborted){status, .cause = cause});
    stop(crew);
}

static void on_overflow(void *context, unsigned rank)
{
    fail(context, rank, 1, DG_OVERFLOW_TEXT);
}

static void watch_time(void *context)
{
    struct crew *crew = context;
    const uint64_t limit_ms = crew->keeper->spec->time_limit_ms;
    const uint64_t used_ms = (dg_keeper_now_ns(crew->keeper) - crew->started_ns) / DG_MS;
    struct dg_error why;

    if (limit_ms == 0 || crew->keeper->is_frozen)
        return;
    if (used_ms < limit_ms) {
        after(crew, dg_wait_ns(limit_ms - used_ms), watch_time);
        return;
    }
    dg_describe_overrun(limit_ms, &why);
    fail(crew, crew->ranks.items[0].station.unit.task, STATUS_OVERRUN, why.text);
}

static void prepare(void *context)
{
    struct crew *crew = context;
    struct dg_error error;

    if (crew->keeper->is_frozen)
        return;

    int rc = dg_ranks_prepare(&crew->ranks, &error);
    if (rc == -EINPROGRESS) {
        after(crew, 0, prepare);
        return;
    }
    crew->started_ns = dg_keeper_now_ns(crew->keeper);
    if (rc < 0 || dg_ranks_start(&crew->ranks, &error) < 0) {
        give_up(crew, error.text);
        return;
    }
    crew->phase = RUNNING;
    dg_timer_stop(&crew->timer);
    watch_time(crew);
}

static void on_thawed(void *part)
{
    struct crew *crew = part;

    if (crew->phase == PREPARING)
        prepare(crew);
    else if (crew->phase == RUNNING)
        watch_time(crew);
}

static void warn(struct crew *crew)
{
    crew->phase = WARNED;
    for (size_t i = 0; i < crew->ranks.count; i++)
        dg_commits_warn(&crew->ranks.items[i].station.commits);
    after(crew, dg_keeper_warn(crew->keeper), stop);
}

static void on_kept(struct crew *crew, const struct dg_checkpoint *kept)
{
    bool are_all_saved = true;

    for (size_t i = 0; i < crew->ranks.count; i++) {
        struct dg_station *station = &crew->ranks.items[i].station;

        dg_commits_answer(&station->commits, kept);
        are_all_saved &= station->commits.is_saved || !station->pid;
    }
    if (crew->phase == WARNED && are_all_saved)
        stop(crew);
}

static void on_signal_or_stop(struct crew *crew, const struct dg_message *message)
{
    crew->discards_outputs |= message->type == DG_MSG_STOP && message->stop.discard;
    if (crew->phase < RUNNING) {
        give_up(crew, NULL);
    } else if (message->type == DG_MSG_SIGNAL) {
        crew->signalled_ns = dg_now_ns();
        dg_ranks_signal(&crew->ranks,
                        message->signal.signal == DG_SIGNAL_INTERRUPT ? SIGINT : SIGTERM);
    } else if (!message->stop.warn || crew->keeper->spec->warning_s == 0) {
        stop(crew);
    } else if (crew->phase == RUNNING) {
        warn(crew);
    }
}

static void on_message(void *part, struct dg_message *message)
{
    struct crew *crew = part;

    switch (message->type) {
    case DG_MSG_GO:
        if (crew->phase == WAITING) {
            crew->phase = PREPARING;
            prepare(crew);
        }
        break;
    case DG_MSG_SIGNAL:
    case DG_MSG_STOP:
        on_signal_or_stop(crew, message);
        break;
    case DG_MSG_INPUT:
        dg_input_pipe_add(&crew->ranks.input, message);
        break;
    case DG_MSG_KEPT:
        on_kept(crew, &message->kept);
        break;
    case DG_MSG_TUNE:
        dg_keeper_agent_pin(&crew->ranks.agent, message);
        break;
    case DG_MSG_CARDS:
    case DG_MSG_FINALIZED:
        dg_ranks_tell(&crew->ranks, message);
        break;
    default:
        break;
    }
}

static void close_crew(void *part)
{
    struct crew *crew = part;

    dg_timer_stop(&crew->timer);
    dg_ranks_free(&crew->ranks);
    free(crew);
}

static void *open_crew(struct dg_keeper *keeper)
{
    struct crew *crew = calloc(1, sizeof *crew);

    if (!crew)
        return NULL;
    crew->keeper = keeper;
    if (dg_ranks_init(&crew->ranks, keeper) < 0) {
        close_crew(crew);
        return NULL;
    }
    keeper->window.overflow = keeper->order.launch.detached ? on_overflow : NULL;
    keeper->window.context = crew;
    return crew;
}

const struct dg_duty dg_crew_duty = {open_crew, on_message, on_reaped, on_thawed, close_crew};

#include "launch/launch.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/signals.h"
#include "base/text.h"
#include "launch/console.h"
#include "launch/feed.h"
#include "launch/outputs.h"

/* How long the end of a terminated job is waited for. Leaving cancels it too. */
#define TERMINATION_WAIT_NS (3 * DG_SECOND)
/* A failure is told after the ranks' last output, which comes within a second, but is not kept
 * waiting for large outputs. */
#define FAILURE_DELAY_NS (1200 * DG_MS)
/* Someone is watching, and would rather hear that the master has gone than wait long for it. */
#define OUTAGE_NS (10 * DG_SECOND)

struct launch {
    struct dg_client *client;
    const struct dg_order *order;
    const struct dg_sentinel *sentinel;
    uint64_t job;
    char title[32]; /* "job 7" */
    struct dg_console console;
    struct dg_feed feed;
    struct dg_watch signals;
    struct dg_timer termination, failure_delay;
    int first_signal;
    bool has_ended, has_told_failure;
    struct dg_message failing, ended;
    struct dg_download *download;
};

static void leave(void *context)
{
    struct launch *launch = context;

    dg_client_fail(launch->client, &(struct dg_error){.code = -EINTR});
}

/* The first Ctrl-C is the program's to handle. A second, or any other signal, ends the job. */
static void on_signal(void *context)
{
    struct launch *launch = context;
    const int number = dg_signals_take(launch->signals.fd);
    const bool is_gentle = number == SIGINT && launch->first_signal == 0;

    if (number == 0)
        return;
    if (launch->first_signal == 0)
        launch->first_signal = number;
    launch->console.is_impatient = !is_gentle || launch->job == 0 || launch->has_ended;
    if (launch->job == 0 || launch->has_ended) {
        leave(launch);
        return;
    }
    dg_client_send(launch->client,
                   &(struct dg_message){
                       .type = DG_MSG_SIGNAL,
                       .job = launch->job,
                       .signal = {is_gentle ? DG_SIGNAL_INTERRUPT : DG_SIGNAL_TERMINATE},
                   });
    if (!is_gentle && !dg_timer_is_started(&launch->termination))
        dg_timer_start(&launch->client->loop, &launch->termination, TERMINATION_WAIT_NS, leave,
                       launch);
}

static void on_accepted(struct launch *launch, uint64_t job)
{
    launch->job = job;
    dg_sentinel_guard(launch->sentinel, job);
    if (!dg_client_is_private(launch->client)) /* or else the number means nothing to the user */
        snprintf(launch->title, sizeof launch->title, "job %" PRIu64, job);
}

static void on_waiting(struct launch *launch, const char *need)
{
    const struct dg_job_spec *spec = &launch->order->spec;
    const unsigned slots = spec->mpi.ranks * dg_spec_cores(spec);

    if (need) {
        dg_console_log(&launch->console, "%s is waiting for %s", launch->title, need);
        return;
    }
    dg_console_log(&launch->console, "%s is waiting for %s%u free slot%s%s", launch->title,
                   spec->after.count > 0 ? "the jobs before it, and " : "", slots, dg_plural(slots),
                   dg_spec_reserves(spec) ? " in a sub-network that meets its needs" : "");
}

/* It comes again after each outage. */
static void on_started(struct launch *launch, const struct dg_message *message)
{
    const struct dg_rank_views *ranks = &message->started.ranks;
    const bool is_repeat = message->attempt > 0 && message->attempt == launch->console.attempt;
    const bool is_restart = !is_repeat && launch->console.attempt > 0;
    struct dg_error error;

    for (size_t i = 0; launch->order->is_verbose && !is_repeat && i < ranks->count; i++)
        dg_console_log(&launch->console, "%s: rank %u runs on slave %s", launch->title,
                       ranks->items[i].rank, ranks->items[i].slave ? ranks->items[i].slave : "?");
    if (is_restart && !dg_feed_rewind(&launch->feed))
        dg_console_log(
            &launch->console,
            "%s misses the input that its last attempt has read: only a file can be read again",
            launch->title);
    if (dg_console_open(&launch->console, message->attempt, &error) < 0)
        dg_client_fail(launch->client, &error);
    else
        dg_feed_start(&launch->feed, launch->job, message->attempt);
}

static void on_restarting(struct launch *launch, const char *reason)
{
    dg_feed_stop(&launch->feed);
    dg_timer_stop(&launch->failure_delay);
    launch->has_told_failure = false;
    dg_console_log(&launch->console, "%s starts again%s%s", launch->title, reason ? ": " : "",
                   reason ? reason : "");
}

static void step_download(struct launch *launch, const struct dg_message *chunk)
{
    struct dg_error error;
    const int rc = dg_download_step(launch->download, chunk, &error);

    if (rc == 0)
        dg_loop_stop(&launch->client->loop);
    else if (rc != -EINPROGRESS)
        dg_client_fail(launch->client, &error);
}

static void tell_failure(struct launch *launch, const struct dg_ended *end)
{
    if (launch->has_told_failure || !end->reason)
        return;
    launch->has_told_failure = true;
    dg_console_log(&launch->console, "%s %s: %s", launch->title,
                   end->state == DG_JOB_CANCELLED ? "was cancelled" : "failed", end->reason);
}

static void on_failure_delay(void *context)
{
    struct launch *launch = context;

    tell_failure(launch, &launch->failing.failing);
}

static void on_failing(struct launch *launch, struct dg_message *message)
{
    dg_arena_free(&launch->failing.arena);
    launch->failing = *message;
    launch->failing.arena = dg_arena_take(&message->arena);
    dg_timer_start(&launch->client->loop, &launch->failure_delay, FAILURE_DELAY_NS,
                   on_failure_delay, launch);
}

static void on_ended(struct launch *launch, struct dg_message *message)
{
    const struct dg_texts *globs = &launch->order->spec.outputs;
    struct dg_ended *ended = &launch->ended.ended;
    struct dg_error error;

    launch->has_ended = true;
    launch->ended = *message;
    launch->ended.arena = dg_arena_take(&message->arena);
    dg_timer_stop(&launch->termination);
    dg_feed_stop(&launch->feed);
    tell_failure(launch, ended);
    if (!ended->reason)
        dg_outputs_warn_of_unmatched(&ended->outputs, globs, &launch->console);

    launch->download = dg_download_new(launch->job, launch->console.master);
    if ((launch->download ? dg_outputs_arrange(&ended->outputs, globs, &launch->order->bundle,
                                               launch->download, &launch->console, &error)
                          : dg_error_no_memory(&error)) < 0)
        dg_client_fail(launch->client, &error);
    else
        step_download(launch, NULL);
}

static void hear(void *context, struct dg_message *message)
{
    struct launch *launch = context;
    struct dg_error error;

    if (launch->has_ended) {
        if (message->type == DG_MSG_CHUNK)
            step_download(launch, message);
        else if (message->type == DG_MSG_ACCEPTED) /* again, after an outage */
            step_download(launch, NULL);
        return;
    }
    if (message->attempt > 0 && message->attempt < launch->console.attempt)
        return; /* a repeat, after an outage */
    switch (message->type) {
    case DG_MSG_ACCEPTED:
        on_accepted(launch, message->job);
        break;
    case DG_MSG_FETCH:
        dg_serve_fetch(message, dg_bundle_source(&launch->order->bundle, message->fetch.hash),
                       launch->console.master);
        break;
    case DG_MSG_WAITING:
        on_waiting(launch, message->waiting.need);
        break;
    case DG_MSG_STARTED:
        on_started(launch, message);
        break;
    case DG_MSG_RESTARTING:
        on_restarting(launch, message->restarting.reason);
        break;
    case DG_MSG_OUTPUT:
        if (dg_console_show(&launch->console, message, &error) < 0)
            dg_client_fail(launch->client, &error);
        break;
    case DG_MSG_INPUT_RECEIPT:
        dg_feed_confirm(&launch->feed, message);
        break;
    case DG_MSG_SKIPPED:
        dg_console_log(&launch->console, "an output of rank %u is left out: %s", message->rank,
                       message->skipped.problem);
        break;
    case DG_MSG_FAILING:
        on_failing(launch, message);
        break;
    case DG_MSG_ENDED:
        on_ended(launch, message);
        break;
    default:
        break;
    }
}

static void begin(void *context)
{
    struct launch *launch = context;
    const struct dg_order *order = launch->order;
    struct dg_message run = {.type = DG_MSG_RUN,
                             .run = {*order->ticket ? order->ticket : NULL, order->spec}};
    const struct dg_message attach = {.type = DG_MSG_ATTACH, .job = launch->job};

    run.run.spec.interactive = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    dg_feed_stop(&launch->feed);
    if (launch->download)
        dg_download_rewind(launch->download);
    dg_client_send(launch->client, launch->job == 0 ? &run : &attach);
}

/* Tells of input or output that was lost, and returns whether there was any. */
static bool report_losses(struct launch *launch)
{
    const bool has_lost_output = dg_console_report_loss(&launch->console) ||
                                 (launch->download && dg_download_has_skipped(launch->download));

    if (launch->feed.failure == 0)
        return has_lost_output;
    dg_console_log(&launch->console, "rank 0 has not had all of the standard input: %s",
                   strerror(launch->feed.failure));
    return true;
}

static int exit_status(struct launch *launch, const struct dg_error *error)
{
    const int status = (int)(launch->ended.ended.exit_status & 0xff);
    const bool has_lost_something = report_losses(launch);

    if (error->code == 0)
        return status == 0 && has_lost_something ? DG_EXIT_FAILURE : status;
    if (error->code == -EINTR)
        return DG_KILLED_BY_SIGNAL + launch->first_signal;
    if (error->code == -EPIPE) /* as quietly as any program before `| head` */
        return DG_KILLED_BY_SIGNAL + SIGPIPE;
    dg_console_log(&launch->console, "%s", error->text);
    if (status != 0)
        return status;
    return error->code == -EINVAL ? DG_EXIT_BAD_INPUT : DG_EXIT_FAILURE;
}

static void log_notice(void *console, const char *text)
{
    dg_console_log(console, "%s", text);
}

int dg_launch(struct dg_client *client, const struct dg_order *order,
              const struct dg_sentinel *sentinel, int signal_fd)
{
    struct launch launch = {
        .client = client,
        .order = order,
        .sentinel = sentinel,
        .title = "the job",
        .console = {{dg_client_send, client}, order->spec.mpi.ranks, .signals = &launch.signals},
        .feed = {&client->loop, .master = {dg_client_send, client}},
    };
    const uint64_t outage_ns = order->spec.restart ? DG_LONG_OUTAGE_NS : OUTAGE_NS;
    const struct dg_conversation conversation = {
        .begin = begin,
        .hear = hear,
        .context = &launch,
        .outage_ns = dg_client_is_private(client) ? 0 : outage_ns,
    };
    struct dg_error error = {0};

    dg_watch_start(&client->loop, &launch.signals, signal_fd, on_signal, &launch);
    dg_client_on_notice(client, log_notice, &launch.console);
    error.code = dg_client_converse(client, &conversation, &error);
    dg_client_on_notice(client, NULL, NULL);

    const int status = exit_status(&launch, &error);
    dg_feed_free(&launch.feed);
    dg_console_free(&launch.console);
    dg_watch_stop(&launch.signals);
    dg_timer_stop(&launch.termination);
    dg_timer_stop(&launch.failure_delay);
    dg_download_free(launch.download);
    dg_arena_free(&launch.failing.arena);
    dg_arena_free(&launch.ended.arena);
    return status;
}

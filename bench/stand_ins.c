/* Many light slaves in one process, each with its own key, socket and connection to the master.
 * They speak the real protocol, but only pretend to run tasks and to measure latencies.
 *
 *     stand-ins COUNT <TOKEN
 *
 * The token must have that many uses. A task takes as many milliseconds as its first argument says.
 * "ready" is printed once all are welcome and the master's first survey of them is over. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/log.h"
#include "base/text.h"
#include "protocol/cards.h"
#include "protocol/courier.h"
#include "protocol/reach.h"
#include "protocol/token.h"

enum {
    COUNT_LIMIT = 10000,
    JOINING_AT_ONCE = 16,
    CALM_MEASUREMENTS = 130, /* in a second: the steady rate at which a sample grows */
    FEIGNED_RTT_NS = 200000,
};

/* It has one slot, and takes part in one bag at a time. */
struct stand_in {
    struct crowd *crowd;
    struct dg_courier courier;
    dg_peer master;
    uint64_t job, task_ms, batch;
    struct dg_buffer units; /* the first is running */
    struct dg_timer running;
};

struct crowd {
    struct dg_loop loop;
    struct dg_token token;
    struct dg_timer second;
    struct stand_in *members;
    uint64_t count, started, welcomed;
    unsigned measurements;
};

static _Noreturn void give_up(const char *why)
{
    dg_log("%s", why);
    exit(DG_EXIT_FAILURE);
}

static void tell(struct stand_in *self, const struct dg_message *message)
{
    dg_courier_send(&self->courier, self->master, message);
}

static size_t count_units(const struct stand_in *self)
{
    return self->units.size / sizeof(struct dg_unit);
}

/* Gives results to the units from `first` up to `end`. */
static void report(struct stand_in *self, size_t first, size_t end, enum dg_outcome outcome)
{
    const struct dg_unit *units = (const void *)self->units.data;
    struct dg_result *results = calloc(end - first + 1, sizeof *results);

    if (!results)
        give_up("out of memory");
    for (size_t i = first; i < end; i++)
        results[i - first] = (struct dg_result){units[i].task, units[i].attempt, outcome,
                                                .run_us = DG_MAX(self->task_ms * 1000, 1)};
    if (end > first)
        tell(self, &(struct dg_message){.type = DG_MSG_RESULTS,
                                        .job = self->job,
                                        .results = {++self->batch, {results, end - first}}});
    free(results);
}

static void on_finished(void *context);

static void run_next(struct stand_in *self)
{
    if (count_units(self) > 0 && !dg_timer_is_started(&self->running))
        dg_timer_start(&self->crowd->loop, &self->running, self->task_ms * DG_MS, on_finished,
                       self);
}

static void on_finished(void *context)
{
    struct stand_in *self = context;
    const size_t count = self->task_ms == 0 ? count_units(self) : 1;

    report(self, 0, count, DG_OUTCOME_EXITED);
    dg_buffer_consume(&self->units, count * sizeof(struct dg_unit));
    run_next(self);
}

static void on_brief(struct stand_in *self, const struct dg_message *message)
{
    const struct dg_texts *arguments = &message->brief.spec.command.arguments;

    if (count_units(self) > 0 && message->job != self->job)
        give_up("stand-ins take one job at a time");
    self->job = message->job;
    if (arguments->count == 0 || !dg_parse_whole(arguments->items[0], UINT32_MAX, &self->task_ms))
        self->task_ms = 0;
}

static void start_another(struct crowd *crowd);

static void on_welcome(struct stand_in *self, const struct dg_welcome *welcome)
{
    if (welcome->relay_pass)
        dg_office_use_relay(self->courier.office, self->crowd->token.card, welcome->relay_pass,
                            NULL);
    self->crowd->welcomed++;
    start_another(self->crowd);
}

static void on_measure(struct stand_in *self, const struct dg_measure *measure)
{
    self->crowd->measurements++;
    for (unsigned samples = 4; samples <= 5; samples++) /* as many reports as a slave makes */
        tell(self,
             &(struct dg_message){.type = DG_MSG_MEASURED,
                                  .measured = {measure->slave, FEIGNED_RTT_NS, .samples = samples,
                                               measure->lead && samples == 5}});
}

static void on_message(void *context, dg_peer from, struct dg_message *message,
                       const struct dg_letter *letter)
{
    struct stand_in *self = context;
    const bool is_own_job = message->job == self->job;

    (void)from, (void)letter;
    if (message->type == DG_MSG_ERROR) {
        give_up(message->error.text);
    } else if (message->type == DG_MSG_WELCOME) {
        on_welcome(self, &message->welcome);
    } else if (message->type == DG_MSG_MEASURE) {
        on_measure(self, &message->measure);
    } else if (message->type == DG_MSG_BRIEF) {
        on_brief(self, message);
    } else if (message->type == DG_MSG_GRANT && is_own_job) {
        dg_buffer_append(&self->units, message->grant.units.items,
                         message->grant.units.count * sizeof(struct dg_unit));
        run_next(self);
    } else if (message->type == DG_MSG_RECALL && is_own_job && count_units(self) > 1) {
        report(self, 1, count_units(self), DG_OUTCOME_RETURNED);
        self->units.size = sizeof(struct dg_unit);
    } else if (message->type == DG_MSG_CLOSE && is_own_job) {
        dg_timer_stop(&self->running);
        dg_buffer_free(&self->units);
    }
}

static void on_garbled(void *context, dg_peer from, const struct dg_error *error,
                       const struct dg_letter *letter)
{
    (void)context, (void)from, (void)letter;
    give_up(error->text);
}

static void on_gone(void *context, dg_peer peer, int code)
{
    (void)context, (void)peer;
    dg_log("the master %s", dg_courier_explain(code));
    exit(DG_EXIT_FAILURE);
}

static void start_another(struct crowd *crowd)
{
    static const struct dg_courier_handler handler = {on_message, on_garbled, on_gone};
    const struct dg_office_options options = {.listen = dg_card_listen_address(crowd->token.card),
                                              .patience_ms = DG_POOL_PATIENCE_MS};
    struct dg_error error;
    char card[DG_CARD_SIZE];
    char name[32];

    if (crowd->started == crowd->count)
        return;

    struct stand_in *self = &crowd->members[crowd->started++];
    self->crowd = crowd;
    if (dg_courier_open(&self->courier, &crowd->loop, &options, &handler, self, &error) < 0 ||
        dg_office_introduce(self->courier.office, crowd->token.card, &self->master, &error) < 0)
        give_up(error.text);
    dg_office_card(self->courier.office, card);
    snprintf(name, sizeof name, "stand-in-%u", (unsigned)crowd->started);
    tell(self, &(struct dg_message){
                   .type = DG_MSG_HELLO,
                   .hello = {.secret = crowd->token.secret,
                             .host = name,
                             .card = card,
                             .slots = 1,
                             .dedicated = true,
                             .level = DG_LEVEL,
                             .machine = {"linux", "x86_64", DG_VERSION, .memory = 1024 * DG_MIB},
                             .condition = {.disk = 1024 * DG_MIB, .software = "sleep/true"}},
               });
}

static void await_calm(void *context)
{
    struct crowd *crowd = context;

    if (crowd->welcomed == crowd->count && crowd->measurements <= CALM_MEASUREMENTS) {
        puts("ready");
        fflush(stdout);
        return;
    }
    crowd->measurements = 0;
    dg_timer_start(&crowd->loop, &crowd->second, DG_SECOND, await_calm, crowd);
}

int main(int argc, char **argv)
{
    static struct crowd crowd;
    char token[DG_TOKEN_TEXT_SIZE + 1];
    struct dg_error error;
    struct rlimit files;

    if (argc != 2 || !dg_parse_whole(argv[1], COUNT_LIMIT, &crowd.count) || crowd.count == 0 ||
        !fgets(token, sizeof token, stdin))
        give_up("usage: stand-ins COUNT <TOKEN");
    if (dg_token_parse(&crowd.token, token, &error) < 0)
        give_up(error.text);
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    crowd.members = calloc(crowd.count, sizeof *crowd.members);
    if (!crowd.members)
        give_up("out of memory");
    dg_loop_init(&crowd.loop);
    for (int i = 0; i < JOINING_AT_ONCE; i++)
        start_another(&crowd);
    await_calm(&crowd);
    return dg_loop_run(&crowd.loop) < 0 ? DG_EXIT_FAILURE : DG_EXIT_SUCCESS;
}

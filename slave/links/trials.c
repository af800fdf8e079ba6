#include "links/trials.h"

#include <stdlib.h>

#include "links/pinger.h"
#include "postoffice/inspect.h"
#include "protocol/link_trial.h"

#define HEAD_START_NS (10 * DG_MS) /* lets the follower hear of us first */
#define FOLLOWING_NS (DG_TRIAL_LIMIT_MS * DG_MS * 2)

struct trial {
    struct dg_trials *trials;
    uint64_t serial, slave; /* which is 0 for the master */
    dg_peer peer;
    struct dg_pinger pinger; /* which wants no pings if this slave follows */
    struct dg_timer timer;
};

static void release(struct trial *trial)
{
    if (trial->slave != 0)
        dg_courier_forget(trial->trials->neighbours->courier, trial->peer);
    dg_timer_stop(&trial->timer);
    free(trial);
}

static void end(void *context)
{
    struct trial *trial = context;

    release(dg_map_remove(&trial->trials->by_peer, trial->peer));
}

void dg_trials_end(struct dg_trials *trials)
{
    size_t cursor = 0;

    for (struct trial *trial; (trial = dg_map_next(&trials->by_peer, &cursor));)
        release(trial);
    dg_map_free(&trials->by_peer);
}

static void report(const struct trial *trial)
{
    const struct dg_trials *trials = trial->trials;
    struct dg_courier *courier = trials->neighbours->courier;
    const int64_t ahead_ms = trial->pinger.ahead_us / 1000;
    struct dg_tried tried = {trial->serial, trial->slave, .link = dg_pinger_result(&trial->pinger)};

    if (trial->slave == 0) {
        tried.ahead_ms = (uint64_t)DG_MAX(ahead_ms, 0);
        tried.behind_ms = (uint64_t)DG_MAX(-ahead_ms, 0);
        tried.vitals = dg_measure_vitals(courier->office, trial->peer, trials->folder);
        tried.vitals.first_port = trials->first_port;
        tried.vitals.last_port = trials->last_port;
    }
    dg_courier_send(courier, trials->neighbours->master,
                    &(struct dg_message){.type = DG_MSG_TRIED, .tried = tried});
}

static void lead(void *context)
{
    struct trial *trial = context;
    struct dg_courier *courier = trial->trials->neighbours->courier;
    struct dg_message message = {.type = DG_MSG_PING};
    const uint64_t now_ns = dg_now_ns();

    if (dg_pinger_is_over(&trial->pinger, now_ns)) {
        report(trial);
        end(trial);
        return;
    }
    while (dg_pinger_next(&trial->pinger, now_ns, &message.ping)) {
        if (message.ping.wants_filler && trial->pinger.own.mtu < DG_FULL_MTU)
            dg_send_filler(courier, trial->peer);
        dg_courier_send(courier, trial->peer, &message);
    }
    dg_timer_start(courier->loop, &trial->timer, DG_PINGER_TICK_NS, lead, trial);
}

/* After a failure, the master gives up waiting, and counts the link as not tried. */
static void begin(struct dg_trials *trials, const struct dg_link_trial *order)
{
    struct dg_courier *courier = trials->neighbours->courier;
    dg_peer peer = trials->neighbours->master;

    if (!order->card) { /* An examination begins, and is to try only new connections. */
        dg_trials_end(trials);
        dg_neighbours_drop(trials->neighbours);
        dg_office_reconsider(courier->office, peer);
    } else if (dg_office_introduce(courier->office, order->card, &peer, NULL) < 0 ||
               dg_map_get(&trials->by_peer, peer)) {
        return;
    }

    struct trial *trial = malloc(sizeof *trial);
    if (!trial)
        return;
    *trial = (struct trial){trials, order->serial, order->slave, peer,
                            .pinger = {.wanted = order->pings, .start_ns = dg_now_ns()}};
    if (dg_map_put(&trials->by_peer, peer, trial) < 0)
        release(trial);
    else if (order->pings > 0)
        dg_timer_start(courier->loop, &trial->timer, HEAD_START_NS, lead, trial);
    else
        dg_timer_start(courier->loop, &trial->timer, FOLLOWING_NS, end, trial);
}

bool dg_trials_hear(struct dg_trials *trials, dg_peer from, const struct dg_message *message)
{
    struct dg_courier *courier = trials->neighbours->courier;
    struct trial *trial = dg_map_get(&trials->by_peer, from);
    const bool is_order = from == trials->neighbours->master;

    switch (message->type) {
    case DG_MSG_TRIAL:
        if (is_order)
            begin(trials, &message->link_trial);
        return true;
    case DG_MSG_PING:
        if (trial)
            dg_answer_ping(courier, from, &message->ping);
        return true;
    case DG_MSG_PONG:
        if (trial)
            dg_pinger_hear(&trial->pinger, &message->pong,
                           dg_measure_link_end(courier->office, from), dg_now_ns(),
                           dg_time_of_day_us());
        return true;
    case DG_MSG_MEASURE: /* The survey goes on, so the examination is over. */
        if (is_order)
            dg_trials_end(trials);
        return false;
    default:
        return message->type == DG_MSG_FILLER;
    }
}

void dg_trials_lose(struct dg_trials *trials, dg_peer peer)
{
    struct trial *trial = dg_map_get(&trials->by_peer, peer);

    if (peer == trials->neighbours->master)
        dg_trials_end(trials);
    else if (trial && trial->pinger.wanted == 0)
        end(trial);
}

#include "links/neighbours.h"

#include <sodium.h>
#include <stdlib.h>

#include "links/bandwidth.h"
#include "links/echo.h"

#define FIRST_WAIT_NS (100 * DG_MS)
#define LONGEST_WAIT_NS (2 * DG_SECOND)
#define PAUSE_NS (10 * DG_MS)
#define GIVE_UP_NS (10 * DG_SECOND)
#define BALLAST_WAIT_NS (4 * DG_SECOND) /* for all the letters */
/* A connection costs keep-alives, so one that is not measured again soon is closed. */
#define LINGER_NS (15 * DG_SECOND)

struct neighbour {
    struct dg_neighbours *neighbours;
    uint64_t id;
    dg_peer peer;
    struct dg_echo echo;
    struct dg_timer timer;
    uint64_t goal; /* of samples */
    /* While this slave leads: */
    bool leads, wants_ballast;
    struct dg_bandwidth_run bandwidth;
    bool is_warm; /* the handshake, which would spoil a sample, is over */
    uint64_t wait_ns, give_up_ns;
};

static void forget(void *context)
{
    struct neighbour *neighbour = context;

    dg_courier_forget(neighbour->neighbours->courier, neighbour->peer);
    free(dg_map_remove(&neighbour->neighbours->by_peer, neighbour->peer));
}

static void after(struct neighbour *neighbour, uint64_t delay_ns, void (*action)(void *))
{
    dg_timer_start(neighbour->neighbours->courier->loop, &neighbour->timer, delay_ns, action,
                   neighbour);
}

static void send_probe(const struct neighbour *neighbour, struct dg_probe probe)
{
    dg_courier_send(neighbour->neighbours->courier, neighbour->peer,
                    &(struct dg_message){.type = DG_MSG_PROBE, .probe = probe});
}

static void report(const struct neighbour *neighbour, bool done)
{
    dg_courier_send(
        neighbour->neighbours->courier, neighbour->neighbours->master,
        &(struct dg_message){
            .type = DG_MSG_MEASURED,
            .measured = {neighbour->id, dg_echo_mean_ns(&neighbour->echo),
                         dg_echo_count(&neighbour->echo), done, neighbour->bandwidth.kb_per_s},
        });
}

static void finish(void *context)
{
    struct neighbour *neighbour = context;

    report(neighbour, true);
    neighbour->leads = false;
    neighbour->bandwidth = (struct dg_bandwidth_run){0};
    after(neighbour, LINGER_NS, forget);
}

static bool is_idle(const struct dg_neighbours *neighbours)
{
    return neighbours->is_idle(neighbours->context);
}

/* The bytes are random, so that compression does not flatter the link. */
static void send_ballast(struct neighbour *neighbour)
{
    static const unsigned char seed[randombytes_SEEDBYTES];
    const unsigned size = dg_bandwidth_next_size(&neighbour->bandwidth);
    void *bytes = is_idle(neighbour->neighbours) ? malloc(size) : NULL;

    if (!bytes) {
        finish(neighbour);
        return;
    }
    randombytes_buf_deterministic(bytes, size, seed);
    neighbour->bandwidth.sent_ns = dg_now_ns();
    dg_courier_send(
        neighbour->neighbours->courier, neighbour->peer,
        &(struct dg_message){
            .type = DG_MSG_BALLAST, .ballast = {size}, .payload = bytes, .payload_size = size});
    free(bytes);
}

/* An answer of no size asks the leader to stop. */
static void hear_ballast(struct neighbour *neighbour, const struct dg_message *message,
                         uint64_t arrival_ns)
{
    const unsigned size = message->ballast.size;

    if (message->payload_size > 0)
        dg_courier_send(
            neighbour->neighbours->courier, neighbour->peer,
            &(struct dg_message){.type = DG_MSG_BALLAST,
                                 .ballast = {is_idle(neighbour->neighbours) ? size : 0}});
    else if (neighbour->bandwidth.size > 0 && size == neighbour->bandwidth.size &&
             dg_bandwidth_hear(&neighbour->bandwidth, arrival_ns,
                               dg_echo_least_ns(&neighbour->echo)))
        send_ballast(neighbour);
    else if (neighbour->leads)
        finish(neighbour);
}

static void lead_round(void *context)
{
    struct neighbour *neighbour = context;
    const bool has_samples = neighbour->echo.taken >= neighbour->goal;

    if (has_samples && neighbour->wants_ballast) {
        after(neighbour, BALLAST_WAIT_NS, finish);
        send_ballast(neighbour);
        return;
    }
    if (has_samples || dg_now_ns() >= neighbour->give_up_ns) {
        finish(neighbour);
        return;
    }
    if (neighbour->echo.awaited_step != 0) /* the last round was lost, or needs more time */
        neighbour->wait_ns = DG_MIN(2 * neighbour->wait_ns, LONGEST_WAIT_NS);
    after(neighbour, neighbour->wait_ns, lead_round);
    send_probe(neighbour, dg_echo_lead(&neighbour->echo, !neighbour->is_warm, dg_now_ns()));
}

/* By peer, since the office gives a slave a new number whenever it has been forgotten. */
static struct neighbour *find_or_add(struct dg_neighbours *neighbours, const char *card)
{
    dg_peer peer;

    if (dg_office_introduce(neighbours->courier->office, card, &peer, NULL) < 0)
        return NULL;

    struct neighbour *neighbour = dg_map_get(&neighbours->by_peer, peer);
    if (neighbour)
        return neighbour;
    neighbour = calloc(1, sizeof *neighbour);
    if (!neighbour || dg_map_put(&neighbours->by_peer, peer, neighbour) < 0) {
        free(neighbour);
        dg_courier_forget(neighbours->courier, peer);
        return NULL;
    }
    neighbour->neighbours = neighbours;
    neighbour->peer = peer;
    return neighbour;
}

void dg_neighbours_measure(struct dg_neighbours *neighbours, const struct dg_measure *request)
{
    struct neighbour *neighbour = find_or_add(neighbours, request->card);

    if (!neighbour) /* the master gives up waiting, and asks again some other time */
        return;
    neighbour->id = request->slave;
    neighbour->goal = neighbour->echo.taken + DG_ECHO_SAMPLES;
    neighbour->leads = request->lead;
    neighbour->wants_ballast = request->ballast;
    neighbour->bandwidth = (struct dg_bandwidth_run){0};
    neighbour->is_warm = false;
    neighbour->wait_ns = FIRST_WAIT_NS;
    neighbour->give_up_ns = dg_now_ns() + GIVE_UP_NS;
    /* The pause lets the follower hear of us first. */
    if (request->lead)
        after(neighbour, PAUSE_NS, lead_round);
    else
        after(neighbour, LINGER_NS, forget);
}

static void hear_probe(struct neighbour *neighbour, const struct dg_probe *probe,
                       uint64_t arrival_ns)
{
    const uint64_t taken = neighbour->echo.taken;
    struct dg_probe answer;
    const bool answers = dg_echo_hear(&neighbour->echo, probe, arrival_ns, dg_now_ns(), &answer);

    if (answers)
        send_probe(neighbour, answer);
    if (answers && probe->step == 2 && neighbour->leads) {
        neighbour->is_warm = true;
        after(neighbour, PAUSE_NS, lead_round);
    }
    /* To spare the master, a leader reports its first sample, and a follower its last few. */
    if (neighbour->echo.taken > taken &&
        (neighbour->leads ? taken == 0 : taken + 2 >= neighbour->goal))
        report(neighbour, false);
}

void dg_neighbours_hear(struct dg_neighbours *neighbours, dg_peer from,
                        const struct dg_message *message, uint64_t arrival_ns)
{
    struct neighbour *neighbour = dg_map_get(&neighbours->by_peer, from);

    if (neighbour && message->type == DG_MSG_PROBE)
        hear_probe(neighbour, &message->probe, arrival_ns);
    else if (neighbour && message->type == DG_MSG_BALLAST)
        hear_ballast(neighbour, message, arrival_ns);
}

void dg_neighbours_drop(struct dg_neighbours *neighbours)
{
    size_t cursor = 0;

    for (struct neighbour *neighbour; (neighbour = dg_map_next(&neighbours->by_peer, &cursor));) {
        if (neighbour->leads)
            report(neighbour, true);
        dg_courier_forget(neighbours->courier, neighbour->peer);
    }
    dg_neighbours_free(neighbours);
}

void dg_neighbours_free(struct dg_neighbours *neighbours)
{
    size_t cursor = 0;

    for (struct neighbour *neighbour; (neighbour = dg_map_next(&neighbours->by_peer, &cursor));) {
        dg_timer_stop(&neighbour->timer);
        free(neighbour);
    }
    dg_map_free(&neighbours->by_peer);
}

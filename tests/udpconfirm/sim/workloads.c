#include "sim/workloads.h"

#include <math.h>
#include <stdlib.h>

enum {
    STREAM_WINDOW = 8,
    FLOOD_WINDOW = 64,
    FULL_PAYLOAD = 1435,
    FULL_FRAME = 1538,
};

#define PATIENCE_NS (600 * DG_SECOND)

#define DESKTOP                                                                                    \
    {                                                                                              \
        .packet_ns = 1000, .wake_ns = 60 * DG_US, .stall_every_ns = 500 * DG_MS, .stall_ns = DG_MS \
    }

/* Limited by its processors, to 2.4 GB/s, and often kept from them. */
const struct sim_network sim_clean = {
    "clean",
    {.delay_ns = 5 * DG_US},
    {.packet_ns = 600, .wake_ns = 50 * DG_US, .stall_every_ns = 50 * DG_MS, .stall_ns = 2 * DG_MS}};
const struct sim_network sim_lan = {"lan", {1000, 10 * DG_MS, .delay_ns = 30 * DG_US}, DESKTOP};
const struct sim_network sim_wifi = {"wifi", {200, 20 * DG_MS, 2 * DG_MS, .loss = 0.01}, DESKTOP};
const struct sim_network sim_wan = {"wan", {200, 40 * DG_MS, 20 * DG_MS, .loss = 0.01}, DESKTOP};
const struct sim_network sim_bad = {"bad", {50, 40 * DG_MS, 20 * DG_MS, .loss = 0.05}, DESKTOP};

struct sim_network sim_network_of(double mbit, double rtt_ms, double queue_ms, double loss)
{
    return (struct sim_network){
        .wire = {mbit, (uint64_t)(queue_ms * 1e6), (uint64_t)(rtt_ms / 2 * 1e6), .loss = loss},
        .host = DESKTOP};
}

double sim_ceiling(const struct sim_wire *wire)
{
    const double mbit = wire->policer_mbit > 0 ? wire->policer_mbit : wire->mbit;

    return mbit / 8 * FULL_PAYLOAD / FULL_FRAME * (1 - wire->loss);
}

static void await_messages(struct sim_end *end, uint64_t count)
{
    const uint64_t limit_ns = end->sim->now_ns + PATIENCE_NS;

    while (end->inboxes[0].messages < count)
        assert_true(sim_step(end->sim, limit_ns));
}

static void send_and_await(struct sim_end *end, size_t size)
{
    const uint64_t count = end->peer->inboxes[0].messages;

    sim_send(end, 0, size);
    await_messages(end->peer, count + 1);
}

static void lend(struct sim_end *end, size_t size)
{
    assert_int_equal(sim_post(end, (struct sim_message){.size = size, .is_lent = true}), 0);
}

static void feed_batch(struct sim_end *end)
{
    for (uint64_t *left = end->context; *left > 0 && end->lent < STREAM_WINDOW; --*left)
        lend(end, DG_MIB);
}

static double time_batch(struct sim *sim, uint64_t count)
{
    for (int i = 0; i < 2; i++) {
        send_and_await(sim->a, 8);
        send_and_await(sim->b, 8);
    }

    const uint64_t start_ns = sim->now_ns, total = sim->b->inboxes[0].messages + count;
    sim->a->program = feed_batch;
    sim->a->context = &count;
    sim_wake(sim->a);
    await_messages(sim->b, total);
    sim->a->program = NULL;
    sim->a->context = NULL;
    send_and_await(sim->b, 0);
    return (double)(sim->now_ns - start_ns) / 1e9;
}

double sim_stream(struct sim *sim, double seconds)
{
    double spent = 0, done = 0;

    for (double count = 1; count >= 1 && spent <= 0.9 * seconds;) {
        const double batch_s = time_batch(sim, (uint64_t)count);

        spent += batch_s;
        done += count;
        count = floor(DG_MIN((seconds - spent) / batch_s * count, 4 * count));
    }
    return done * DG_MIB / spent / 1e6;
}

static void feed_for_ever(struct sim_end *end)
{
    while (dg_link_backlog(end->link, 0) < FLOOD_WINDOW * DG_MIB / 4)
        lend(end, DG_MIB / 4);
}

void sim_flood(struct sim_end *end)
{
    end->program = feed_for_ever;
    sim_wake(end);
}

static struct sim_end *start_flow(struct sim *sim, const struct dg_congestion_type *type)
{
    const struct dg_link_path path = {.largest_datagram = SIM_ETHERNET,
                                      .rtt_guess_ns = 2 * sim->forward.delay_ns,
                                      .congestion = type};
    struct sim_end *end = sim_connect(sim, &path, NULL);

    if (type) /* TCP runs in the kernel, which is never late */
        end->host = end->peer->host = (struct sim_host){0};
    sim_flood(end);
    return end->peer;
}

struct sim_shares sim_compete(const struct sim_network *network, struct sim_contest contest,
                              uint64_t seed)
{
    struct sim *sim = sim_create(network, seed);
    struct sim_inbox *first = start_flow(sim, contest.first)->inboxes;

    sim_run_for(sim, (uint64_t)(contest.late_s * 1e9));

    struct sim_inbox *second = start_flow(sim, contest.second)->inboxes;
    sim_run_for(sim, (uint64_t)(contest.settle_s * 1e9));
    first->bytes = second->bytes = 0;
    sim_run_for(sim, (uint64_t)(contest.measure_s * 1e9));

    const double total = (double)(first->bytes + second->bytes);
    const struct sim_shares shares = {(double)first->bytes / total, (double)second->bytes / total,
                                      total / 1e6 / contest.measure_s / sim_ceiling(&sim->forward)};
    sim_free(sim);
    return shares;
}

static int ascending(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;

    return (x > y) - (x < y);
}

/* Frees the samples. */
static struct sim_times summarise(double *samples_ms, size_t count)
{
    struct sim_times times = {0};

    qsort(samples_ms, count, sizeof *samples_ms, ascending);
    for (size_t i = 0; i < count; i++)
        times.mean_ms += samples_ms[i] / (double)count;
    times.median_ms = samples_ms[count / 2];
    times.p99_ms = samples_ms[count * 99 / 100];
    free(samples_ms);
    return times;
}

struct sim_times sim_ping_pong(struct sim *sim, size_t size, size_t count)
{
    double *samples_ms = sim_allocate(count * sizeof *samples_ms);

    for (size_t i = 0; i < count; i++) {
        const uint64_t start_ns = sim->now_ns;

        send_and_await(sim->a, size);
        send_and_await(sim->b, size);
        samples_ms[i] = (double)(sim->now_ns - start_ns) / 2e6;
    }
    return summarise(samples_ms, count);
}

struct exchange {
    size_t messages, size;
    uint64_t total;
};

/* The ends that share a wire belong to one program. */
static void exchange_step(struct sim_end *end)
{
    const struct exchange *exchange = end->context;
    const struct sim *sim = end->sim;
    const size_t side = end->wire == &sim->back;

    for (size_t i = side; i < sim->end_count; i += 2)
        if (end->sent_messages == exchange->total ||
            sim->ends[i]->inboxes[0].messages < end->sent_messages)
            return;
    for (size_t i = side; i < sim->end_count; i += 2)
        for (size_t sent = 0; sent < exchange->messages; sent++)
            sim_send(sim->ends[i], 0, exchange->size);
}

static void set_program(struct sim *sim, void (*program)(struct sim_end *end), void *context)
{
    for (size_t i = 0; i < sim->end_count; i++) {
        sim->ends[i]->program = program;
        sim->ends[i]->context = context;
        sim_wake(sim->ends[i]);
    }
}

struct sim_times sim_exchange(struct sim *sim, size_t messages, size_t size, size_t steps)
{
    const uint64_t before = sim->a->sent_messages;
    struct exchange exchange = {messages, size, before + messages * steps};
    double *samples_ms = sim_allocate(steps * sizeof *samples_ms);

    set_program(sim, exchange_step, &exchange);
    for (size_t step = 0; step < steps; step++) {
        const uint64_t start_ns = sim->now_ns;

        for (size_t i = 0; i < sim->end_count; i++)
            await_messages(sim->ends[i], before + (step + 1) * messages);
        samples_ms[step] = (double)(sim->now_ns - start_ns) / 1e6;
    }
    set_program(sim, NULL, NULL);
    return summarise(samples_ms, steps);
}

double sim_transfer_ms(struct sim *sim, size_t size)
{
    const uint64_t count = sim->b->inboxes[0].messages;

    lend(sim->a, size);
    await_messages(sim->b, count + 1);
    return (double)sim->b->inboxes[0].latency_ns / 1e6;
}

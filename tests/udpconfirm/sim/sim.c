/* The simulator's clock: packets on their way, and hosts that take turns. */
#include "sim/sim.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/prng.h"
#include "sim/messages.h"

enum {
    BATCH = 64, /* packets that a host reads, and then writes, in one turn */
};

#define QUIET_LIMIT_NS (3600 * DG_SECOND)

struct datagram {
    struct dg_list node;
    struct sim_end *to;
    uint64_t number, seal;
    bool is_sealed; /* only where it may be damaged, to save time */
    size_t size;
    uint8_t bytes[];
};

struct sim_arrival {
    uint64_t at_ns, serial;
    struct datagram *datagram;
};

static void *resize(void *memory, size_t size)
{
    memory = reallocarray(memory, 1, size);
    if (!memory)
        abort();
    return memory;
}

void *sim_allocate(size_t size)
{
    return memset(resize(NULL, size), 0, size);
}

static bool is_earlier(const struct sim_arrival *a, const struct sim_arrival *b)
{
    return a->at_ns != b->at_ns ? a->at_ns < b->at_ns : a->serial < b->serial;
}

static void push_arrival(struct sim *sim, uint64_t at_ns, struct datagram *datagram)
{
    const struct sim_arrival arrival = {at_ns, sim->serial++, datagram};
    size_t i = sim->heap_count++;

    if (i == sim->heap_capacity) {
        sim->heap_capacity = 2 * i + BATCH;
        sim->heap = resize(sim->heap, sim->heap_capacity * sizeof arrival);
    }
    for (; i > 0 && is_earlier(&arrival, &sim->heap[(i - 1) / 2]); i = (i - 1) / 2)
        sim->heap[i] = sim->heap[(i - 1) / 2];
    sim->heap[i] = arrival;
}

static struct datagram *pop_arrival(struct sim *sim)
{
    struct datagram *first = sim->heap[0].datagram;
    const struct sim_arrival last = sim->heap[--sim->heap_count];
    size_t i = 0;

    for (size_t child = 1; child < sim->heap_count; i = child, child = 2 * i + 1) {
        if (child + 1 < sim->heap_count && is_earlier(&sim->heap[child + 1], &sim->heap[child]))
            child++;
        if (!is_earlier(&sim->heap[child], &last))
            break;
        sim->heap[i] = sim->heap[child];
    }
    sim->heap[i] = last;
    return first;
}

/* Stands in for the seal: any one changed byte changes it. */
static uint64_t checksum(const struct datagram *datagram)
{
    uint32_t sum = 0;

    for (size_t i = 0; i < datagram->size; i++)
        sum += datagram->bytes[i];
    return datagram->number + sum;
}

static void transmit(struct sim_end *end, uint64_t number, const uint8_t *bytes, size_t size)
{
    struct sim *sim = end->sim;
    const uint64_t at_ns =
        sim_wire_carry(end->wire, &sim->random, end->busy_until_ns, size + DG_SEAL_SIZE);

    if (at_ns == DG_NEVER)
        return;

    struct datagram *datagram = resize(NULL, sizeof *datagram + size);
    *datagram = (struct datagram){.to = end->peer, .number = number, .size = size};
    memcpy(datagram->bytes, bytes, size);
    if (end->wire->corruption > 0) {
        datagram->is_sealed = true;
        datagram->seal = checksum(datagram);
        if (sim_chance(&sim->random, end->wire->corruption))
            datagram->bytes[dg_prng_below(&sim->random, size)] ^= 0x10;
    }
    push_arrival(sim, at_ns, datagram);
}

static void wake_by(struct sim_end *end, uint64_t at_ns)
{
    if (at_ns >= end->due_ns)
        return;
    if (at_ns > end->busy_until_ns && end->host.wake_ns)
        at_ns += dg_prng_below(&end->sim->random, end->host.wake_ns);
    end->due_ns = DG_MIN(end->due_ns, DG_MAX(at_ns, end->busy_until_ns));
}

void sim_wake(struct sim_end *end)
{
    end->due_ns = DG_MIN(end->due_ns, DG_MAX(end->sim->now_ns, end->busy_until_ns));
}

static void arrive(struct datagram *datagram)
{
    struct sim_end *end = datagram->to;

    if (end->host.buffer_packets && end->socket_packets >= end->host.buffer_packets) {
        end->buffer_drops++;
        free(datagram);
        return;
    }
    dg_list_append(&end->socket, &datagram->node);
    end->socket_packets++;
    wake_by(end, end->sim->now_ns);
}

static void read_batch(struct sim_end *end)
{
    for (size_t i = 0; i < BATCH && end->socket_packets > 0; i++, end->socket_packets--) {
        struct datagram *datagram = DG_OWNER(dg_list_pop(&end->socket), struct datagram, node);

        end->busy_until_ns += end->host.packet_ns;
        if (!datagram->is_sealed || datagram->seal == checksum(datagram)) {
            const int rc = dg_link_input(end->link, end->sim->now_ns, datagram->number,
                                         datagram->bytes, datagram->size);

            if (rc != -EALREADY && rc != -ENOBUFS && !end->sim->links_may_end)
                assert_int_equal(rc, 0);
        }
        free(datagram);
    }
}

/* Returns whether that was all. */
static bool write_batch(struct sim_end *end)
{
    uint8_t bytes[SIM_JUMBO];
    uint64_t number;

    for (size_t i = 0; i < BATCH; i++) {
        const size_t size = dg_link_output(end->link, end->sim->now_ns, bytes, &number);

        if (size == 0)
            return true;
        end->busy_until_ns += end->host.packet_ns;
        transmit(end, number, bytes, size);
        if (sim_chance(&end->sim->random, end->wire->duplication))
            transmit(end, number, bytes, size);
    }
    return false;
}

static bool stalls(struct sim_end *end)
{
    struct sim *sim = end->sim;

    if (!end->host.stall_every_ns || sim->now_ns < end->next_stall_ns)
        return false;
    end->due_ns = sim->now_ns + dg_prng_below(&sim->random, 2 * end->host.stall_ns);
    end->busy_until_ns = end->due_ns;
    end->next_stall_ns = end->due_ns + dg_prng_below(&sim->random, 2 * end->host.stall_every_ns);
    return true;
}

static void take_turn(struct sim_end *end)
{
    const uint64_t now_ns = end->sim->now_ns;

    if (stalls(end))
        return;
    end->busy_until_ns = now_ns;
    read_batch(end);
    if (end->program)
        end->program(end);

    const bool is_done = write_batch(end);
    end->due_ns = DG_NEVER;
    if (!is_done || end->socket_packets > 0) {
        sim_wake(end);
        return;
    }
    assert_true(dg_link_deadline_ns(end->link) > now_ns); /* or its user would spin */
    wake_by(end, dg_link_deadline_ns(end->link));
}

bool sim_step(struct sim *sim, uint64_t limit_ns)
{
    const uint64_t arrival_ns = sim->heap_count > 0 ? sim->heap[0].at_ns : DG_NEVER;
    struct sim_end *first = sim->a;

    for (size_t i = 1; i < sim->end_count; i++)
        if (sim->ends[i]->due_ns < first->due_ns)
            first = sim->ends[i];
    if (DG_MIN(arrival_ns, first->due_ns) > limit_ns)
        return false;
    sim->now_ns = DG_MIN(arrival_ns, first->due_ns);
    if (arrival_ns <= first->due_ns)
        arrive(pop_arrival(sim));
    else
        take_turn(first);
    return true;
}

void sim_run_for(struct sim *sim, uint64_t duration_ns)
{
    const uint64_t limit_ns = sim->now_ns + duration_ns;

    while (sim_step(sim, limit_ns))
        continue;
    sim->now_ns = limit_ns;
}

void sim_run_until_quiet(struct sim *sim)
{
    const uint64_t limit_ns = sim->now_ns + QUIET_LIMIT_NS;

    while (sim_step(sim, DG_NEVER - 1))
        assert_true(sim->now_ns < limit_ns);
}

struct sim *sim_create(const struct sim_network *network, uint64_t seed)
{
    struct sim *sim = sim_allocate(sizeof *sim);

    sim->random = seed;
    sim->forward = sim->back = network->wire;
    sim->host = network->host;
    return sim;
}

static struct sim_end *add_end(struct sim *sim, struct sim_wire *wire,
                               const struct dg_link_path *path, struct dg_link_options options)
{
    struct sim_end *end = sim_allocate(sizeof *end);

    *end = (struct sim_end){.sim = sim, .wire = wire, .host = sim->host, .due_ns = sim->now_ns};
    end->next_stall_ns = sim->now_ns + sim->host.stall_every_ns;
    dg_list_init(&end->socket);
    for (size_t i = 0; i < DG_LANES; i++)
        dg_list_init(&end->inboxes[i].expected);
    options.receiver = (struct dg_receiver){sim_check_piece, end};
    end->link = dg_link_create_with(&options);
    assert_non_null(end->link);
    dg_link_set_path(end->link, path);
    assert_true(sim->end_count < SIM_END_LIMIT);
    sim->ends[sim->end_count++] = end;
    return end;
}

struct sim_end *sim_connect(struct sim *sim, const struct dg_link_path *path,
                            const struct dg_link_options *options)
{
    /* The handshake has measured the round trip. */
    const struct dg_link_path usual = {.largest_datagram = SIM_ETHERNET,
                                       .rtt_guess_ns = sim->forward.delay_ns + sim->back.delay_ns};
    const struct dg_link_options none = {0};
    struct sim_end *a = add_end(sim, &sim->forward, path ? path : &usual, none);
    struct sim_end *b = add_end(sim, &sim->back, path ? path : &usual, options ? *options : none);

    a->peer = b;
    b->peer = a;
    sim->a = sim->ends[0];
    sim->b = sim->ends[1];
    return a;
}

struct sim *sim_create_pair(const struct sim_network *network, uint64_t seed)
{
    struct sim *sim = sim_create(network, seed);

    sim_connect(sim, NULL, NULL);
    return sim;
}

static void free_end(struct sim_end *end)
{
    dg_link_free(end->link);
    assert_int_equal(end->lent, 0);
    DG_LIST_EACH (node, &end->socket)
        free(DG_OWNER(node, struct datagram, node));
    for (size_t i = 0; i < DG_LANES; i++)
        sim_inbox_free(&end->inboxes[i]);
    free(end);
}

void sim_free(struct sim *sim)
{
    for (size_t i = 0; i < sim->end_count; i++)
        free_end(sim->ends[i]);
    for (size_t i = 0; i < sim->heap_count; i++)
        free(sim->heap[i].datagram);
    free(sim->heap);
    free(sim);
}

struct dg_link_stats sim_stats(const struct sim_end *end)
{
    struct dg_link_stats stats;

    dg_link_stats(end->link, &stats);
    return stats;
}

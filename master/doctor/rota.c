#include "doctor/rota.h"

#include "base/clock.h"
#include "base/prng.h"

#define PATIENCE_NS ((DG_TRIAL_LIMIT_MS + 2000) * DG_MS)
#define LONGEST_SKEW_MS (UINT64_C(1) << 52)

enum {
    /* A long trial shows loss. A short one shows only the route and the MTU. */
    LONG_PINGS = 600,
    SHORT_PINGS = 4,
    SMALL_POOL = 12,   /* all of whose trials are long */
    LONG_DISTANCE = 3, /* in the ring of a larger one */
    LONG_WITH_MASTER = 16,
    /* What a host takes at once, where a short trial counts 1. */
    LONG_LOAD = 2,
    SLAVE_LOAD_LIMIT = 12,
    MASTER_LOAD_LIMIT = 64,
};

struct dg_rota_seat {
    unsigned host;
    size_t distance; /* of the last partner that it has led */
};

static size_t count_hosts(const struct dg_rota *rota, enum dg_standing least)
{
    size_t count = 0;

    for (size_t i = DG_MASTER_HOST + 1; i < rota->facts.host_count; i++)
        count += rota->facts.hosts[i].standing >= least;
    return count;
}

struct dg_examining dg_rota_progress(const struct dg_rota *rota)
{
    const size_t slaves = rota->has_ring ? rota->ring_size : count_hosts(rota, DG_HOST_WAITING);

    return (struct dg_examining){rota->facts.link_count, slaves * (slaves + 1) / 2};
}

bool dg_rota_init(struct dg_rota *rota, struct dg_host_facts *hosts, size_t host_count,
                  uint64_t seed, uint64_t end_ns, struct dg_arena *arena)
{
    *rota = (struct dg_rota){
        {.hosts = hosts, .host_count = host_count}, seed, end_ns, .next_host = DG_MASTER_HOST + 1};

    const uint64_t links = dg_rota_progress(rota).total;
    rota->link_limit = DG_MIN(links, DG_TRIED_LINK_LIMIT);
    rota->facts.links = dg_arena_array(arena, rota->link_limit + 1, sizeof *rota->facts.links);
    rota->ring = dg_arena_array(arena, host_count, sizeof *rota->ring);
    rota->loads = dg_arena_array(arena, host_count, sizeof *rota->loads);
    return !arena->failed;
}

static unsigned load_of(unsigned pings)
{
    return pings == LONG_PINGS ? LONG_LOAD : 1;
}

static const struct dg_appointment *book(struct dg_rota *rota, unsigned leader, unsigned follower,
                                         bool is_long, uint64_t now_ns)
{
    struct dg_appointment *appointment = &rota->running[rota->running_count++];

    *appointment = (struct dg_appointment){leader, follower, is_long ? LONG_PINGS : SHORT_PINGS,
                                           now_ns + PATIENCE_NS};
    rota->loads[leader] += load_of(appointment->pings);
    rota->loads[follower] += load_of(appointment->pings);
    return appointment;
}

static void strike_out(struct dg_rota *rota, struct dg_appointment *appointment)
{
    rota->loads[appointment->leader] -= load_of(appointment->pings);
    rota->loads[appointment->follower] -= load_of(appointment->pings);
    *appointment = rota->running[--rota->running_count];
}

static const struct dg_appointment *next_with_master(struct dg_rota *rota, uint64_t now_ns)
{
    while (rota->next_host < rota->facts.host_count &&
           rota->loads[DG_MASTER_HOST] < MASTER_LOAD_LIMIT) {
        const unsigned host = (unsigned)rota->next_host++;

        if (rota->facts.hosts[host].standing != DG_HOST_WAITING)
            continue;
        rota->facts.hosts[host].standing = DG_HOST_SILENT;
        return book(rota, host, DG_MASTER_HOST, rota->called++ < LONG_WITH_MASTER, now_ns);
    }
    return NULL;
}

static void form_ring(struct dg_rota *rota)
{
    for (unsigned host = DG_MASTER_HOST + 1; host < rota->facts.host_count; host++) {
        if (rota->facts.hosts[host].standing != DG_HOST_EXAMINED)
            continue;

        const size_t place = dg_prng_below(&rota->seed, rota->ring_size + 1);
        rota->ring[rota->ring_size++] = rota->ring[place];
        rota->ring[place] = (struct dg_rota_seat){.host = host};
    }
    rota->has_ring = true;
}

/* The seat's next partner, or NULL. Of two seats that are opposite, the first leads. */
static const struct dg_rota_seat *partner_of(struct dg_rota *rota, size_t place)
{
    struct dg_rota_seat *seat = &rota->ring[place];
    const size_t farthest = (rota->ring_size - (place >= rota->ring_size / 2)) / 2;

    for (; seat->distance < farthest; seat->distance++) {
        const struct dg_rota_seat *other =
            &rota->ring[(place + seat->distance + 1) % rota->ring_size];

        if (rota->facts.hosts[seat->host].standing == DG_HOST_EXAMINED &&
            rota->facts.hosts[other->host].standing == DG_HOST_EXAMINED)
            return other;
    }
    return NULL;
}

static const struct dg_appointment *next_pair(struct dg_rota *rota, uint64_t now_ns)
{
    for (size_t i = 0; i < rota->ring_size; i++) {
        const size_t place = rota->cursor++ % rota->ring_size;
        struct dg_rota_seat *seat = &rota->ring[place];
        const struct dg_rota_seat *other = partner_of(rota, place);

        if (!other || DG_MAX(rota->loads[seat->host], rota->loads[other->host]) >= SLAVE_LOAD_LIMIT)
            continue;
        seat->distance++;
        return book(rota, seat->host, other->host,
                    rota->ring_size <= SMALL_POOL || seat->distance <= LONG_DISTANCE, now_ns);
    }
    return NULL;
}

const struct dg_appointment *dg_rota_next(struct dg_rota *rota, uint64_t now_ns)
{
    if (now_ns >= rota->end_ns || rota->running_count == DG_TRIALS_AT_ONCE ||
        rota->facts.link_count + rota->running_count >= rota->link_limit)
        return NULL;
    if (!rota->has_ring) {
        const struct dg_appointment *appointment = next_with_master(rota, now_ns);

        if (appointment || rota->running_count > 0)
            return appointment;
        form_ring(rota);
    }
    return next_pair(rota, now_ns);
}

static void note_checkup(struct dg_host_facts *host, const struct dg_tried *tried)
{
    host->standing = DG_HOST_EXAMINED;
    host->vitals = tried->vitals;
    host->reaches_master_by_udp = dg_route_is_udp(tried->link.route) || tried->link.unsettled;
    host->ahead_ms = (int64_t)DG_MIN(tried->ahead_ms, LONGEST_SKEW_MS) -
                     (int64_t)DG_MIN(tried->behind_ms, LONGEST_SKEW_MS);
    host->clock_doubt_ms = tried->link.rtt_us / 2 / 1000;
}

bool dg_rota_record(struct dg_rota *rota, unsigned leader, unsigned follower,
                    const struct dg_tried *tried)
{
    for (size_t i = 0; i < rota->running_count; i++) {
        if (rota->running[i].leader != leader || rota->running[i].follower != follower)
            continue;
        strike_out(rota, &rota->running[i]);
        if (follower == DG_MASTER_HOST && tried->link.route == DG_ROUTE_NONE)
            return true;
        if (follower == DG_MASTER_HOST)
            note_checkup(&rota->facts.hosts[leader], tried);
        if (!tried->link.unsettled)
            rota->facts.links[rota->facts.link_count++] =
                (struct dg_tried_link){{follower, leader}, tried->link};
        return true;
    }
    return false;
}

void dg_rota_expire(struct dg_rota *rota, uint64_t now_ns)
{
    for (size_t i = rota->running_count; i-- > 0;)
        if (rota->running[i].due_ns <= now_ns)
            strike_out(rota, &rota->running[i]);
}

void dg_rota_lose(struct dg_rota *rota, unsigned host)
{
    struct dg_facts *facts = &rota->facts;

    facts->hosts[host] = (struct dg_host_facts){facts->hosts[host].name, .standing = DG_HOST_LOST};
    for (size_t i = rota->running_count; i-- > 0;)
        if (rota->running[i].leader == host || rota->running[i].follower == host)
            strike_out(rota, &rota->running[i]);
    for (size_t i = facts->link_count; i-- > 0;)
        if (facts->links[i].ends[0] == host || facts->links[i].ends[1] == host)
            facts->links[i] = facts->links[--facts->link_count];
}

bool dg_rota_is_over(const struct dg_rota *rota)
{
    return rota->running_count == 0;
}

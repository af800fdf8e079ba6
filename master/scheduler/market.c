#include "scheduler/market.h"

#include <stdlib.h>

#include <deskgrid/matchmaking.h>

#include "scheduler/bag.h"

enum {
    RIVALS_SEARCHED = 256, /* of all users' jobs, for a batch */
};

const char *const dg_policy_names[] = {"spread",         "first", "least-difference",
                                       "least-distance", "batch", NULL};

struct candidate {
    struct dg_pool_slave *slave;
    uint64_t distance_ns;
};

/* An offer that the bag has won, for as long as nobody else takes from it. */
struct match {
    const struct dg_pool_slave *slave;
    unsigned used_slots;
};

struct round {
    struct dg_job *job;
    struct candidate *candidates;
    struct dg_resources *offers, *requests;
    size_t offer_count, request_count;
    size_t *offer_of;
    struct dg_arena arena;
};

static bool is_on_offer(const struct dg_job *job, const struct dg_pool_slave *slave)
{
    return dg_slave_room(slave, job->spec, slave->used) > 0 && dg_job_may_use(job, slave) &&
           dg_bag_gains_from(job, slave) && dg_bag_can_sit(job, slave);
}

static int by_distance_and_age(const void *one, const void *other)
{
    const struct candidate *a = one, *b = other;

    if (a->distance_ns != b->distance_ns)
        return a->distance_ns < b->distance_ns ? -1 : 1;
    return (a->slave->vacancy_number > b->slave->vacancy_number) -
           (a->slave->vacancy_number < b->slave->vacancy_number);
}

static double left_of(uint64_t whole, uint64_t used)
{
    return (double)(whole - DG_MIN(used, whole));
}

/* All of a bag's requests come from one host, so the least distance is the first match among offers
 * in order of distance. That spares a table of all pairs. */
static void list_offers(struct round *round, const struct dg_opening *open, size_t count,
                        uint64_t *distances_ns)
{
    const struct dg_scheduler *scheduler = round->job->scheduler;

    if (scheduler->policy == DG_POLICY_LEAST_DISTANCE)
        scheduler->effects->describe_distances(round->job, open, count, distances_ns);
    for (size_t i = 0; i < count; i++)
        if (is_on_offer(round->job, open[i].slave))
            round->candidates[round->offer_count++] =
                (struct candidate){open[i].slave, distances_ns[i]};
    qsort(round->candidates, round->offer_count, sizeof *round->candidates, by_distance_and_age);
    for (size_t i = 0; i < round->offer_count; i++) {
        const struct dg_pool_slave *slave = round->candidates[i].slave;

        round->offers[i] =
            (struct dg_resources){left_of(slave->slots, slave->used.slots),
                                  left_of(slave->machine.memory, slave->used.memory),
                                  left_of(slave->kb_per_s, slave->used.kb_per_s),
                                  left_of(slave->disk, slave->used.disk), .expiry = UINT64_MAX};
    }
}

/* No bag has more than there are offers, nor all together more than twice that. */
static void add_requests(struct round *round, const struct dg_job *job)
{
    const struct dg_bag *bag = job->bag;
    const struct dg_portion each = dg_spec_resources(job->spec, 1);
    size_t seats = (size_t)bag->fresh + bag->waiting + bag->claims - bag->seats;

    if (bag->array.at_once > 0)
        seats = DG_MIN(seats, bag->array.at_once - DG_MIN(bag->seats, bag->array.at_once));
    for (seats = DG_MIN(seats, round->offer_count);
         seats > 0 && round->request_count < 2 * round->offer_count; seats--)
        round->requests[round->request_count++] =
            (struct dg_resources){each.slots, (double)each.memory, (double)each.kb_per_s,
                                  (double)each.disk, .expiry = UINT64_MAX};
}

/* The bags that the review has yet to serve. */
static void add_rivals(struct round *round)
{
    unsigned searched = 0;

    DG_LIST_EACH (of_user, &round->job->scheduler->accounts) {
        const struct dg_queue *queue = &DG_OWNER(of_user, struct dg_account, node)->queue;

        for (size_t i = queue->cursor; i < queue->count && searched++ < RIVALS_SEARCHED; i++) {
            const struct dg_job *job = queue->entries[i].job;

            if (job != round->job && job->bag && dg_bag_wants_seat(job))
                add_requests(round, job);
        }
    }
}

/* The bag keeps what the first `own` requests get, with the first last. */
static void match(struct round *round, const char *policy, size_t own)
{
    const struct dg_match_round market = {policy, .offers = round->offers, round->requests,
                                          round->offer_count, round->request_count};

    if (dg_match(&market, round->offer_of, NULL) < 0)
        return;
    while (own-- > 0) {
        if (round->offer_of[own] >= round->offer_count)
            continue;

        const struct dg_pool_slave *slave = round->candidates[round->offer_of[own]].slave;
        dg_buffer_append(&round->job->bag->matches, &(struct match){slave, slave->used.slots},
                         sizeof(struct match));
    }
}

static void hold_round(struct round *round)
{
    const enum dg_policy policy = round->job->scheduler->policy;

    add_requests(round, round->job);

    const size_t own = round->request_count;
    if (policy == DG_POLICY_BATCH)
        add_rivals(round);
    match(round, dg_policy_names[policy == DG_POLICY_LEAST_DISTANCE ? DG_POLICY_FIRST : policy],
          own);
    if (policy != DG_POLICY_BATCH || round->job->bag->matches.size > 0)
        return;
    round->request_count = own; /* it is this bag's turn, even if that serves fewer */
    match(round, dg_policy_names[DG_POLICY_LEAST_DIFFERENCE], own);
}

static void find_matches(struct dg_job *job, const struct dg_opening *open, size_t count)
{
    struct round round = {.job = job};
    uint64_t *distances_ns = dg_arena_array(&round.arena, count, sizeof *distances_ns);

    round.candidates = dg_arena_array(&round.arena, count, sizeof *round.candidates);
    round.offers = dg_arena_array(&round.arena, count, sizeof *round.offers);
    round.requests = dg_arena_array(&round.arena, 2 * count, sizeof *round.requests);
    round.offer_of = dg_arena_array(&round.arena, 2 * count, sizeof *round.offer_of);
    if (!round.arena.failed)
        list_offers(&round, open, count, distances_ns);
    if (round.offer_count > 0)
        hold_round(&round);
    dg_arena_free(&round.arena);
}

static size_t take_match(struct dg_job *job, const struct dg_opening *open, size_t count)
{
    struct dg_buffer *matches = &job->bag->matches;

    while (matches->size > 0) {
        matches->size -= sizeof(struct match);

        const struct match *last = (const void *)(matches->data + matches->size);
        if (last->slave->used.slots != last->used_slots || !is_on_offer(job, last->slave))
            continue;
        for (size_t i = 0; i < count; i++)
            if (open[i].slave == last->slave)
                return i;
    }
    return count;
}

size_t dg_market_choose(struct dg_job *job, const struct dg_opening *open, size_t count)
{
    struct dg_bag *bag = job->bag;

    if (bag->matched_in != job->scheduler->reviews)
        dg_buffer_free(&bag->matches);
    bag->matched_in = job->scheduler->reviews;

    const size_t index = take_match(job, open, count);
    if (index < count)
        return index;
    find_matches(job, open, count);
    return take_match(job, open, count);
}

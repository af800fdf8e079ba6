/* A host's "ball" is the slots nearest to it that hold the job, and its cost is the sum of their
 * distances. The list grows round the host with the cheapest ball. */
#include "placement/best/shortlist.h"

#include <errno.h>

#include "placement/entries.h"

enum {
    TRIED_CENTRES = 6, /* spread over the pool, and then as many promising ones */
    SPARE_HOSTS = 8,
    FAR = 8, /* times the job's own radius */
};

struct ball {
    uint32_t centre;
    double cost, radius_us;
};

struct narrowing {
    const struct dg_problem *problem;
    const struct dg_shortlist *all;
    double ranks;
    double *slots, *handicap_us, *bound; /* for each host */
    struct dg_entry *entries, *centres;
    struct ball best;
};

int dg_shortlist_all(struct dg_shortlist *list, const struct dg_problem *problem,
                     struct dg_arena *arena)
{
    const struct dg_hosts *hosts = problem->hosts;

    *list = (struct dg_shortlist){dg_arena_array(arena, hosts->count, sizeof *list->hosts), 0,
                                  dg_arena_array(arena, hosts->count, sizeof *list->slowness)};
    if (arena->failed)
        return -ENOMEM;
    dg_hosts_slowness(hosts, list->slowness);
    for (uint32_t host = 0; host < hosts->count; host++)
        if (hosts->slots[host] > 0)
            list->hosts[list->count++] = host;
    return 0;
}

static double distance_us(const struct narrowing *n, uint32_t from, uint32_t to)
{
    return dg_delay_latency_us(&n->problem->delays, from, to) + n->handicap_us[to];
}

static void try_centre(struct narrowing *n, uint32_t centre)
{
    struct ball ball = {centre, 0, 0};

    for (uint32_t i = 0; i < n->all->count; i++) {
        const uint32_t host = n->all->hosts[i];

        n->entries[i] =
            (struct dg_entry){distance_us(n, centre, host), host, (unsigned)n->slots[host]};
    }
    for (size_t i = dg_entries_select(n->entries, n->all->count, (uint64_t)n->ranks); i-- > 0;) {
        ball.cost += n->entries[i].score * n->entries[i].slots;
        ball.radius_us = DG_MAX(ball.radius_us, n->entries[i].score);
    }
    if (ball.cost < n->best.cost || n->best.radius_us < 0)
        n->best = ball;
}

/* No more than the cost of the host's ball, whatever the radius, and far quicker to work out. */
static double bound_ball(const struct narrowing *n, uint32_t centre, double radius_us)
{
    const double *row = dg_square_row(&n->problem->hosts->latency_us, centre);
    const double worst_us = n->problem->delays.worst_latency_us;
    double saving = 0;

#pragma omp simd reduction(+ : saving)
    for (size_t host = 0; host < n->problem->hosts->count; host++) {
        const double inside = radius_us - n->handicap_us[host] - dg_cell_value(row[host], worst_us);

        saving += n->slots[host] * (inside + fabs(inside));
    }
    return n->ranks * radius_us - saving / 2;
}

static void find_centre(struct narrowing *n)
{
    const struct dg_shortlist *all = n->all;

    for (uint32_t i = 0; i < all->count; i += all->count / TRIED_CENTRES + 1)
        try_centre(n, all->hosts[i]);
    for (uint32_t i = 0; i < all->count; i++) {
        const uint32_t host = all->hosts[i];

        n->bound[host] = bound_ball(n, host, n->best.radius_us);
        n->centres[i] = (struct dg_entry){n->bound[host], host, 1};
    }
    for (size_t i = dg_entries_select(n->centres, all->count, TRIED_CENTRES); i-- > 0;)
        if (n->centres[i].score < n->best.cost)
            try_centre(n, n->centres[i].number);
}

/* Finishes one cluster before it starts another, and prefers hosts in crowded places. An entry's
 * score is the sum of its distances to the chosen hosts. */
static size_t find_next(const struct narrowing *n, size_t count, uint32_t newest, uint32_t chosen)
{
    double lowest = INFINITY;
    size_t next = 0;

    for (size_t i = 0; i < count; i++) {
        struct dg_entry *entry = &n->entries[i];

        entry->score += distance_us(n, newest, entry->number);
        const double score = entry->score / chosen + n->bound[entry->number] / n->ranks / 2;
        if (score < lowest) {
            lowest = score;
            next = i;
        }
    }
    return next;
}

static void grow(struct dg_shortlist *list, const struct narrowing *n)
{
    const uint32_t centre = n->best.centre;
    uint32_t needed = 0;
    double slots = 0;
    size_t count = 0;

    for (uint32_t i = 0; i < n->all->count; i++) {
        const uint32_t host = n->all->hosts[i];

        if (host != centre && distance_us(n, centre, host) <= FAR * n->best.radius_us)
            n->entries[count++] = (struct dg_entry){0, host, 0};
    }
    for (uint32_t host = centre;;) {
        list->hosts[list->count++] = host;
        needed += slots < n->ranks;
        slots += n->slots[host];
        if (count == 0 || list->count >= needed + needed / 2 + SPARE_HOSTS)
            return;

        const size_t next = find_next(n, count, host, list->count);
        host = n->entries[next].number;
        n->entries[next] = n->entries[--count];
    }
}

int dg_shortlist_narrow(struct dg_shortlist *list, const struct dg_shortlist *all,
                        const struct dg_problem *problem, struct dg_arena *arena)
{
    const size_t count = problem->hosts->count;
    struct narrowing n = {
        .problem = problem,
        .all = all,
        .ranks = (double)problem->graph.ranks,
        .slots = dg_arena_array(arena, count, sizeof *n.slots),
        .handicap_us = dg_arena_array(arena, count, sizeof *n.handicap_us),
        .bound = dg_arena_array(arena, count, sizeof *n.bound),
        .entries = dg_arena_array(arena, count, sizeof *n.entries),
        .centres = dg_arena_array(arena, count, sizeof *n.centres),
        .best.radius_us = -1,
    };

    *list =
        (struct dg_shortlist){dg_arena_array(arena, count, sizeof *list->hosts), 0, all->slowness};
    if (arena->failed)
        return -ENOMEM;
    for (size_t host = 0; host < count; host++) {
        n.slots[host] = DG_MIN(problem->hosts->slots[host], n.ranks);
        n.handicap_us[host] = DG_SLOWNESS_US * all->slowness[host];
    }
    find_centre(&n);
    grow(list, &n);
    return 0;
}

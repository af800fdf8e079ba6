#include "agent/profiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "agent/analysis.h"

enum {
    FIRST_SPACING_US = 100000,
    LEAST_HISTORY = 4,
};

struct rank {
    struct dg_rank_profile view; /* without a slave until it has reported */
    struct dg_host_view host;
    uint64_t spacing_us;   /* between the points of its history */
    struct dg_arena arena; /* which holds its tunables and metrics */
};

struct kept_decision {
    struct dg_decision view;
    struct dg_arena arena;
};

struct dg_profiler {
    struct dg_arena arena;
    struct rank *ranks;
    unsigned rank_count;
    size_t history_limit;
    struct kept_decision decisions[DG_DECISION_LIMIT];
    size_t decision_count;
};

struct dg_profiler *dg_profiler_new(unsigned ranks)
{
    struct dg_profiler *profiler = calloc(1, sizeof *profiler);

    if (!profiler)
        return NULL;
    profiler->ranks = dg_arena_array(&profiler->arena, ranks, sizeof *profiler->ranks);
    if (!profiler->ranks) {
        dg_profiler_free(profiler);
        return NULL;
    }
    profiler->rank_count = ranks;
    profiler->history_limit =
        DG_CLAMP(DG_JOB_HISTORY_LIMIT / ranks, LEAST_HISTORY, DG_HISTORY_LIMIT);
    return profiler;
}

void dg_profiler_free(struct dg_profiler *profiler)
{
    if (!profiler)
        return;
    for (unsigned i = 0; i < profiler->rank_count; i++)
        dg_arena_free(&profiler->ranks[i].arena);
    for (size_t i = 0; i < profiler->decision_count; i++)
        dg_arena_free(&profiler->decisions[i].arena);
    dg_arena_free(&profiler->arena);
    free(profiler);
}

static uint64_t time_of(struct dg_point point)
{
    return point.compute_us + point.wait_us;
}

/* The last point is always the latest. The points are totals, so thinning them loses no time. */
static void add_point(struct rank *rank, struct dg_point point, size_t limit)
{
    struct dg_points *history = &rank->view.history;
    struct dg_point *points = history->items;
    const size_t count = history->count;

    if (count > 1 && time_of(points[count - 1]) - time_of(points[count - 2]) < rank->spacing_us) {
        history->count--;
    } else if (count == limit) {
        history->count = count / 2;
        for (size_t i = 0; i < history->count; i++)
            points[i] = points[2 * i + 1];
        rank->spacing_us = 2 * time_of(point) / DG_MAX(limit, LEAST_HISTORY);
    }
    points[history->count++] = point;
}

static const char *copy_text(struct dg_arena *arena, const char *text, int size)
{
    return dg_arena_printf(arena, "%.*s", size - 1, text);
}

static void copy_tunable(struct dg_tunable_view *copy, const struct dg_tunable_view *tunable,
                         struct dg_arena *arena)
{
    const size_t count = DG_MIN(tunable->variants.count, DG_VARIANT_LIMIT);

    *copy = *tunable;
    copy->name = copy_text(arena, tunable->name, DG_TUNING_NAME_SIZE);
    copy->variants = (struct dg_texts){dg_arena_array(arena, count, sizeof(char *)), count};
    for (size_t i = 0; i < count && !arena->failed; i++)
        copy->variants.items[i] = copy_text(arena, tunable->variants.items[i], DG_TUNING_NAME_SIZE);
}

static void copy_details(struct rank *rank, const struct dg_summary *summary)
{
    struct dg_arena arena = {0};
    struct dg_tunable_views tunables = {.count = DG_MIN(summary->tunables.count, DG_TUNABLE_LIMIT)};
    struct dg_named_values metrics = {.count = DG_MIN(summary->metrics.count, DG_METRIC_LIMIT)};

    tunables.items = dg_arena_array(&arena, tunables.count, sizeof *tunables.items);
    metrics.items = dg_arena_array(&arena, metrics.count, sizeof *metrics.items);
    for (size_t i = 0; i < tunables.count && !arena.failed; i++)
        copy_tunable(&tunables.items[i], &summary->tunables.items[i], &arena);
    for (size_t i = 0; i < metrics.count && !arena.failed; i++)
        metrics.items[i] = (struct dg_named_value){
            copy_text(&arena, summary->metrics.items[i].name, DG_TUNING_NAME_SIZE),
            copy_text(&arena, summary->metrics.items[i].value, DG_TUNING_NAME_SIZE)};
    if (!arena.failed) {
        dg_arena_free(&rank->arena);
        rank->arena = dg_arena_take(&arena);
        rank->view.tunables = tunables;
        rank->view.metrics = metrics;
    }
    dg_arena_free(&arena);
}

/* The oldest of the level that has the most, so that many ranks cannot crowd out the job's. */
static void drop_a_decision(struct dg_profiler *profiler)
{
    size_t counts[DG_TIERS] = {0};
    enum dg_tier busiest = DG_TIER_PROCESS;
    struct kept_decision *oldest = profiler->decisions;

    for (size_t i = 0; i < profiler->decision_count; i++)
        if (++counts[profiler->decisions[i].view.level] > counts[busiest])
            busiest = profiler->decisions[i].view.level;
    while (oldest->view.level != busiest)
        oldest++;
    dg_arena_free(&oldest->arena);
    profiler->decision_count--;
    memmove(oldest, oldest + 1,
            (size_t)(profiler->decisions + profiler->decision_count - oldest) * sizeof *oldest);
}

static void note_decision(struct dg_profiler *profiler, unsigned rank,
                          const struct dg_decision *decision)
{
    struct kept_decision *all = profiler->decisions, kept = {.view = *decision};

    for (size_t i = 0; i < profiler->decision_count; i++) {
        if (all[i].view.rank == rank && all[i].view.serial == decision->serial) {
            all[i].view.after_ns = decision->after_ns;
            return;
        }
    }
    kept.view.rank = rank;
    kept.view.name = copy_text(&kept.arena, decision->name, DG_TUNING_NAME_SIZE);
    kept.view.from = copy_text(&kept.arena, decision->from, DG_TUNING_TEXT_SIZE);
    kept.view.to = copy_text(&kept.arena, decision->to, DG_TUNING_TEXT_SIZE);
    kept.view.reason = copy_text(&kept.arena, decision->reason, DG_TUNING_TEXT_SIZE);
    if (kept.arena.failed) {
        dg_arena_free(&kept.arena);
        return;
    }
    if (profiler->decision_count == DG_DECISION_LIMIT)
        drop_a_decision(profiler);

    size_t at = profiler->decision_count++;
    for (; at > 0 && all[at - 1].view.at_ms > decision->at_ms; at--)
        all[at] = all[at - 1];
    all[at] = kept;
}

static bool enrol(struct dg_profiler *profiler, struct rank *rank, const char *slave)
{
    rank->view.history.items =
        dg_arena_array(&profiler->arena, profiler->history_limit, sizeof(struct dg_point));
    rank->view.slave = rank->view.history.items ? dg_arena_text(&profiler->arena, slave) : NULL;
    rank->spacing_us = FIRST_SPACING_US;
    return rank->view.slave != NULL;
}

void dg_profiler_hear(struct dg_profiler *profiler, const char *slave, struct dg_host_view host,
                      const struct dg_summary *summary)
{
    struct rank *rank = &profiler->ranks[summary->rank];
    struct dg_rank_profile *view = &rank->view;

    if ((!view->slave && !enrol(profiler, rank, slave)) ||
        time_of(summary->total) < view->compute_us + view->wait_us)
        return;
    rank->host = host;
    view->rank = summary->rank;
    view->compute_us = summary->total.compute_us;
    view->wait_us = summary->total.wait_us;
    view->iterations = summary->total.iterations;
    view->item_ps = summary->item_ps;
    add_point(rank, summary->total, profiler->history_limit);
    if (summary->is_tuned && summary->rank < DG_DETAILED_RANK_LIMIT)
        copy_details(rank, summary);
    for (size_t i = 0; i < DG_MIN(summary->decisions.count, DG_DECISION_LIMIT); i++)
        note_decision(profiler, summary->rank, &summary->decisions.items[i]);
}

struct dg_tunable_views dg_profiler_tunables(const struct dg_profiler *profiler, const char *name)
{
    struct dg_tunable_views any = {0};

    for (unsigned rank = 0; rank < profiler->rank_count; rank++) {
        const struct dg_tunable_views tunables = profiler->ranks[rank].view.tunables;

        for (size_t i = 0; i < tunables.count; i++)
            if (strcasecmp(tunables.items[i].name, name) == 0)
                return tunables;
        if (any.count == 0)
            any = tunables;
    }
    return any;
}

/* Once a partition is balanced all ranks compute equally long, so then it goes by an item's cost.
 */
static double slowness_of(const struct dg_rank_profile *rank, bool is_partitioned)
{
    return is_partitioned
               ? (double)rank->item_ps
               : (double)rank->compute_us / (double)(rank->compute_us + rank->wait_us + 1);
}

static void view_hosts(const struct dg_profiler *profiler, struct dg_moments *slowness,
                       struct dg_profile *profile)
{
    struct dg_host_views *hosts = &profile->hosts;
    bool is_partitioned = true;
    size_t slowest = 0;

    for (size_t i = 0; i < profile->ranks.count; i++)
        is_partitioned &= profile->ranks.items[i].item_ps > 0;
    for (size_t i = 0; i < profile->ranks.count; i++) {
        const struct dg_rank_profile *rank = &profile->ranks.items[i];
        size_t at = 0;

        while (at < hosts->count && strcmp(hosts->items[at].slave, rank->slave) != 0)
            at++;
        hosts->count += at == hosts->count;
        hosts->items[at] = profiler->ranks[rank->rank].host;
        hosts->items[at].slave = rank->slave;
        dg_moments_add(&slowness[at], slowness_of(rank, is_partitioned));
    }
    for (size_t at = 1; at < hosts->count; at++)
        if (slowness[at].mean > slowness[slowest].mean)
            slowest = at;
    profile->slowest_slave = hosts->count > 0 ? hosts->items[slowest].slave : NULL;
}

void dg_profiler_view(const struct dg_profiler *profiler, struct dg_arena *arena,
                      struct dg_profile *profile)
{
    const size_t ranks = profiler->rank_count;
    struct dg_moments *slowness = dg_arena_array(arena, ranks, sizeof *slowness);

    profile->ranks.items = dg_arena_array(arena, ranks, sizeof *profile->ranks.items);
    profile->hosts.items = dg_arena_array(arena, ranks, sizeof *profile->hosts.items);
    profile->decisions.items =
        dg_arena_array(arena, profiler->decision_count, sizeof *profile->decisions.items);
    if (arena->failed)
        return;
    for (size_t i = 0; i < ranks; i++)
        if (profiler->ranks[i].view.slave)
            profile->ranks.items[profile->ranks.count++] = profiler->ranks[i].view;
    for (size_t i = 0; i < profiler->decision_count; i++)
        profile->decisions.items[profile->decisions.count++] = profiler->decisions[i].view;
    view_hosts(profiler, slowness, profile);
}

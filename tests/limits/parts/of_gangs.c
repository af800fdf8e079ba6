/* What a master keeps of the reports of an MPI job's ranks. */
#include <malloc.h>

#include "placer/traffic.h"
#include "pool.h"

#include "protocol/rank_link.h"
#include "scheduler/gang.h"

enum {
    RANKS = 2 * DG_SLOT_LIMIT,
};

static struct dg_job *open_gang(unsigned ranks)
{
    open_pool();
    grow_pool((ranks + DG_SLOT_LIMIT - 1) / DG_SLOT_LIMIT, DG_SLOT_LIMIT, 0);
    return start_gang(ranks);
}

static void report(const struct dg_job *job, unsigned rank, struct dg_message message)
{
    message.job = job->id;
    message.attempt = 1;
    message.rank = rank;
    tell(job->gang->ranks[rank].share->slave->peer, message);
}

/* In its arena, as if it had been decoded. */
static struct dg_message list_peers(const struct dg_job *job, unsigned rank, size_t count)
{
    struct dg_message message = {.type = DG_MSG_CONNECTIONS};
    struct dg_flow *flows = dg_arena_array(&message.arena, count, sizeof *flows);
    struct dg_connection_view *views = dg_arena_array(&message.arena, count, sizeof *views);

    for (size_t i = 0; i < count; i++)
        views[i].peer = flows[i].peer = (unsigned)(rank + 1 + i) % job->spec->mpi.ranks;
    message.connections.flows = (struct dg_flows){flows, count};
    message.connections.connections = (struct dg_connection_views){views, count};
    return message;
}

static void report_peers(const struct dg_job *job, size_t count)
{
    for (unsigned rank = 0; rank < job->spec->mpi.ranks; rank++)
        report(job, rank, list_peers(job, rank, count));
}

static void report_summaries(const struct dg_job *job, uint64_t second)
{
    for (unsigned rank = 0; rank < job->spec->mpi.ranks; rank++) {
        struct dg_summary summary = {.is_tuned = true,
                                     .rank = rank,
                                     .total = {.compute_us = second * 1000000},
                                     .tunables = {&(struct dg_tunable_view){.name = "t"}, 1},
                                     .metrics = {&(struct dg_named_value){"m", "1"}, 1}};

        report(job, rank,
               (struct dg_message){.type = DG_MSG_DIGEST, .digest = {.summaries = {&summary, 1}}});
    }
}

static const struct dg_profile *profile_now(void)
{
    return ask("<tune job='1'/>")->profiles.items;
}

static size_t heap_size(void)
{
    const struct mallinfo2 heap = mallinfo2();

    return heap.uordblks + heap.hblkhd;
}

static void flows_of_a_rank(const size_t *limits)
{
    const struct dg_job *job = open_gang(128);
    const size_t counts[] = {limits[0] - 1, limits[0], 1000 * limits[0]};
    const size_t before = heap_size();

    for (size_t i = 0; i < DG_LENGTH(counts); i++) {
        report_peers(job, counts[i]);
        assert_int_equal(job->gang->ranks->flows.count, DG_MIN(counts[i], limits[0]));
    }
    for (unsigned rank = 0; rank < job->spec->mpi.ranks; rank++) {
        struct dg_message last = list_peers(job, rank, counts[2]);

        last.type = DG_MSG_FINALIZING;
        last.finalizing = (struct dg_finalizing){last.connections.flows};
        report(job, rank, last);
    }
    assert_int_equal(job->gang->ranks->flows.count, limits[0]);
    assert_true(heap_size() < before + DG_MIB);
}

static void recorded_links(const size_t *limits)
{
    const struct dg_job *job = open_gang(RANKS);
    const size_t counts[] = {limits[0] - RANKS, limits[0], FAR * limits[0]};
    struct dg_program_key key;

    dg_identify_program(job->spec, pool.user.name, &key);
    for (size_t i = 0; i < DG_LENGTH(counts); i++) {
        struct dg_job done = *job;
        struct dg_arena arena = {0};
        struct dg_recorded_plan plan;

        report_peers(job, counts[i] / RANKS);
        done.state = DG_JOB_DONE;
        dg_record_traffic(pool.master->store, &done);
        assert_int_equal(dg_store_commit(pool.master->store, false, NULL), 0);
        assert_int_equal(dg_store_find_plan(pool.master->store, &key, &arena, &plan, NULL), 0);
        assert_int_equal(occurrences(&(struct dg_buffer){.data = (char *)plan.text}, "->"),
                         DG_MIN(counts[i], limits[0]));
    }
}

static void profiled_flows(const size_t *limits)
{
    const struct dg_job *job = open_gang(RANKS);
    const size_t counts[] = {limits[0] - RANKS, FAR * limits[0]};

    report_summaries(job, 1);
    for (size_t i = 0; i < DG_LENGTH(counts); i++) {
        size_t flows = 0;

        report_peers(job, counts[i] / RANKS);

        const struct dg_profile *profile = profile_now();
        for (size_t rank = 0; rank < profile->ranks.count; rank++)
            flows += profile->ranks.items[rank].flows.count;
        assert_int_equal(flows, DG_MIN(counts[i], limits[0]));
    }
}

static void detailed_ranks(const size_t *limits)
{
    report_summaries(open_gang(RANKS), 1);

    const struct dg_profile *profile = profile_now();
    assert_int_equal(profile->ranks.count, RANKS);
    for (size_t rank = 0; rank < RANKS; rank++) {
        assert_int_equal(profile->ranks.items[rank].tunables.count, rank < limits[0]);
        assert_int_equal(profile->ranks.items[rank].metrics.count, rank < limits[0]);
    }
}

static void keep_history(unsigned ranks, size_t points)
{
    const struct dg_job *job = open_gang(ranks);

    for (size_t second = 1; second <= FAR * points; second++) {
        report_summaries(job, second);
        if (second == points)
            assert_int_equal(profile_now()->ranks.items->history.count, points);
    }
    assert_in_range(profile_now()->ranks.items->history.count, points / 2, points);
}

static void history(const size_t *limits)
{
    keep_history(1, limits[0]);
    keep_history(RANKS, limits[1] / RANKS);
}

static void connections(const size_t *limits)
{
    const unsigned fitting = (unsigned)limits[0] / DG_RANK_CONNECTION_LIMIT;

    for (unsigned ranks = fitting; ranks <= 4 * fitting; ranks *= 4) {
        report_peers(open_gang(ranks), DG_RANK_CONNECTION_LIMIT);

        const struct dg_rank_views *views = &ask("<status job='1'/>")->jobs.items->ranks;
        assert_int_equal(views->count * views->items->connections.count, limits[0]);
    }
}

static void pins(const size_t *limits)
{
    open_gang(1);
    for (size_t count = 1; count <= FAR * limits[0]; count++) {
        say(USER, "<tune job='1'><pin name='p%zu' value='1'/></tune>", count);
        assert_int_equal(pool.counts[DG_MSG_ERROR], count - DG_MIN(count, limits[0]));
    }
    assert_int_equal(profile_now()->pins.count, limits[0]);
}

const struct trial gang_trials[] = {
    {"Flows that are kept of a rank", .run = flows_of_a_rank},
    {"Links in a recorded plan", .run = recorded_links},
    {"Flows in a profile", .run = profiled_flows},
    {"Ranks whose values and metrics are in a profile", .run = detailed_ranks},
    {"History of a rank", history, .is_heavy = true},
    {"Connections of a job in status", .run = connections},
    {"Pins of a job", .run = pins},
    {0},
};

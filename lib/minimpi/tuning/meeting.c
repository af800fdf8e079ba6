#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "minimpi/tuning/internal.h"

/* Besides the network: packing, encrypting, and touching new memory. */
#define HANDLING_NS_PER_BYTE 0.7

/* What rank 0 spreads. */
struct mm_notice {
    unsigned stride;
    int values[DG_TUNABLE_LIMIT];
    int64_t split[]; /* if there is a partition */
};

static size_t notice_size(const struct dg_agent *agent)
{
    return sizeof(struct mm_notice) +
           (agent->process.partition ? (agent->process.ranks + 1) * sizeof(int64_t) : 0);
}

/* Until a move has been timed. */
static double guess_move_ns(const struct dg_tunable *partition)
{
    const struct mm_network *network = mm_process.job.network;
    const double wire_ns = mm_process.job.table && network->tiers > MM_HOST_TIER
                               ? (double)network->links[network->tiers - 1].byte_ps / 1000
                               : 0;

    return partition ? (double)partition->item_bytes * DG_MAX(wire_ns, HANDLING_NS_PER_BYTE) : 0;
}

/* Of all that a verdict depends on. */
static uint32_t hash_declarations(const struct dg_process_agent *process)
{
    uint64_t hash = DG_HASH_START;

    for (size_t i = 0; i < process->tunable_count; i++) {
        const struct dg_tunable_view *view = &process->tunables[i].view;
        char text[DG_TUNING_TEXT_SIZE];

        snprintf(text, sizeof text, "%zu %s %d %d;", i, view->name, view->low, view->high);
        if (view->level == DG_TIER_JOB)
            hash = dg_hash_text(hash, text);
    }
    if (process->partition)
        hash =
            dg_hash_bytes(hash, process->partition->split, (process->ranks + 1) * sizeof(int64_t));
    return (uint32_t)hash;
}

static void check_declarations(const struct dg_agent *agent)
{
    for (unsigned rank = 1; rank < agent->process.ranks; rank++)
        if (agent->meeting.looks[rank].declarations != agent->meeting.declarations)
            mm_fail_job("dg_agent_iterate: ranks 0 and %u began with different tunables or splits: "
                        "declare and pin the same on every rank, in the same order",
                        rank);
}

static void await(struct dg_agent *agent, struct mm_pending *pending)
{
    if (pending->request == MPI_REQUEST_NULL)
        return;

    const uint64_t began_ns = dg_now_ns();
    mm_signals_await_request(agent->signals, pending->iteration, &pending->request);
    agent->meeting.held_ns += dg_now_ns() - began_ns;
}

void mm_meeting_open(struct dg_agent *agent)
{
    struct mm_meeting *meeting = &agent->meeting;
    struct dg_process_agent *process = &agent->process;

    meeting->gathering.request = meeting->spreading.request = MPI_REQUEST_NULL;
    meeting->declarations = hash_declarations(process);
    meeting->notice = mm_agent_memory(dg_arena_array(&agent->arena, 1, notice_size(agent)));
    if (process->rank != 0)
        return;
    meeting->looks =
        mm_agent_memory(dg_arena_array(&agent->arena, process->ranks, sizeof *meeting->looks));
    meeting->deputy = mm_agent_memory(dg_deputy_new(process, guess_move_ns(process->partition)));
}

static void finish(struct dg_agent *agent)
{
    await(agent, &agent->meeting.gathering);
    await(agent, &agent->meeting.spreading);
}

void mm_meeting_close(struct dg_agent *agent)
{
    finish(agent);
    dg_deputy_free(agent->meeting.deputy);
}

static void write_notice(struct dg_agent *agent)
{
    struct mm_meeting *meeting = &agent->meeting;
    const uint64_t first = agent->process.iteration + (uint64_t)agent->stride * (MM_BEATS / 2);
    const struct dg_hearing hearing = {
        .looks = meeting->looks,
        .iterations = (double)agent->stride * MM_BEATS,
        .remaining = agent->process.iteration <= (uint64_t)agent->planned
                         ? (double)agent->planned - (double)first
                         : INFINITY,
        .first_iteration = first,
    };
    struct dg_verdict verdict = {.split = meeting->notice->split};

    await(agent, &meeting->gathering);
    check_declarations(agent);
    dg_deputy_decide(meeting->deputy, &hearing, &verdict);
    memcpy(meeting->notice->values, verdict.values, sizeof verdict.values);
    meeting->notice->stride = DG_MAX(mm_stride_choose(agent, meeting->looks[0].iteration_ns),
                                     dg_deputy_least_stride(meeting->deputy));
}

void mm_meeting_decide(struct dg_agent *agent)
{
    struct mm_meeting *meeting = &agent->meeting;

    if (!meeting->has_gathered)
        return;
    if (meeting->deputy)
        write_notice(agent);
    meeting->spreading.iteration = agent->process.iteration;
    PMPI_Ibcast(meeting->notice, (int)notice_size(agent), MPI_BYTE, 0, agent->comm,
                &meeting->spreading.request);
}

bool mm_meeting_end_look(struct dg_agent *agent)
{
    struct mm_meeting *meeting = &agent->meeting;
    struct dg_verdict verdict = {.split = meeting->notice->split};
    const bool has_verdict = meeting->has_gathered;

    finish(agent);
    meeting->own = agent->process.look;
    meeting->own.declarations = meeting->declarations;
    meeting->own.held_ns = (double)meeting->held_ns / (agent->stride * MM_BEATS);
    meeting->held_ns = 0;
    meeting->has_gathered = true;
    meeting->gathering.iteration = agent->process.iteration;
    PMPI_Igather(&meeting->own, sizeof meeting->own, MPI_BYTE, meeting->looks, sizeof meeting->own,
                 MPI_BYTE, 0, agent->comm, &meeting->gathering.request);
    if (!has_verdict)
        return false;
    mm_stride_approach(agent, meeting->notice->stride);
    memcpy(verdict.values, meeting->notice->values, sizeof verdict.values);
    return dg_verdict_apply(&verdict, &agent->process);
}

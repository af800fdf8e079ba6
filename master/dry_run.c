/* Saying where a gang's ranks would go, without running it. */
#include <errno.h>
#include <inttypes.h>

#include "master/internal.h"
#include "scheduler/gang.h"

static void on_placed(void *context, const struct dg_placement *placement)
{
    struct dg_session *session = context;
    const unsigned ranks = session->dry_run.ranks;
    struct dg_reply reply = {.placement = placement->view, .warning = session->dry_run.warning};
    struct dg_error error = placement->error;
    struct dg_arena arena = {0};

    session->dry_run.placer = NULL;
    reply.placement.ranks =
        (struct dg_rank_views){dg_arena_array(&arena, ranks, sizeof(struct dg_rank_view)), ranks};
    if (arena.failed)
        dg_error_no_memory(&error);
    else if (error.code == -ENOSPC || error.code == -ETIMEDOUT)
        dg_error_set(&error, error.code, "%s",
                     dg_refusal_text(error.code == -ENOSPC ? DG_NO_SUBNET : DG_SEARCH_TIMED_OUT));
    for (unsigned rank = 0; error.code == 0 && rank < ranks; rank++)
        reply.placement.ranks.items[rank] =
            (struct dg_rank_view){.rank = rank, .slave = placement->slave_of[rank]->name};
    if (error.code < 0 || dg_session_reply(session, reply, &error) < 0)
        dg_session_refuse(session, &error);
    dg_arena_free(&arena);
}

/* Returns their room. `openings` has space for the whole pool. */
static uint64_t list_openings(const struct dg_scheduler *scheduler, bool as_if_idle,
                              struct dg_opening *openings, struct dg_placement_request *request)
{
    uint64_t total = 0;

    request->count = 0;
    for (size_t i = 0; i < scheduler->pool.count; i++) {
        struct dg_pool_slave *slave = scheduler->pool.slaves[i];
        const unsigned room = dg_slave_room_for_ranks(
            slave, request->spec, as_if_idle ? (struct dg_portion){0} : slave->used);

        if (room > 0 && dg_slave_takes_work(slave, scheduler->now_ns) &&
            dg_slave_lack(slave, request->spec, true, NULL) == DG_LACKS_NOTHING) {
            openings[request->count++] = (struct dg_opening){slave, room};
            total += room;
        }
    }
    return total;
}

int dg_on_dry_run(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    const struct dg_scheduler *scheduler = &session->master->scheduler;
    const struct dg_job_spec *spec = &message->dry_run.spec;
    struct dg_opening *openings =
        dg_arena_array(&message->arena, scheduler->pool.count, sizeof *openings);
    struct dg_placement_request request = {spec, session->member.name, openings,
                                           .placed = on_placed, .context = session};
    int rc;

    if ((rc = dg_check_job(spec, error)) < 0 ||
        (rc = dg_place_check_method(spec->placement, error)) < 0)
        return rc;
    if (spec->mpi.ranks == 0)
        return dg_error_set(error, -EINVAL,
                            "a dry run is for an MPI job: say how many ranks it has");
    if (!openings)
        return dg_error_no_memory(error);
    dg_placer_abandon(session->dry_run.placer);
    session->dry_run = (struct dg_dry_run){.ranks = spec->mpi.ranks};
    if (list_openings(scheduler, false, openings, &request) < spec->mpi.ranks) {
        const uint64_t room = list_openings(scheduler, true, openings, &request);

        if (room < spec->mpi.ranks)
            return dg_error_set(error, -ENOSPC,
                                "the slaves that take work have room for %" PRIu64
                                " of its %u ranks: see 'deskgrid slaves'",
                                room, spec->mpi.ranks);
        session->dry_run.warning =
            "too few slots are free, so it would wait; this is for an idle pool";
    }
    return dg_placer_start(&session->dry_run.placer, &session->master->placer_sources, &request,
                           error);
}

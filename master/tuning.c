/* The master agent (MA) of each gang: it hears the slaves' digests, keeps the profile, and passes
 * pins down. Its deputy in rank 0 makes the decisions that cannot wait for a round trip. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "agent/pin.h"
#include "agent/profiler.h"
#include "base/log.h"
#include "master/internal.h"
#include "scheduler/gang.h"
#include "store/profiles.h"

enum {
    FLOW_LIMIT = 32768, /* in one profile */
    PIN_VALUE_LIMIT = 65536,
};

struct dg_master_agent {
    struct dg_profiler *profiler; /* or NULL */
    unsigned attempt;             /* that it is of */
    struct dg_tune tune;          /* which outlasts attempts */
    struct dg_named_value pins[DG_TUNABLE_LIMIT];
    struct dg_arena pin_arena;
};

/* A later pin replaces one of the same name. An `auto` is kept too, for ranks that missed it. */
static int merge_pins(struct dg_named_values *all, const struct dg_named_values *more,
                      struct dg_arena *arena, struct dg_error *error)
{
    for (const struct dg_named_value *pin = more->items; pin < more->items + more->count; pin++) {
        size_t at = 0;

        while (at < all->count && strcasecmp(all->items[at].name, pin->name) != 0)
            at++;
        if (at == DG_TUNABLE_LIMIT)
            return dg_error_set(error, -EINVAL,
                                "a job has at most %d pins: use a name that 'deskgrid tune' shows",
                                DG_TUNABLE_LIMIT);
        all->count += at == all->count;
        all->items[at] = (struct dg_named_value){dg_arena_text(arena, pin->name),
                                                 dg_arena_text(arena, pin->value)};
        if (arena->failed)
            return dg_error_no_memory(error);
    }
    return 0;
}

static int add_pins(struct dg_master_agent *agent, const struct dg_named_values *more,
                    struct dg_error *error)
{
    struct dg_named_value items[DG_TUNABLE_LIMIT];
    struct dg_named_values all = {items, 0};
    struct dg_arena arena = {0};
    int rc = merge_pins(&all, &agent->tune.pins, &arena, error);

    if (rc == 0 && (rc = merge_pins(&all, more, &arena, error)) == 0) {
        dg_arena_free(&agent->pin_arena);
        agent->pin_arena = dg_arena_take(&arena);
        memcpy(agent->pins, items, all.count * sizeof *items);
        /* By the clock, so that it differs from any that an earlier master gave out. */
        agent->tune = (struct dg_tune){dg_now_ns(), {agent->pins, all.count}};
    }
    dg_arena_free(&arena);
    return rc;
}

/* It begins with the pins that an earlier master has stored. */
static struct dg_master_agent *agent_of(struct dg_live_job *live)
{
    struct dg_profile stored = {0};
    struct dg_arena arena = {0};
    struct dg_error error;

    if (live->agent || !(live->agent = calloc(1, sizeof *live->agent)))
        return live->agent;
    if (dg_store_load_profile(live->master->store, live->job.id, &arena, &stored, &error) < 0 ||
        (stored.pins.count > 0 && add_pins(live->agent, &stored.pins, &error) < 0))
        dg_log("job %" PRIu64 " has lost its pins: %s", live->job.id, error.text);
    dg_arena_free(&arena);
    return live->agent;
}

void dg_master_agent_free(struct dg_master_agent *agent)
{
    if (!agent)
        return;
    dg_profiler_free(agent->profiler);
    dg_arena_free(&agent->pin_arena);
    free(agent);
}

static struct dg_message pins_of(const struct dg_master_agent *agent)
{
    return (struct dg_message){.type = DG_MSG_TUNE, .tune = agent->tune};
}

int dg_on_digest(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    const struct dg_digest *digest = &message->digest;
    struct dg_job *job = dg_jobs_find(session->master, message->job);
    const struct dg_share *share = job && job->gang ? dg_gang_share_of(job, session->slave) : NULL;
    struct dg_master_agent *agent = share ? agent_of(dg_live(job)) : NULL;

    (void)error;
    if (!agent || message->attempt != job->gang->attempt)
        return 0;
    if (!agent->profiler || agent->attempt != message->attempt) {
        dg_profiler_free(agent->profiler);
        agent->profiler = dg_profiler_new(job->spec->mpi.ranks);
        agent->attempt = message->attempt;
    }
    for (size_t i = 0; agent->profiler && i < digest->summaries.count; i++) {
        const struct dg_summary *summary = &digest->summaries.items[i];

        if (dg_gang_runs(job, session->slave, (struct dg_unit){summary->rank, message->attempt}))
            dg_profiler_hear(agent->profiler, session->slave->name, digest->host, summary);
    }
    if (agent->tune.serial != 0 && digest->pin_serial != agent->tune.serial)
        dg_gang_tell(job, share, pins_of(agent));
    return 0;
}

static void view_profile(const struct dg_live_job *live, struct dg_arena *arena,
                         struct dg_profile *profile)
{
    const struct dg_master_agent *agent = live->agent;
    const struct dg_gang *gang = live->job.gang;

    *profile = (struct dg_profile){.job = live->job.id};
    if (!agent)
        return;
    profile->attempt = agent->attempt;
    profile->pins = agent->tune.pins;
    if (agent->profiler)
        dg_profiler_view(agent->profiler, arena, profile);
    for (size_t i = 0; gang->ranks && gang->attempt == agent->attempt && i < profile->ranks.count;
         i++) {
        struct dg_rank_profile *rank = &profile->ranks.items[i];

        rank->flows = gang->ranks[rank->rank].flows;
        rank->flows.count = DG_MIN(rank->flows.count, FLOW_LIMIT / live->spec.mpi.ranks);
    }
}

void dg_live_save_profile(const struct dg_live_job *live)
{
    struct dg_arena arena = {0};
    struct dg_profile profile;

    view_profile(live, &arena, &profile);
    if (profile.ranks.count > 0 || profile.pins.count > 0)
        dg_store_save_profile(live->master->store, &profile);
    dg_arena_free(&arena);
}

static int check_pin(const struct dg_tunable_views *tunables, const struct dg_named_value *pin,
                     struct dg_error *error)
{
    struct dg_pin parsed;

    if (strlen(pin->name) >= DG_TUNING_NAME_SIZE || strlen(pin->value) > PIN_VALUE_LIMIT)
        return dg_error_set(error, -EINVAL,
                            "a pin's name has at most %d bytes, and its value %d: shorten it",
                            DG_TUNING_NAME_SIZE - 1, PIN_VALUE_LIMIT);
    if (tunables->count == 0)
        return 0;

    const int index = dg_tunable_find(tunables, pin->name, error);
    return index < 0 ? index
                     : dg_pin_parse(&tunables->items[index], pin->value, &parsed, NULL, error);
}

/* A name that was taken before the program had declared its own can still be given back. */
static bool gives_back(const struct dg_master_agent *agent, const struct dg_named_value *pin)
{
    for (size_t i = 0; i < agent->tune.pins.count; i++)
        if (strcasecmp(agent->pins[i].name, pin->name) == 0)
            return strcasecmp(pin->value, "auto") == 0;
    return false;
}

static int pin(struct dg_job *job, const struct dg_named_values *pins, const char **warning,
               struct dg_error *error)
{
    struct dg_master_agent *agent = agent_of(dg_live(job));
    struct dg_tunable_views tunables = {0};
    int rc = agent ? 0 : dg_error_no_memory(error);

    for (size_t i = 0; agent && i < pins->count && rc == 0; i++) {
        if (agent->profiler)
            tunables = dg_profiler_tunables(agent->profiler, pins->items[i].name);
        if (!gives_back(agent, &pins->items[i]))
            rc = check_pin(&tunables, &pins->items[i], error);
    }
    if (!agent || rc < 0 || (rc = add_pins(agent, pins, error)) < 0)
        return rc;
    if (tunables.count == 0)
        *warning = "the program has declared no tunables so far, so this holds only once it does";
    if (job->state == DG_JOB_RUNNING)
        dg_gang_tell_all(job, pins_of(agent));
    dg_live_save_profile(dg_live(job));
    if ((rc = dg_store_commit(dg_live(job)->master->store, false, error)) < 0)
        return dg_error_wrap(error, rc,
                             "it is pinned, but a restart of the master may forget that");
    return 0;
}

int dg_on_tune(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    const struct dg_live_job *live = dg_map_get(&session->master->jobs, message->job);
    struct dg_job *job = dg_jobs_find(session->master, message->job);
    struct dg_profile profile = {.job = message->job};
    struct dg_reply reply = {.profiles = {&profile, 1}};
    struct dg_job_record record;
    int rc = dg_session_find_job(session, message->job, &message->arena, &record, error);

    if (rc < 0)
        return rc;
    if (live && !live->job.gang)
        return dg_error_set(error, -EINVAL,
                            "job %" PRIu64 " is not an MPI job, so it has no profile: see "
                            "'deskgrid tasks'",
                            message->job);
    if (message->tune.pins.count > 0 && !job)
        return dg_error_set(error, -ESRCH, "job %" PRIu64 " has ended, so nothing can be pinned",
                            message->job);
    if (message->tune.pins.count > 0)
        rc = pin(job, &message->tune.pins, &reply.warning, error);
    else if (job && !agent_of(dg_live(job)))
        rc = dg_error_no_memory(error);
    if (live)
        view_profile(live, &message->arena, &profile);
    else
        rc = dg_store_load_profile(session->master->store, message->job, &message->arena, &profile,
                                   error);
    if (rc == 0 && message->arena.failed)
        rc = dg_error_no_memory(error);
    return rc < 0 ? rc : dg_session_reply(session, reply, error);
}

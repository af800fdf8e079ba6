#include "agent/host.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/explorer.h"

#define MILLION 1e6
/* Over a shorter time, a rank's use of the processors is mostly noise. */
#define LEAST_SPAN_US 100000

struct seat {
    struct dg_summary summary;
    struct dg_arena arena; /* which holds its lists */
    bool is_news;          /* to the master */
    uint64_t watched_looks;
    uint64_t marked_us, marked_cpu_us;
    double cores; /* that it has lately used */
};

struct owned {
    char name[DG_TUNING_NAME_SIZE];
    bool is_automatic;
    struct dg_explorer explorer;
};

struct dg_host_agent {
    struct dg_arena arena, pin_arena;
    struct seat *seats;
    struct dg_summary *outgoing;
    size_t seat_count;
    bool has_declarations_to_tell;
    struct dg_host_view host;
    struct dg_tune tune;
    double iteration_ns, compute_ns;

    struct owned owned[DG_TUNABLE_LIMIT];
    struct dg_ruling rulings[DG_TUNABLE_LIMIT];
    size_t owned_count, turn;
    struct owned *tried; /* or NULL */
    struct dg_trial_view trial;
};

struct dg_host_agent *dg_host_agent_new(size_t seats)
{
    struct dg_host_agent *agent = calloc(1, sizeof *agent);

    if (!agent)
        return NULL;
    agent->seats = dg_arena_array(&agent->arena, seats, sizeof *agent->seats);
    agent->outgoing = dg_arena_array(&agent->arena, seats, sizeof *agent->outgoing);
    if (agent->arena.failed) {
        dg_host_agent_free(agent);
        return NULL;
    }
    agent->seat_count = seats;
    return agent;
}

void dg_host_agent_free(struct dg_host_agent *agent)
{
    if (!agent)
        return;
    for (size_t i = 0; i < agent->seat_count; i++)
        dg_arena_free(&agent->seats[i].arena);
    dg_arena_free(&agent->pin_arena);
    dg_arena_free(&agent->arena);
    free(agent);
}

static void store(struct seat *seat, struct dg_message *message)
{
    const struct dg_summary *summary = &message->summary;
    const uint64_t elapsed_us = summary->total.compute_us + summary->total.wait_us;

    if (summary->is_tuned) {
        dg_arena_free(&seat->arena);
        seat->arena = dg_arena_take(&message->arena);
        seat->summary = *summary;
    } else { /* the MPI library's own, which knows nothing of tunables */
        seat->summary.rank = summary->rank;
        seat->summary.total.compute_us = summary->total.compute_us;
        seat->summary.total.wait_us = summary->total.wait_us;
        seat->summary.is_last = summary->is_last;
        seat->summary.listens &= !summary->is_last;
    }
    seat->is_news = true;
    if (elapsed_us > seat->marked_us + LEAST_SPAN_US && summary->cpu_us >= seat->marked_cpu_us) {
        seat->cores = (double)(summary->cpu_us - seat->marked_cpu_us) /
                      (double)(elapsed_us - seat->marked_us);
        seat->marked_us = elapsed_us;
        seat->marked_cpu_us = summary->cpu_us;
    }
}

/* A program may close its agent, and open another with other tunables. */
static bool is_declared(const struct dg_host_agent *agent, const struct owned *owned)
{
    for (const struct seat *seat = agent->seats; seat < agent->seats + agent->seat_count; seat++)
        for (size_t i = 0; seat->summary.listens && i < seat->summary.tunables.count; i++)
            if (strcmp(seat->summary.tunables.items[i].name, owned->name) == 0)
                return true;
    return false;
}

/* Its own from before, or a new one, or else one that is no longer needed. */
static struct owned *place_for(struct dg_host_agent *agent, const char *name)
{
    struct owned *owned = agent->owned, *end = owned + agent->owned_count;

    while (owned < end && strcmp(owned->name, name) != 0)
        owned++;
    if (owned < agent->owned + DG_TUNABLE_LIMIT)
        return owned;
    for (owned = agent->owned; owned < end; owned++) {
        if (owned != agent->tried && !is_declared(agent, owned)) {
            owned->is_automatic = false;
            break;
        }
    }
    return owned;
}

static void adopt(struct dg_host_agent *agent, const struct dg_tunable_view *tunable)
{
    struct owned *owned = place_for(agent, tunable->name), *end = agent->owned + agent->owned_count;

    if (owned == agent->owned + DG_TUNABLE_LIMIT || strlen(tunable->name) >= sizeof owned->name ||
        tunable->low > tunable->high || (double)tunable->high - tunable->low > INT32_MAX)
        return;
    /* While it is pinned, the search starts from the pinned value. */
    if (owned == end || !owned->is_automatic || owned->explorer.low != tunable->low ||
        owned->explorer.high != tunable->high)
        dg_explorer_init(&owned->explorer, tunable);
    agent->owned_count += owned == end;
    snprintf(owned->name, sizeof owned->name, "%s", tunable->name);
    owned->is_automatic = tunable->automatic;
}

/* Once every rank has answered. */
static bool end_trial(struct dg_host_agent *agent)
{
    struct dg_moments ratios = {0}, noises = {0};

    for (const struct seat *seat = agent->seats; seat < agent->seats + agent->seat_count; seat++) {
        const struct dg_trial_view *answer = &seat->summary.trial;

        if (seat->summary.listens && answer->serial != agent->trial.serial)
            return false;
        if (seat->summary.listens && answer->ratio_ppm > 0) {
            dg_moments_add(&ratios, (double)answer->ratio_ppm / MILLION);
            dg_moments_add(&noises, (double)answer->noise_ppm / MILLION);
        }
    }
    if (ratios.count > 0 && agent->tried->is_automatic)
        dg_explorer_judge(&agent->tried->explorer,
                          (struct dg_finding){ratios.mean, noises.mean / sqrt(ratios.count)});
    agent->tried = NULL;
    return true;
}

static bool begin_trial(struct dg_host_agent *agent)
{
    for (size_t i = 0; i < agent->owned_count; i++) {
        struct owned *owned = &agent->owned[agent->turn++ % agent->owned_count];

        if (owned->is_automatic && is_declared(agent, owned) &&
            dg_explorer_wants(&owned->explorer, &agent->trial.value)) {
            agent->tried = owned;
            agent->trial.serial++;
            agent->trial.name = owned->name;
            return true;
        }
    }
    return false;
}

/* Once every rank has reported further looks. */
static bool line_up(struct dg_host_agent *agent)
{
    struct dg_moments iterations = {0}, computes = {0}, looks = {0};

    for (const struct seat *seat = agent->seats; seat < agent->seats + agent->seat_count; seat++) {
        if (!seat->summary.listens)
            continue;
        if (seat->summary.looks == seat->watched_looks)
            return false;
        dg_moments_add(&looks, (double)seat->summary.looks - (double)seat->watched_looks);
        dg_moments_add(&iterations, (double)seat->summary.iteration_ns);
        dg_moments_add(&computes, (double)seat->summary.compute_ns);
    }
    for (size_t i = 0; i < agent->seat_count; i++)
        agent->seats[i].watched_looks = agent->seats[i].summary.looks;
    agent->iteration_ns = iterations.mean;
    agent->compute_ns = computes.mean;
    for (size_t i = 0; i < agent->owned_count; i++)
        dg_explorer_watch(&agent->owned[i].explorer, computes.mean, looks.mean);
    return true;
}

bool dg_host_agent_hear(struct dg_host_agent *agent, size_t seat, struct dg_message *message)
{
    const struct dg_summary *summary = &agent->seats[seat].summary;
    const bool has_listened = summary->listens;

    store(&agent->seats[seat], message);
    if (!message->summary.listens)
        return false;
    agent->has_declarations_to_tell |= seat == 0 && !has_listened;
    for (size_t i = 0; i < summary->tunables.count; i++)
        if (summary->tunables.items[i].level == DG_TIER_HOST)
            adopt(agent, &summary->tunables.items[i]);

    const bool is_lined_up = line_up(agent);
    bool has_news = summary->pin_serial != agent->tune.serial && agent->tune.serial != 0;
    if (agent->tried && end_trial(agent))
        has_news = true;
    else if (agent->tried || !is_lined_up)
        return has_news || (agent->tried && !has_listened);
    return begin_trial(agent) || has_news;
}

void dg_host_agent_pin(struct dg_host_agent *agent, struct dg_message *message)
{
    dg_arena_free(&agent->pin_arena);
    agent->pin_arena = dg_arena_take(&message->arena);
    agent->tune = message->tune;
}

void dg_host_agent_sense(struct dg_host_agent *agent, double busy_cores, unsigned cores,
                         unsigned memory_percent)
{
    for (size_t i = 0; i < agent->seat_count; i++)
        busy_cores -= agent->seats[i].cores;
    agent->host.load = (unsigned)DG_CLAMP(round(100 * busy_cores / DG_MAX(cores, 1)), 0, 100);
    agent->host.memory = memory_percent;
}

bool dg_host_agent_is_urgent(const struct dg_host_agent *agent)
{
    size_t ended = 0;

    while (ended < agent->seat_count && agent->seats[ended].summary.is_last)
        ended++;
    return ended == agent->seat_count || agent->has_declarations_to_tell;
}

bool dg_host_agent_advise(struct dg_host_agent *agent, size_t seat, struct dg_advice *advice)
{
    const struct dg_summary *summary = &agent->seats[seat].summary;
    size_t speaker = 0;

    if (!summary->listens)
        return false;
    while (!agent->seats[speaker].summary.listens)
        speaker++;
    *advice = (struct dg_advice){.host = agent->host,
                                 .iteration_ns = (uint64_t)agent->iteration_ns,
                                 .compute_ns = (uint64_t)agent->compute_ns,
                                 .speaks = seat == speaker,
                                 .rulings = {agent->rulings, 0}};
    if (summary->pin_serial != agent->tune.serial)
        advice->tune = agent->tune;
    if (agent->tried)
        advice->trial = agent->trial;
    for (const struct owned *owned = agent->owned; owned < agent->owned + agent->owned_count;
         owned++)
        if (owned->is_automatic)
            agent->rulings[advice->rulings.count++] =
                (struct dg_ruling){owned->name, owned->explorer.value, owned->explorer.reason};
    return true;
}

struct dg_digest dg_host_agent_digest(struct dg_host_agent *agent)
{
    struct dg_digest digest = {agent->host, agent->tune.serial, {agent->outgoing, 0}};

    for (struct seat *seat = agent->seats; seat < agent->seats + agent->seat_count; seat++) {
        if (seat->is_news)
            agent->outgoing[digest.summaries.count++] = seat->summary;
        seat->is_news = false;
    }
    agent->has_declarations_to_tell = false;
    return digest;
}

#include "agent/deputy.h"

#include <stdlib.h>
#include <string.h>

#include "agent/hub.h"

/* Of an iteration. */
#define HOLD_UP 0.15

enum {
    HOLD_UPS_TO_YIELD = 2,        /* hearings in a row */
    HEARINGS_FOR_THE_PROGRAM = 4, /* to each call of its own consultant */
};

struct dg_deputy {
    struct dg_process_agent *agent;
    struct dg_balancer *balancer; /* or NULL */
    struct dg_hub hub;
    double *busy_ns, *scratch; /* by rank, as is the next */
    bool *is_away;             /* from the hub */
    unsigned *crowds;          /* ranks, by host */
    uint64_t hearings;
    bool is_stale; /* the next look that it hears of began before its last change */
    struct dg_trial trial;
    struct dg_tunable *tried; /* or NULL; it is set one hearing before the trial's phase */
    size_t turn;
    unsigned least_stride, hold_ups;
};

struct dg_deputy *dg_deputy_new(struct dg_process_agent *agent, double move_ns)
{
    struct dg_deputy *deputy = calloc(1, sizeof *deputy);

    if (!deputy)
        return NULL;
    deputy->agent = agent;
    deputy->least_stride = 1;
    deputy->busy_ns = calloc(agent->ranks, sizeof *deputy->busy_ns);
    deputy->scratch = calloc(agent->ranks, sizeof *deputy->scratch);
    deputy->is_away = calloc(agent->ranks, sizeof *deputy->is_away);
    deputy->crowds = calloc(agent->ranks, sizeof *deputy->crowds);
    if (agent->partition)
        deputy->balancer = dg_balancer_new(&agent->partition->view, move_ns);
    if (deputy->busy_ns && deputy->scratch && deputy->is_away && deputy->crowds &&
        (deputy->balancer || !agent->partition))
        return deputy;
    dg_deputy_free(deputy);
    return NULL;
}

void dg_deputy_free(struct dg_deputy *deputy)
{
    if (!deputy)
        return;
    dg_balancer_free(deputy->balancer);
    free(deputy->busy_ns);
    free(deputy->scratch);
    free(deputy->is_away);
    free(deputy->crowds);
    free(deputy);
}

static void start_afresh(struct dg_deputy *deputy)
{
    deputy->is_stale = true;
    deputy->tried = NULL;
    deputy->trial = (struct dg_trial){0};
}

/* The times that the ranks would need if the rule were right, scaled to the longest real one. */
static void apply_paper_rule(struct dg_deputy *deputy, const struct dg_look *looks)
{
    const struct dg_tunable *partition = deputy->agent->partition;
    const unsigned ranks = partition->view.ranks;
    double longest_ns = 0, longest = 0;

    memset(deputy->crowds, 0, ranks * sizeof *deputy->crowds);
    for (unsigned rank = 0; rank < ranks; rank++)
        deputy->crowds[looks[rank].host]++;
    for (unsigned rank = 0; rank < ranks; rank++) {
        const struct dg_look *host = &looks[looks[rank].host];

        deputy->busy_ns[rank] = (double)dg_split_count(partition->split, rank) *
                                deputy->crowds[looks[rank].host] /
                                dg_paper_share(partition->pin.weight, host->load, host->memory);
        longest = DG_MAX(longest, deputy->busy_ns[rank]);
        longest_ns = DG_MAX(longest_ns, looks[rank].busy_ns);
    }
    for (unsigned rank = 0; rank < ranks && longest > 0; rank++)
        deputy->busy_ns[rank] *= longest_ns / longest;
}

static const char *consult_built_in(struct dg_deputy *deputy, const struct dg_hearing *hearing,
                                    int64_t *next)
{
    const struct dg_tunable *partition = deputy->agent->partition;
    struct dg_round round = {deputy->busy_ns, .iterations = hearing->iterations,
                             .remaining = hearing->remaining,
                             .is_by_rule = partition->pin.kind == DG_PIN_PAPER};

    for (unsigned rank = 0; rank < partition->view.ranks; rank++) {
        const struct dg_look *look = &hearing->looks[rank];

        deputy->busy_ns[rank] = look->busy_ns;
        deputy->is_away[rank] = look->host != 0;
        round.iteration_ns += look->iteration_ns / partition->view.ranks;
        round.move_ns = DG_MAX(round.move_ns, look->move_ns);
    }
    if (round.is_by_rule) {
        apply_paper_rule(deputy, hearing->looks);
    } else {
        const char *reason =
            dg_hub_consult(&deputy->hub, partition, hearing->looks, &round, deputy->scratch, next);

        if (reason || deputy->hub.signs > 0)
            return reason;
        round.is_barred = deputy->hub.keeps_items ? deputy->is_away : NULL;
    }
    return dg_balancer_consult(deputy->balancer, partition->split, &round, next);
}

static bool consult_program(const struct dg_deputy *deputy, const struct dg_hearing *hearing,
                            struct dg_consultation *consultation)
{
    consultation->looks = hearing->looks;
    consultation->look_count = deputy->agent->ranks;
    return deputy->hearings % HEARINGS_FOR_THE_PROGRAM == 0 && dg_consultation_hold(consultation);
}

static void decide_split(struct dg_deputy *deputy, const struct dg_hearing *hearing, int64_t *next)
{
    struct dg_process_agent *agent = deputy->agent;
    const struct dg_tunable *partition = agent->partition;
    const size_t size = (agent->ranks + 1) * sizeof *next;
    struct dg_consultation consultation = {partition, .split = next};
    const bool may_tune = dg_process_agent_may_tune(agent, partition);
    char from[DG_TUNING_TEXT_SIZE], to[DG_TUNING_TEXT_SIZE];
    const char *reason = NULL;

    if (partition->pin.kind != DG_PIN_AUTO)
        deputy->hub = (struct dg_hub){0};
    if (partition->pin.kind == DG_PIN_VALUE) {
        memcpy(next, partition->pinned_split, size);
        reason = memcmp(next, partition->split, size) != 0 ? DG_PINNED_REASON : NULL;
    } else if (may_tune && partition->consultant) {
        reason = consult_program(deputy, hearing, &consultation) ? consultation.reason : NULL;
    } else if (may_tune || partition->pin.kind == DG_PIN_PAPER) {
        reason = consult_built_in(deputy, hearing, next);
    }
    if (!reason) {
        memcpy(next, partition->split, size);
        return;
    }
    dg_split_text(partition->split, agent->ranks, from);
    dg_split_text(next, agent->ranks, to);
    dg_decision_log_add(&agent->log, &partition->view, from, to, reason, hearing->first_iteration);
    start_afresh(deputy);
}

static void change(struct dg_deputy *deputy, const struct dg_hearing *hearing,
                   struct dg_tunable *tunable, int value, const char *reason)
{
    if (value == tunable->view.value)
        return;
    dg_process_agent_settle(deputy->agent, tunable, value, reason, hearing->first_iteration);
    start_afresh(deputy);
}

static bool is_explored(const struct dg_deputy *deputy, const struct dg_tunable *tunable)
{
    return tunable->view.level == DG_TIER_JOB && !tunable->split && !tunable->consultant &&
           dg_process_agent_may_tune(deputy->agent, tunable);
}

static void decide_value(struct dg_deputy *deputy, const struct dg_hearing *hearing,
                         struct dg_tunable *tunable, double cost)
{
    struct dg_consultation consultation = {.tunable = tunable};

    if (tunable->pin.kind == DG_PIN_VALUE)
        change(deputy, hearing, tunable, tunable->pin.value, DG_PINNED_REASON);
    else if (is_explored(deputy, tunable))
        dg_explorer_watch(&tunable->explorer, cost, 1);
    else if (dg_process_agent_may_tune(deputy->agent, tunable) &&
             consult_program(deputy, hearing, &consultation))
        change(deputy, hearing, tunable, consultation.value, consultation.reason);
}

static void follow_trial(struct dg_deputy *deputy, const struct dg_hearing *hearing, double cost)
{
    struct dg_tunable *tried = deputy->tried;
    struct dg_finding finding;

    if (!dg_trial_observe(&deputy->trial, cost, &finding)) {
        if (tried && deputy->trial.phase == DG_TRIAL_NONE)
            deputy->trial.phase = DG_TRIAL_DURING;
        return;
    }
    deputy->tried = NULL;
    if (is_explored(deputy, tried) && dg_explorer_judge(&tried->explorer, finding))
        change(deputy, hearing, tried, tried->explorer.value, tried->explorer.reason);
}

static void begin_trial(struct dg_deputy *deputy, struct dg_verdict *verdict)
{
    struct dg_process_agent *agent = deputy->agent;

    for (size_t i = 0; i < agent->tunable_count && !deputy->tried; i++) {
        const size_t index = deputy->turn++ % agent->tunable_count;
        struct dg_tunable *tunable = &agent->tunables[index];

        if (is_explored(deputy, tunable) &&
            dg_explorer_wants(&tunable->explorer, &deputy->trial.candidate)) {
            deputy->tried = tunable;
            verdict->values[index] = deputy->trial.candidate;
        }
    }
}

static void hear(struct dg_deputy *deputy, const struct dg_hearing *hearing,
                 struct dg_verdict *verdict)
{
    struct dg_process_agent *agent = deputy->agent;
    const bool was_trying = deputy->trial.phase == DG_TRIAL_DURING;
    double cost = 0;

    for (unsigned rank = 0; rank < agent->ranks; rank++)
        cost += hearing->looks[rank].typical_iteration_ns / agent->ranks;
    follow_trial(deputy, hearing, cost);
    if (was_trying)
        return;
    deputy->hearings++;
    for (size_t i = 0; i < agent->tunable_count; i++)
        if (agent->tunables[i].view.level == DG_TIER_JOB && !agent->tunables[i].split)
            decide_value(deputy, hearing, &agent->tunables[i], cost);
    if (agent->partition)
        decide_split(deputy, hearing, verdict->split);
}

/* In a pipeline each rank runs an iteration behind the one before, and short looks would drain it
 * again and again. Then some rank waits for the agents although even the busiest has time to spare.
 * Half a look need not be longer than the pipeline. */
static void notice_hold_ups(struct dg_deputy *deputy, const struct dg_look *looks)
{
    const unsigned ranks = deputy->agent->ranks;
    double held = 0, busiest = 0;

    for (const struct dg_look *look = looks; look < looks + ranks; look++) {
        held = DG_MAX(held, look->held_ns / DG_MAX(look->iteration_ns, 1));
        busiest = DG_MAX(busiest, look->busy_ns / DG_MAX(look->iteration_ns, 1));
    }
    deputy->hold_ups = DG_MIN(held, 1 - busiest) > HOLD_UP ? deputy->hold_ups + 1 : 0;
    if (deputy->hold_ups == HOLD_UPS_TO_YIELD) {
        deputy->least_stride = DG_CLAMP(ranks / 2, 1, 2 * deputy->least_stride);
        deputy->hold_ups = 0;
    }
}

unsigned dg_deputy_least_stride(const struct dg_deputy *deputy)
{
    return deputy->least_stride;
}

void dg_deputy_decide(struct dg_deputy *deputy, const struct dg_hearing *hearing,
                      struct dg_verdict *verdict)
{
    const struct dg_process_agent *agent = deputy->agent;
    const bool was_stale = deputy->is_stale;

    deputy->is_stale = false;
    notice_hold_ups(deputy, hearing->looks);
    if (agent->partition)
        memcpy(verdict->split, agent->partition->split,
               (agent->ranks + 1) * sizeof *verdict->split);
    if (!was_stale)
        hear(deputy, hearing, verdict);
    for (size_t i = 0; i < agent->tunable_count; i++)
        verdict->values[i] = agent->tunables[i].view.value;
    if (!deputy->is_stale)
        begin_trial(deputy, verdict);
}

bool dg_verdict_apply(const struct dg_verdict *verdict, struct dg_process_agent *agent)
{
    struct dg_tunable *partition = agent->partition;
    const size_t size = (agent->ranks + 1) * sizeof *verdict->split;

    for (size_t i = 0; i < agent->tunable_count; i++) {
        struct dg_tunable *tunable = &agent->tunables[i];

        if (tunable->view.level != DG_TIER_JOB || tunable->in_use == verdict->values[i])
            continue;
        tunable->in_use = verdict->values[i];
        if (agent->rank != 0) /* only the deputy can tell a trial from a decision */
            tunable->view.value = tunable->in_use;
        dg_process_agent_disturb(agent);
    }
    if (!partition || memcmp(partition->split, verdict->split, size) == 0)
        return false;
    memcpy(partition->old_split, partition->split, size);
    memcpy(partition->split, verdict->split, size);
    dg_process_agent_disturb(agent);
    return true;
}

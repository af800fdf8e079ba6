#include "agent/process.h"

#include <string.h>

#define MILLION 1e6
#define FAR_WORSE 1.2

enum {
    LOOKS_FOR_THE_HOST = 2, /* to each call of a program's consultant */
};

struct dg_tunable *dg_process_agent_declare(struct dg_process_agent *agent,
                                            const struct dg_tunable_view *view)
{
    struct dg_tunable *tunable = &agent->tunables[agent->tunable_count++];

    *tunable = (struct dg_tunable){.view = *view, .in_use = view->value};
    if (view->kind == DG_TUNABLE_PARTITION)
        agent->partition = tunable;
    else
        dg_explorer_init(&tunable->explorer, view);
    return tunable;
}

bool dg_process_agent_may_tune(const struct dg_process_agent *agent,
                               const struct dg_tunable *tunable)
{
    return (agent->levels & 1U << tunable->view.level) && tunable->pin.kind == DG_PIN_AUTO;
}

static bool is_explored_here(const struct dg_process_agent *agent, const struct dg_tunable *tunable)
{
    return dg_process_agent_may_tune(agent, tunable) && !tunable->consultant &&
           (tunable->view.level == DG_TIER_PROCESS ||
            (tunable->view.level == DG_TIER_HOST && !agent->has_host_agent));
}

static struct dg_tunable_views view_tunables(struct dg_process_agent *agent)
{
    for (size_t i = 0; i < agent->tunable_count; i++) {
        const struct dg_tunable *tunable = &agent->tunables[i];
        struct dg_tunable_view *view = &agent->views[i];

        *view = tunable->view;
        view->pinned = tunable->pin.kind != DG_PIN_AUTO;
        view->automatic = dg_process_agent_may_tune(agent, tunable) && !tunable->consultant;
        if (tunable->split)
            view->count = (uint64_t)dg_split_count(tunable->split, agent->rank);
    }
    return (struct dg_tunable_views){agent->views, agent->tunable_count};
}

static struct dg_tunable *find(struct dg_process_agent *agent, const char *name,
                               struct dg_error *error)
{
    const struct dg_tunable_views views = view_tunables(agent);
    const int index = dg_tunable_find(&views, name, error);

    return index < 0 ? NULL : &agent->tunables[index];
}

void dg_process_agent_settle(struct dg_process_agent *agent, struct dg_tunable *tunable, int value,
                             const char *reason, uint64_t iteration)
{
    char from[DG_TUNING_TEXT_SIZE], to[DG_TUNING_TEXT_SIZE];

    dg_value_text(&tunable->view, tunable->view.value, from);
    dg_value_text(&tunable->view, value, to);
    if (reason && value != tunable->view.value)
        dg_decision_log_add(&agent->log, &tunable->view, from, to, reason, iteration);
    tunable->view.value = value;
}

static void answer_host(struct dg_process_agent *agent, struct dg_finding finding)
{
    agent->answer = (struct dg_trial_view){
        .serial = agent->order.serial,
        .ratio_ppm = (uint64_t)(DG_MIN(finding.ratio, MILLION) * MILLION),
        .noise_ppm = (uint64_t)(finding.noise * MILLION),
    };
    agent->ordered = NULL;
    agent->has_news = true;
}

void dg_process_agent_disturb(struct dg_process_agent *agent)
{
    if (agent->tried)
        agent->tried->in_use = agent->tried->view.value;
    agent->tried = NULL;
    agent->trial = (struct dg_trial){0};
}

static void change(struct dg_process_agent *agent, struct dg_tunable *tunable, int value,
                   const char *reason)
{
    if (value == tunable->view.value && tunable != agent->tried)
        return;
    dg_process_agent_disturb(agent);
    dg_process_agent_settle(agent, tunable, value, reason, agent->iteration);
    tunable->in_use = value;
}

int dg_process_agent_pin(struct dg_process_agent *agent, const char *name, const char *value,
                         struct dg_error *error)
{
    struct dg_error unheard;
    struct dg_tunable *tunable = find(agent, name, error = error ? error : &unheard);
    struct dg_pin pin;

    if (!tunable || dg_pin_parse(&tunable->view, value, &pin, tunable->pinned_split, error) < 0)
        return error->code;
    if (pin.kind == DG_PIN_AUTO && tunable->pin.kind != DG_PIN_AUTO && !tunable->split)
        dg_explorer_init(&tunable->explorer, &tunable->view);
    tunable->pin = pin;
    if (pin.kind != DG_PIN_VALUE || (tunable->view.level == DG_TIER_JOB && agent->iteration > 0))
        return 0;
    if (tunable->split)
        memcpy(tunable->split, tunable->pinned_split, (agent->ranks + 1) * sizeof *tunable->split);
    else
        change(agent, tunable, pin.value,
               agent->rank == 0 && agent->iteration > 0 ? DG_PINNED_REASON : NULL);
    return 0;
}

/* NULL unless the PA may give it that value. */
static struct dg_tunable *find_for_host(struct dg_process_agent *agent, const char *name, int value)
{
    struct dg_tunable *tunable = name ? find(agent, name, NULL) : NULL;

    return tunable && tunable->view.level == DG_TIER_HOST &&
                   dg_process_agent_may_tune(agent, tunable) && value >= tunable->view.low &&
                   value <= tunable->view.high
               ? tunable
               : NULL;
}

void dg_process_agent_obey(struct dg_process_agent *agent, const struct dg_advice *advice)
{
    const struct dg_named_values *pins = &advice->tune.pins;

    agent->advice = (struct dg_advice){.host = {NULL, advice->host.load, advice->host.memory},
                                       .iteration_ns = advice->iteration_ns,
                                       .compute_ns = advice->compute_ns};
    for (size_t i = 0; i < advice->rulings.count; i++) {
        const struct dg_ruling *ruling = &advice->rulings.items[i];
        struct dg_tunable *tunable = find_for_host(agent, ruling->name, ruling->value);

        if (tunable && ruling->value != tunable->view.value)
            change(agent, tunable, ruling->value,
                   advice->speaks && *ruling->reason ? ruling->reason : NULL);
    }
    if (advice->tune.serial != 0 && advice->tune.serial != agent->pin_serial) {
        for (size_t i = 0; i < pins->count; i++)
            dg_process_agent_pin(agent, pins->items[i].name, pins->items[i].value, NULL);
        agent->pin_serial = advice->tune.serial;
        agent->has_news = true;
    }
    if (advice->trial.serial != 0 && advice->trial.serial != agent->order.serial) {
        agent->order = (struct dg_trial_view){advice->trial.serial, .value = advice->trial.value};
        agent->ordered = find_for_host(agent, advice->trial.name, advice->trial.value);
    }
    if (agent->answer.serial != agent->order.serial && !agent->ordered)
        answer_host(agent, (struct dg_finding){0});
}

static void begin_trial(struct dg_process_agent *agent)
{
    if (agent->ordered && !dg_process_agent_may_tune(agent, agent->ordered))
        answer_host(agent, (struct dg_finding){0});
    agent->tried = agent->ordered;
    agent->trial.candidate = agent->order.value;
    for (size_t i = 0; i < agent->tunable_count && !agent->tried; i++) {
        struct dg_tunable *tunable = &agent->tunables[agent->turn++ % agent->tunable_count];

        if (is_explored_here(agent, tunable) &&
            dg_explorer_wants(&tunable->explorer, &agent->trial.candidate))
            agent->tried = tunable;
    }
    if (agent->tried) {
        agent->trial.phase = DG_TRIAL_DURING;
        agent->tried->in_use = agent->trial.candidate;
    }
}

static void end_trial(struct dg_process_agent *agent, struct dg_finding finding)
{
    struct dg_tunable *tried = agent->tried;

    agent->tried = NULL;
    if (tried == agent->ordered)
        answer_host(agent, finding);
    else if (is_explored_here(agent, tried) && dg_explorer_judge(&tried->explorer, finding))
        change(agent, tried, tried->explorer.value, tried->explorer.reason);
}

bool dg_process_agent_glance(struct dg_process_agent *agent, double least_compute_ns)
{
    if (agent->trial.phase != DG_TRIAL_DURING || least_compute_ns < FAR_WORSE * agent->trial.before)
        return false;
    dg_trial_observe(&agent->trial, least_compute_ns, NULL);
    agent->tried->in_use = agent->tried->view.value;
    return true;
}

static void consult_program(struct dg_process_agent *agent, struct dg_tunable *tunable)
{
    const bool is_hosts = tunable->view.level == DG_TIER_HOST;
    struct dg_look look = agent->look;
    struct dg_consultation consultation = {tunable, &look, .look_count = 1};

    if (is_hosts && agent->looks % LOOKS_FOR_THE_HOST != 0)
        return;
    if (is_hosts && agent->advice.iteration_ns > 0) {
        look.iteration_ns = (double)agent->advice.iteration_ns;
        look.compute_ns = (double)agent->advice.compute_ns;
    }
    if (dg_consultation_hold(&consultation))
        change(agent, tunable, consultation.value, consultation.reason);
}

static double own_items(const struct dg_process_agent *agent)
{
    const int64_t *split = agent->partition ? agent->partition->split : NULL;

    return split ? (double)dg_split_count(split, agent->rank) : 0;
}

static void take_in(struct dg_process_agent *agent, const struct dg_look *look)
{
    agent->looks++;
    agent->look = *look;
    agent->look.load = agent->advice.host.load;
    agent->look.memory = agent->advice.host.memory;
    for (size_t i = 0; i < agent->metric_count; i++) {
        agent->look.metric_keys[i] = dg_metric_key(agent->metrics[i].name);
        agent->look.metrics[i] = agent->metrics[i].value;
    }
    agent->busy_ns += look->busy_ns;
    agent->items += own_items(agent);
    if (agent->trial.phase != DG_TRIAL_DURING)
        dg_decision_log_observe(&agent->log, look, agent->iteration);
}

void dg_process_agent_look(struct dg_process_agent *agent, const struct dg_look *look)
{
    struct dg_tunable *on_trial = agent->trial.phase == DG_TRIAL_DURING ? agent->tried : NULL;
    struct dg_finding finding;

    take_in(agent, look);
    if (dg_trial_observe(&agent->trial, look->typical_compute_ns, &finding))
        end_trial(agent, finding);
    if (on_trial) {
        on_trial->in_use = on_trial->view.value;
        return;
    }
    for (size_t i = 0; i < agent->tunable_count; i++) {
        struct dg_tunable *tunable = &agent->tunables[i];

        if (is_explored_here(agent, tunable))
            dg_explorer_watch(&tunable->explorer,
                              look->typical_compute_ns / DG_MAX(own_items(agent), 1), 1);
        else if (tunable->consultant && tunable->view.level != DG_TIER_JOB &&
                 dg_process_agent_may_tune(agent, tunable))
            consult_program(agent, tunable);
    }
    if (agent->trial.before > 0)
        begin_trial(agent);
}

struct dg_summary dg_process_agent_summary(struct dg_process_agent *agent, uint64_t since_ms,
                                           struct dg_arena *arena)
{
    struct dg_named_value *metrics = dg_arena_array(arena, agent->metric_count, sizeof *metrics);

    for (size_t i = 0; metrics && i < agent->metric_count; i++)
        metrics[i] = (struct dg_named_value){agent->metrics[i].name,
                                             dg_arena_printf(arena, "%g", agent->metrics[i].value)};
    agent->has_news = false;
    return (struct dg_summary){
        .total = {.iterations = agent->iteration},
        .is_tuned = true,
        .looks = agent->looks,
        .iteration_ns = (uint64_t)agent->look.typical_iteration_ns,
        .compute_ns = (uint64_t)agent->look.typical_compute_ns,
        .item_ps = agent->items > 0 ? (uint64_t)(1000 * agent->busy_ns / agent->items) : 0,
        .pin_serial = agent->pin_serial,
        .trial = agent->answer,
        .tunables = view_tunables(agent),
        .metrics = {metrics, arena->failed ? 0 : agent->metric_count},
        .decisions = dg_decision_log_since(&agent->log, since_ms),
    };
}

/* How many iterations make a beat. That is chosen at each look. But if iterations grow far longer,
 * the next look may be hours away, so then the beat is cut short.
 *
 * Ranks that hold meetings must all cut it at the same iteration, and none may wait for another
 * that has not heard of the cut. So rank 0 proposes an iteration a little ahead, and shortly before
 * that confirms it if all have accepted by then, or else drops it and tries further ahead. */
#include <math.h>

#include "base/clock.h"
#include "minimpi/tuning/internal.h"

/* In iterations, unless they say otherwise. */
enum {
    STRIDE_LIMIT = 1024,
    STRIDE_GROWTH = 8, /* times, from one look to the next */
    LEAST_WATCHED_STRIDE = 16,
    CHECK_INTERVAL = 4, /* between readings of the clock */
    SLOW_CHECKS = 2,    /* in a row, so that one pause does not count */
    FIRST_LEAD = 6,     /* from a proposal to its cut */
    OUTCOME_LEAD = 2,   /* from the outcome to the cut */
};

unsigned mm_stride_choose(const struct dg_agent *agent, double iteration_ns)
{
    const double wanted = ceil((double)agent->least_beat_ns / DG_MAX(iteration_ns, 1));

    return (unsigned)DG_CLAMP(wanted, 1, STRIDE_LIMIT);
}

/* Also keeps a stride that was chosen before a cut from undoing it. */
void mm_stride_approach(struct dg_agent *agent, unsigned wanted)
{
    agent->stride = DG_MIN(wanted, STRIDE_GROWTH * agent->stride);
}

/* Whether each iteration has lately been long enough to be a beat by itself. */
static bool are_iterations_slow(struct dg_agent *agent)
{
    struct mm_stride_watch *watch = &agent->watch;
    const uint64_t iterations = agent->process.iteration - watch->checked_at;

    if (iterations >= CHECK_INTERVAL) {
        const uint64_t now_ns = dg_now_ns();
        const bool is_slow = now_ns - watch->checked_ns > iterations * agent->least_beat_ns;

        watch->slow_checks = is_slow ? watch->slow_checks + 1 : 0;
        watch->checked_at = agent->process.iteration;
        watch->checked_ns = now_ns;
    }
    return watch->slow_checks >= SLOW_CHECKS;
}

static void propose_cut(struct dg_agent *agent)
{
    struct mm_stride_watch *watch = &agent->watch;
    const unsigned lead = DG_MAX(watch->lead, FIRST_LEAD);

    /* A pipeline has long beats on purpose. */
    if (lead >= agent->countdown || agent->stride <= dg_deputy_least_stride(agent->meeting.deputy))
        return;
    watch->lead = lead;
    watch->cut_at = agent->process.iteration + lead;
    mm_signals_send(agent->signals, MM_CUT_PROPOSED, watch->cut_at);
}

static void settle_cut(struct dg_agent *agent)
{
    struct mm_stride_watch *watch = &agent->watch;
    const struct mm_heard heard = mm_signals_poll(agent->signals);
    const int acceptances = heard.latest[MM_CUT_ACCEPTED] == watch->cut_at ? heard.acceptances : 0;
    const bool is_agreed = acceptances == (int)agent->process.ranks - 1;

    mm_signals_send(agent->signals, is_agreed ? MM_CUT_CONFIRMED : MM_CUT_DROPPED, watch->cut_at);
    if (!is_agreed) {
        watch->cut_at = 0;
        watch->lead = DG_MIN(2 * watch->lead, STRIDE_LIMIT / 2);
    }
}

static void accept_cut(struct dg_agent *agent)
{
    const uint64_t proposed = mm_signals_poll(agent->signals).latest[MM_CUT_PROPOSED];

    if (proposed <= agent->process.iteration)
        return;
    agent->watch.cut_at = proposed;
    mm_signals_send(agent->signals, MM_CUT_ACCEPTED, proposed);
}

/* Returns whether this is the iteration of a cut that all ranks make. */
static bool follow_cut(struct dg_agent *agent)
{
    const uint64_t cut_at = agent->watch.cut_at, iteration = agent->process.iteration;
    const bool is_leader = agent->process.rank == 0;

    if (is_leader && iteration + OUTCOME_LEAD == cut_at)
        settle_cut(agent);
    if (iteration != cut_at)
        return false;
    agent->watch.cut_at = 0;
    return is_leader || mm_signals_await_cut(agent->signals, cut_at);
}

static bool is_cut_due(struct dg_agent *agent)
{
    if (agent->watch.cut_at != 0)
        return follow_cut(agent);
    if (agent->stride < LEAST_WATCHED_STRIDE || !are_iterations_slow(agent))
        return false;
    if (!agent->has_meetings)
        return true;
    (agent->process.rank == 0 ? propose_cut : accept_cut)(agent);
    return false;
}

void mm_stride_watch(struct dg_agent *agent)
{
    if (!is_cut_due(agent))
        return;
    agent->watch = (struct mm_stride_watch){0};
    agent->stride = agent->countdown = 1;
    agent->moved_ns = 0;
    mm_sensors_restart(&agent->sensors);
    dg_process_agent_disturb(&agent->process);
}

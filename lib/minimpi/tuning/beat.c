/* What a rank's agent does at each beat. */
#include <math.h>

#include "base/clock.h"
#include "minimpi/tuning/internal.h"

/* A look costs about 10 us on each level of the meeting's tree. */
#define LEAST_BEAT_NS (500 * DG_US)
#define IDLE_BEAT_NS (20 * DG_MS) /* when it only waits for pins */
/* A summary costs the host about 100 us, so they grow rarer as the job goes on. */
#define FIRST_REPORT_NS (50 * DG_MS)
#define LAST_REPORT_NS (500 * DG_MS)
#define LEAST_REPORT_NS (10 * DG_MS)
/* A decision is repeated for so long, since a later summary may replace one at the PA. */
#define REPEAT_NS (2 * DG_SECOND)
#define CROWDED 0.9 /* of a core */

enum {
    LOOKS_PER_SUMMARY = 2,
};

static uint64_t farthest_latency_ns(void)
{
    const struct mm_network *network = mm_process.job.network;
    uint64_t latency_ns = 0;

    for (int tier = MM_HOST_TIER; tier < network->tiers; tier++)
        latency_ns = DG_MAX(latency_ns, network->links[tier].latency_ns);
    return latency_ns;
}

void mm_agent_start(struct dg_agent *agent)
{
    const struct dg_process_agent *process = &agent->process;

    agent->has_started = true;
    agent->is_unsettled = true;
    for (size_t i = 0; i < process->tunable_count; i++)
        agent->has_meetings |= process->tunables[i].view.level == DG_TIER_JOB;
    agent->least_beat_ns = process->levels == 0 ? IDLE_BEAT_NS : LEAST_BEAT_NS;
    if (agent->has_meetings) {
        /* Each half of a meeting has two beats to get through, and nobody should wait for it. */
        const double depth = DG_MAX(log2(process->ranks), 1);

        agent->least_beat_ns = DG_MAX(
            agent->least_beat_ns, DG_MAX((uint64_t)(LEAST_BEAT_NS * depth), farthest_latency_ns()));
        mm_meeting_open(agent);
    } else {
        mm_signals_send(agent->signals, MM_LEFT, 0);
    }
    mm_agent_report(agent, true);
}

void mm_agent_report(struct dg_agent *agent, bool listens)
{
    const uint64_t since_ns = DG_MAX(agent->reported_ns, mm_process.job.joined_ns + REPEAT_NS) -
                              mm_process.job.joined_ns - REPEAT_NS;
    struct dg_arena arena = {0};

    if (!agent->process.has_host_agent)
        return;

    struct dg_summary summary =
        dg_process_agent_summary(&agent->process, listens ? since_ns / DG_MS : 0, &arena);
    summary.listens = listens;
    mm_engine_lock(mm_engine());
    mm_job_summarize(&mm_process.job, &summary);
    mm_engine_unlock(mm_engine());
    agent->reported_ns = dg_now_ns();
    dg_arena_free(&arena);
}

static bool is_report_due(const struct dg_agent *agent, uint64_t now_ns)
{
    const uint64_t interval_ns =
        DG_CLAMP((now_ns - agent->opened_ns) / 4, FIRST_REPORT_NS, LAST_REPORT_NS);

    if (agent->process.has_news)
        return now_ns >= agent->reported_ns + LEAST_REPORT_NS;
    return agent->process.looks % LOOKS_PER_SUMMARY == 0 &&
           now_ns >= agent->reported_ns + interval_ns;
}

static void take_advice(struct dg_agent *agent)
{
    const struct mm_launcher *launcher = mm_process.job.launcher;
    struct dg_message message;

    while (launcher->take_advice && launcher->take_advice(&message)) {
        dg_process_agent_obey(&agent->process, &message.advice);
        dg_arena_free(&message.arena);
    }
}

static bool end_look(struct dg_agent *agent)
{
    struct dg_look look = mm_sensors_look(&agent->sensors);
    const uint64_t now_ns = agent->sensors.beat_start.now_ns;

    look.host = agent->host;
    look.move_ns = DG_MAX(agent->move_ns - look.iteration_ns * agent->stride, 0);
    agent->move_ns = 0;
    agent->process.log.now_ms = (now_ns - mm_process.job.joined_ns) / DG_MS;
    if (!agent->has_short_slices && (agent->process.levels & DG_LPA) &&
        agent->sensors.core_share < CROWDED) {
        agent->has_short_slices = true;
        mm_use_short_slices(true);
    }
    dg_process_agent_look(&agent->process, &look);
    take_advice(agent);
    if (is_report_due(agent, now_ns))
        mm_agent_report(agent, true);
    if (agent->has_meetings)
        return mm_meeting_end_look(agent);
    mm_stride_approach(agent, mm_stride_choose(agent, look.iteration_ns));
    return false;
}

static void glance(struct dg_agent *agent)
{
    struct mm_sensors *sensors = &agent->sensors;

    if (sensors->samples == MM_BEATS / 2 &&
        dg_process_agent_glance(&agent->process,
                                DG_MIN(sensors->compute_ns[0], sensors->compute_ns[1])))
        sensors->samples = 0;
    if (agent->has_meetings)
        mm_meeting_decide(agent);
}

bool mm_agent_beat(struct dg_agent *agent)
{
    const uint64_t beat = ++agent->beats % MM_BEATS;

    if (agent->is_unsettled) { /* it has touched new memory, and so tells nothing of the next */
        agent->move_ns = agent->moved_ns > 0 ? (double)(dg_now_ns() - agent->moved_ns) : 0;
        mm_sensors_restart(&agent->sensors);
    } else {
        mm_sensors_beat(&agent->sensors, agent->stride);
    }
    if (beat == MM_BEATS / 2)
        glance(agent);
    agent->is_unsettled = beat == 0 && end_look(agent);
    agent->moved_ns = agent->is_unsettled ? dg_now_ns() : 0;
    agent->countdown = agent->stride;
    return agent->is_unsettled;
}

#include "links/echo.h"

#include "base/clock.h"

#define STALL_NS (250 * DG_MS)

/* One end may have stood still, so a leap counts only if the next round trip bears it out. */
static void take_sample(struct dg_echo *echo, uint64_t rtt_ns)
{
    const uint64_t known_ns = DG_MAX(dg_echo_mean_ns(echo), echo->outlier_ns);

    echo->outlier_ns = rtt_ns > 2 * known_ns + STALL_NS ? rtt_ns : 0;
    if (echo->outlier_ns == 0)
        echo->samples_ns[echo->taken++ % DG_ECHO_SAMPLES] = rtt_ns;
}

struct dg_probe dg_echo_lead(struct dg_echo *echo, bool warm_up, uint64_t now_ns)
{
    echo->round++;
    echo->sent_ns = now_ns;
    echo->awaited_step = 2;
    return (struct dg_probe){.step = 1, .round = echo->round, .warm_up = warm_up};
}

bool dg_echo_hear(struct dg_echo *echo, const struct dg_probe *probe, uint64_t arrival_ns,
                  uint64_t now_ns, struct dg_probe *answer)
{
    if (probe->step == 1) {
        echo->round = probe->round;
        echo->sent_ns = now_ns;
        echo->awaited_step = 3;
    } else if (probe->step > 0 && probe->step == echo->awaited_step &&
               probe->round == echo->round) {
        const uint64_t away_ns = arrival_ns - DG_MIN(arrival_ns, echo->sent_ns);

        if (!probe->warm_up && probe->held_ns < away_ns)
            take_sample(echo, away_ns - probe->held_ns);
        echo->awaited_step = 0;
    } else {
        return false;
    }
    *answer = *probe;
    answer->step++;
    answer->held_ns = now_ns - DG_MIN(now_ns, arrival_ns);
    return probe->step < 3;
}

unsigned dg_echo_count(const struct dg_echo *echo)
{
    return (unsigned)DG_MIN(echo->taken, DG_ECHO_SAMPLES);
}

uint64_t dg_echo_mean_ns(const struct dg_echo *echo)
{
    uint64_t sum_ns = 0;

    for (unsigned i = 0; i < DG_ECHO_SAMPLES; i++)
        sum_ns += echo->samples_ns[i];
    return sum_ns / DG_MAX(dg_echo_count(echo), 1);
}

uint64_t dg_echo_least_ns(const struct dg_echo *echo)
{
    uint64_t least_ns = echo->samples_ns[0];

    for (unsigned i = 1; i < dg_echo_count(echo); i++)
        least_ns = DG_MIN(least_ns, echo->samples_ns[i]);
    return least_ns;
}

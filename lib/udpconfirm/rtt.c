#include "udpconfirm/rtt.h"

#include "base/macros.h"
#include "udpconfirm/format.h"

#define UNKNOWN_RTT_NS (50 * DG_MS)
#define MIN_PERIOD_NS (10 * DG_SECOND)
/* A peer whose program is computing answers only when its resend thread has taken over. */
#define TAKEOVER_NS (2 * DG_MS)
/* Short, so that a healed partition is noticed quickly even if a probe or two get lost. */
#define BACKOFF_LIMIT_NS (100 * DG_MS)
/* No queue grows by this much from one sample to the next. */
#define STALL_NS (500 * DG_MS)

void dg_rtt_init(struct dg_rtt *rtt, uint64_t guess_ns)
{
    const uint64_t ns = guess_ns ? guess_ns : UNKNOWN_RTT_NS;

    *rtt =
        (struct dg_rtt){.latest_ns = ns, .smoothed_ns = ns, .variation_ns = ns / 4, .min_ns = ns};
}

static void track_minimum(struct dg_rtt *rtt, uint64_t now_ns, uint64_t sample_ns)
{
    if (now_ns >= rtt->period_end_ns) {
        rtt->min_ns = rtt->measured ? rtt->period_min_ns : sample_ns;
        rtt->period_min_ns = sample_ns;
        rtt->period_end_ns = now_ns + MIN_PERIOD_NS;
    }
    rtt->period_min_ns = DG_MIN(rtt->period_min_ns, sample_ns);
    rtt->min_ns = DG_MIN(rtt->min_ns, sample_ns);
}

/* A stall draws out all the packets that are under way, but only a slow path the later ones too. */
static bool spans_stall(struct dg_rtt *rtt, uint64_t now_ns, uint64_t sent_ns, uint64_t sample_ns)
{
    const bool is_outlier = sample_ns > 2 * DG_MAX(rtt->smoothed_ns, rtt->latest_ns) + STALL_NS;

    if (is_outlier && rtt->stall_end_ns == 0)
        rtt->stall_end_ns = now_ns;
    if (sent_ns >= rtt->stall_end_ns)
        rtt->stall_end_ns = 0;
    return rtt->stall_end_ns != 0;
}

bool dg_rtt_add(struct dg_rtt *rtt, uint64_t now_ns, uint64_t sample_ns, uint64_t ack_delay_ns)
{
    const uint64_t sent_ns = now_ns - DG_MIN(sample_ns, now_ns);

    /* Peers are authenticated, so their delay is believed unless it is impossible. */
    if (ack_delay_ns < sample_ns)
        sample_ns -= ack_delay_ns;
    sample_ns = DG_MAX(sample_ns, DG_US);
    if (spans_stall(rtt, now_ns, sent_ns, sample_ns))
        return false;
    track_minimum(rtt, now_ns, sample_ns);
    rtt->latest_ns = sample_ns;
    if (!rtt->measured) {
        rtt->measured = true;
        rtt->smoothed_ns = sample_ns;
        rtt->variation_ns = sample_ns / 4;
        return true;
    }

    const uint64_t error_ns =
        DG_MAX(sample_ns, rtt->smoothed_ns) - DG_MIN(sample_ns, rtt->smoothed_ns);
    rtt->variation_ns = (3 * rtt->variation_ns + error_ns) / 4;
    rtt->smoothed_ns = (7 * rtt->smoothed_ns + sample_ns) / 8;
    return true;
}

uint64_t dg_rtt_timeout_ns(const struct dg_rtt *rtt, unsigned probes)
{
    const uint64_t first_ns =
        rtt->smoothed_ns + DG_MAX(4 * rtt->variation_ns, TAKEOVER_NS) + DG_ACK_DELAY_NS;

    /* It doubles only at every fourth probe, since a burst of loss may take several. */
    return DG_MIN(first_ns << DG_MIN(probes / 4, 8), rtt->smoothed_ns + BACKOFF_LIMIT_NS);
}

#include "udpconfirm/pacer.h"

#include "base/macros.h"

#define BURST_BYTES 64000
#define BURST_PACKETS 1.5
#define IDLE_PACKETS 10

void dg_pacer_init(struct dg_pacer *pacer, size_t mtu)
{
    *pacer = (struct dg_pacer){.allowance = IDLE_PACKETS * (double)mtu};
}

bool dg_pacer_allows(struct dg_pacer *pacer, uint64_t now_ns, bool was_idle,
                     const struct dg_congestion *congestion)
{
    if (congestion->pacing_rate == 0 || (now_ns == pacer->updated_ns && pacer->allowance > 0))
        return true;
    if (now_ns < pacer->resume_ns)
        return false;

    const double per_ns = (double)congestion->pacing_rate / DG_SECOND;
    const double mtu = (double)congestion->mtu;
    const double most = per_ns * (double)congestion->burst_ns;
    const double limit = DG_MAX(most, (was_idle ? IDLE_PACKETS : BURST_PACKETS) * mtu);
    const double earned = per_ns * (double)(now_ns - pacer->updated_ns);

    pacer->allowance = DG_MIN(pacer->allowance + earned, DG_MAX(limit, pacer->allowance));
    pacer->updated_ns = now_ns;
    if (pacer->allowance > 0)
        return true;

    /* It waits for part of the limit only, so that a late wake-up loses nothing. */
    const double burst = DG_CLAMP(most / 4, mtu / 2, BURST_BYTES);
    pacer->resume_ns = now_ns + (uint64_t)((burst - pacer->allowance) / per_ns) + 1;
    return false;
}

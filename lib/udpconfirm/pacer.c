#include "udpconfirm/pacer.h"

#include "base/macros.h"

#define BURST_NS (250 * DG_US)
#define BURST_BYTES 64000
/* What a late wake-up may make up for, and a quiet link may send at once. */
#define CATCH_UP_NS DG_MS
#define CATCH_UP_PACKETS 10

bool dg_pacer_allows(struct dg_pacer *pacer, uint64_t now_ns,
                     const struct dg_congestion *congestion)
{
    if (congestion->pacing_rate == 0 || (now_ns == pacer->updated_ns && pacer->allowance > 0))
        return true;
    if (now_ns < pacer->resume_ns)
        return false;

    const double per_ns = (double)congestion->pacing_rate / DG_SECOND;
    const double mtu = (double)congestion->mtu;
    const double limit = DG_MAX(per_ns * CATCH_UP_NS, CATCH_UP_PACKETS * mtu);
    const double earned = per_ns * (double)(now_ns - pacer->updated_ns);

    pacer->allowance = DG_MIN(pacer->allowance + earned, limit);
    pacer->updated_ns = now_ns;
    if (pacer->allowance > 0)
        return true;

    const double burst = DG_CLAMP(per_ns * BURST_NS, mtu, BURST_BYTES);
    pacer->resume_ns = now_ns + (uint64_t)((burst - pacer->allowance) / per_ns) + 1;
    return false;
}

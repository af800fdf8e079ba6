#include "slave/sounding.h"

#define MEETING_LIMIT_NS (5 * DG_SECOND)
#define NUDGE_NS (50 * DG_MS)      /* between pings, when there is no hurry */
#define SETTLING_NS (1500 * DG_MS) /* for a route, beside some round trips */

enum {
    PINGS_PER_TICK = 4,
    NUDGE_DOUBLINGS = 3,
    /* Beyond those that are on their way: few enough for the smallest socket buffer, so that an end
     * that is kept from running loses none. */
    WAITING_PINGS = 16,
    SETTLING_ROUND_TRIPS = 6,
    /* A link gives a size up after three probes, each of which takes up to two fillers. */
    ENOUGH_FILLERS = 40,
    TELLING_FILLERS = 16,
};

static enum dg_route worse_route(const struct dg_sounding *sounding)
{
    return DG_MAX(sounding->own.route, sounding->far.route);
}

static unsigned least_mtu(const struct dg_sounding *sounding)
{
    return DG_MIN(sounding->own.mtu, sounding->far.mtu);
}

static bool seeks_mtu(const struct dg_sounding *sounding)
{
    return dg_route_is_udp(worse_route(sounding)) && least_mtu(sounding) < DG_FULL_MTU &&
           sounding->fillers < ENOUGH_FILLERS;
}

/* A machine that is overloaded is slow to find its best route, and may leave it for a while. So the
 * wait goes by the mean round trip, and not by the least. */
static bool is_detour_certain(const struct dg_sounding *sounding)
{
    const uint64_t mean_rtt_ns = sounding->summed_rtt_ns / DG_MAX(sounding->answered, 1);

    return !sounding->has_been_udp && sounding->answered >= WAITING_PINGS &&
           sounding->heard_ns >=
               sounding->met_ns + SETTLING_NS + SETTLING_ROUND_TRIPS * mean_rtt_ns;
}

static bool is_stalled(const struct dg_sounding *sounding)
{
    const uint64_t on_their_way = sounding->least_rtt_ns / DG_SOUNDING_TICK_NS * PINGS_PER_TICK;

    return sounding->met_ns == 0 ||
           sounding->sent - sounding->highest >= on_their_way + WAITING_PINGS;
}

/* An end that is slow to answer gets ever fewer pings, lest they bury it. */
static bool may_send(const struct dg_sounding *sounding, uint64_t now_ns)
{
    const uint64_t quiet_ns = now_ns - DG_MAX(sounding->sent_ns, sounding->heard_ns);

    if (is_stalled(sounding))
        return quiet_ns >= NUDGE_NS << DG_MIN(sounding->nudges, NUDGE_DOUBLINGS);
    if (sounding->sent >= sounding->wanted) /* further pings only carry news */
        return now_ns > sounding->sent_ns + (seeks_mtu(sounding) ? 0 : NUDGE_NS);
    return now_ns > sounding->sent_ns || sounding->sent % PINGS_PER_TICK != 0;
}

bool dg_sounding_next(struct dg_sounding *sounding, uint64_t now_ns, struct dg_ping *ping)
{
    if (!may_send(sounding, now_ns))
        return false;
    sounding->nudges += is_stalled(sounding);
    sounding->sent_ns = now_ns;
    sounding->sent += sounding->met_ns > 0;
    *ping = (struct dg_ping){sounding->sent, now_ns,
                             seeks_mtu(sounding) && sounding->highest >= sounding->last_filler};
    if (ping->wants_filler) {
        sounding->fillers++;
        sounding->last_filler = ping->number;
    }
    return true;
}

void dg_sounding_hear(struct dg_sounding *sounding, const struct dg_pong *pong,
                      struct dg_link_end own, uint64_t now_ns, uint64_t clock_us)
{
    if (pong->sent_ns < sounding->start_ns || pong->sent_ns > now_ns ||
        pong->number > sounding->sent)
        return; /* of an earlier trial */

    const uint64_t rtt_ns = now_ns - pong->sent_ns;
    if (sounding->met_ns == 0 || rtt_ns < sounding->least_rtt_ns) {
        sounding->least_rtt_ns = rtt_ns;
        sounding->ahead_us = (int64_t)(clock_us - rtt_ns / 2 / DG_US - pong->clock_us);
    }
    if (sounding->met_ns == 0) {
        sounding->met_ns = now_ns;
        sounding->lost_before = own.lost_packets + pong->end.lost_packets;
    }
    sounding->own = own;
    sounding->far = pong->end;
    sounding->heard_ns = now_ns;
    sounding->nudges = 0;
    sounding->has_been_udp |= dg_route_is_udp(worse_route(sounding));
    if (pong->number > sounding->highest) {
        sounding->highest = pong->number;
        sounding->answered++;
        sounding->summed_rtt_ns += rtt_ns;
    }
}

bool dg_sounding_is_over(const struct dg_sounding *sounding, uint64_t now_ns)
{
    const uint64_t age_ns = now_ns - sounding->start_ns;

    if (sounding->met_ns == 0)
        return age_ns >= MEETING_LIMIT_NS;
    if (age_ns >= DG_TRIAL_LIMIT_MS * DG_MS)
        return true;
    if (dg_route_is_udp(worse_route(sounding)))
        return sounding->highest >= sounding->wanted && !seeks_mtu(sounding);
    return is_detour_certain(sounding);
}

struct dg_link_facts dg_sounding_result(const struct dg_sounding *sounding)
{
    const uint64_t lost_now = sounding->own.lost_packets + sounding->far.lost_packets;
    const bool knows_mtu =
        least_mtu(sounding) >= DG_FULL_MTU || sounding->fillers >= TELLING_FILLERS;

    /* A ping that was overtaken goes unanswered, and the links also count what other traffic has
     * lost. Each of the two figures can only be too high. */
    return (struct dg_link_facts){
        .route = worse_route(sounding),
        .mtu = knows_mtu ? least_mtu(sounding) : 0,
        .rtt_us = (unsigned)(sounding->least_rtt_ns / DG_US),
        .unsettled = worse_route(sounding) >= DG_ROUTE_TCP && !is_detour_certain(sounding),
        .packets = 2 * sounding->highest,
        .lost = (unsigned)DG_MIN(sounding->highest - sounding->answered,
                                 lost_now - DG_MIN(lost_now, sounding->lost_before)),
    };
}

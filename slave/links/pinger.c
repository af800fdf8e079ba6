#include "links/pinger.h"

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

static enum dg_route worse_route(const struct dg_pinger *pinger)
{
    return DG_MAX(pinger->own.route, pinger->far.route);
}

static unsigned least_mtu(const struct dg_pinger *pinger)
{
    return DG_MIN(pinger->own.mtu, pinger->far.mtu);
}

static bool seeks_mtu(const struct dg_pinger *pinger)
{
    return dg_route_is_udp(worse_route(pinger)) && least_mtu(pinger) < DG_FULL_MTU &&
           pinger->fillers < ENOUGH_FILLERS;
}

/* A machine that is overloaded is slow to find its best route, and may leave it for a while. So the
 * wait goes by the mean round trip, and not by the least. */
static bool is_detour_certain(const struct dg_pinger *pinger)
{
    const uint64_t mean_rtt_ns = pinger->summed_rtt_ns / DG_MAX(pinger->answered, 1);

    return !pinger->has_been_udp && pinger->answered >= WAITING_PINGS &&
           pinger->heard_ns >= pinger->met_ns + SETTLING_NS + SETTLING_ROUND_TRIPS * mean_rtt_ns;
}

static bool is_stalled(const struct dg_pinger *pinger)
{
    const uint64_t on_their_way = pinger->least_rtt_ns / DG_PINGER_TICK_NS * PINGS_PER_TICK;

    return pinger->met_ns == 0 || pinger->sent - pinger->highest >= on_their_way + WAITING_PINGS;
}

/* An end that is slow to answer gets ever fewer pings, lest they bury it. */
static bool may_send(const struct dg_pinger *pinger, uint64_t now_ns)
{
    const uint64_t quiet_ns = now_ns - DG_MAX(pinger->sent_ns, pinger->heard_ns);

    if (is_stalled(pinger))
        return quiet_ns >= NUDGE_NS << DG_MIN(pinger->nudges, NUDGE_DOUBLINGS);
    if (pinger->sent >= pinger->wanted) /* further pings only carry news */
        return now_ns > pinger->sent_ns + (seeks_mtu(pinger) ? 0 : NUDGE_NS);
    return now_ns > pinger->sent_ns || pinger->sent % PINGS_PER_TICK != 0;
}

bool dg_pinger_next(struct dg_pinger *pinger, uint64_t now_ns, struct dg_ping *ping)
{
    if (!may_send(pinger, now_ns))
        return false;
    pinger->nudges += is_stalled(pinger);
    pinger->sent_ns = now_ns;
    pinger->sent += pinger->met_ns > 0;
    *ping = (struct dg_ping){pinger->sent, now_ns,
                             seeks_mtu(pinger) && pinger->highest >= pinger->last_filler};
    if (ping->wants_filler) {
        pinger->fillers++;
        pinger->last_filler = ping->number;
    }
    return true;
}

void dg_pinger_hear(struct dg_pinger *pinger, const struct dg_pong *pong, struct dg_link_end own,
                    uint64_t now_ns, uint64_t clock_us)
{
    if (pong->sent_ns < pinger->start_ns || pong->sent_ns > now_ns || pong->number > pinger->sent)
        return; /* of an earlier trial */

    const uint64_t rtt_ns = now_ns - pong->sent_ns;
    if (pinger->met_ns == 0 || rtt_ns < pinger->least_rtt_ns) {
        pinger->least_rtt_ns = rtt_ns;
        pinger->ahead_us = (int64_t)(clock_us - rtt_ns / 2 / DG_US - pong->clock_us);
    }
    if (pinger->met_ns == 0) {
        pinger->met_ns = now_ns;
        pinger->lost_before = own.lost_packets + pong->end.lost_packets;
    }
    pinger->own = own;
    pinger->far = pong->end;
    pinger->heard_ns = now_ns;
    pinger->nudges = 0;
    pinger->has_been_udp |= dg_route_is_udp(worse_route(pinger));
    if (pong->number > pinger->highest) {
        pinger->highest = pong->number;
        pinger->answered++;
        pinger->summed_rtt_ns += rtt_ns;
    }
}

bool dg_pinger_is_over(const struct dg_pinger *pinger, uint64_t now_ns)
{
    const uint64_t age_ns = now_ns - pinger->start_ns;

    if (pinger->met_ns == 0)
        return age_ns >= MEETING_LIMIT_NS;
    if (age_ns >= DG_TRIAL_LIMIT_MS * DG_MS)
        return true;
    if (dg_route_is_udp(worse_route(pinger)))
        return pinger->highest >= pinger->wanted && !seeks_mtu(pinger);
    return is_detour_certain(pinger);
}

struct dg_link_facts dg_pinger_result(const struct dg_pinger *pinger)
{
    const uint64_t lost_now = pinger->own.lost_packets + pinger->far.lost_packets;
    const bool knows_mtu = least_mtu(pinger) >= DG_FULL_MTU || pinger->fillers >= TELLING_FILLERS;

    /* A ping that was overtaken goes unanswered, and the links also count what other traffic has
     * lost. Each of the two figures can only be too high. */
    return (struct dg_link_facts){
        .route = worse_route(pinger),
        .mtu = knows_mtu ? least_mtu(pinger) : 0,
        .rtt_us = (unsigned)(pinger->least_rtt_ns / DG_US),
        .unsettled = worse_route(pinger) >= DG_ROUTE_TCP && !is_detour_certain(pinger),
        .packets = 2 * pinger->highest,
        .lost = (unsigned)DG_MIN(pinger->highest - pinger->answered,
                                 lost_now - DG_MIN(lost_now, pinger->lost_before)),
    };
}

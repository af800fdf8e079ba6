#include "sim/rival.h"

#include <math.h>

#include "base/macros.h"

#define BETA 0.7
#define CUBIC_C 0.4

enum {
    FIRST_PACKETS = 10,
    HYSTART_PACKETS = 16,
    HYSTART_SAMPLES = 8,
};

struct rival {
    struct dg_congestion base;
    double window, threshold, peak, reno_window; /* packets */
    double plateau_s;
    uint64_t cut_ns, epoch_ns;
    uint64_t round_ns, round_min_ns;
    size_t round_packets;
};

static void publish(struct rival *self)
{
    const double bytes = self->window * (double)self->base.mtu;
    const double gain = self->window < self->threshold / 2 ? 2 : 1.2;

    self->base.window = (size_t)bytes;
    if (self->base.type == &sim_paced_cubic)
        self->base.pacing_rate =
            (uint64_t)(gain * bytes * 1e9 / (double)self->base.rtt->smoothed_ns);
}

static void start(struct dg_congestion *base)
{
    struct rival *self = DG_OWNER(base, struct rival, base);

    self->window = FIRST_PACKETS;
    self->threshold = INFINITY;
    base->burst_ns = DG_MS;
    publish(self);
}

static void slow_start(struct rival *self, uint64_t now_ns, const struct dg_delivery *delivery)
{
    const struct dg_rtt *rtt = self->base.rtt;

    if (delivery->newest.sent_ns >= self->round_ns) {
        self->round_ns = now_ns;
        self->round_min_ns = DG_NEVER;
        self->round_packets = 0;
    }
    self->window += (double)delivery->packets;
    self->round_packets += delivery->packets;
    self->round_min_ns = DG_MIN(self->round_min_ns, rtt->latest_ns);
    if (self->window >= HYSTART_PACKETS && self->round_packets >= HYSTART_SAMPLES &&
        self->round_min_ns > rtt->min_ns + DG_CLAMP(rtt->min_ns / 8, 4 * DG_MS, 16 * DG_MS))
        self->threshold = self->window;
}

static void avoid_congestion(struct rival *self, uint64_t now_ns, double packets)
{
    if (self->epoch_ns == 0) {
        self->epoch_ns = now_ns;
        self->reno_window = self->window;
        self->peak = DG_MAX(self->peak, self->window);
        self->plateau_s = cbrt((self->peak - self->window) / CUBIC_C);
    }

    const double t =
        (double)(now_ns - self->epoch_ns + self->base.rtt->min_ns) / 1e9 - self->plateau_s;
    self->reno_window += 3 * (1 - BETA) / (1 + BETA) * packets / self->window;

    const double target = DG_MAX(self->peak + CUBIC_C * t * t * t, self->reno_window);
    self->window +=
        DG_CLAMP(target - self->window, 0.01, self->window / 2) * packets / self->window;
}

static void acked(struct dg_congestion *base, uint64_t now_ns, const struct dg_delivery *delivery)
{
    struct rival *self = DG_OWNER(base, struct rival, base);

    if (delivery->has_sample && delivery->newest.sent_ns >= self->cut_ns &&
        (size_t)2 * delivery->newest.in_flight >= base->window / 2) {
        if (self->window < self->threshold)
            slow_start(self, now_ns, delivery);
        else
            avoid_congestion(self, now_ns, (double)delivery->packets);
    }
    publish(self);
}

static void lost(struct dg_congestion *base, uint64_t now_ns, const struct dg_sent *packet)
{
    struct rival *self = DG_OWNER(base, struct rival, base);

    if (packet->sent_ns < self->cut_ns)
        return;
    self->cut_ns = now_ns;
    self->epoch_ns = 0;
    self->peak = self->window < self->peak ? self->window * (1 + BETA) / 2 : self->window;
    self->window = self->threshold = DG_MAX(BETA * self->window, 2);
    publish(self);
}

const struct dg_congestion_type sim_cubic = {
    .state_size = sizeof(struct rival), .start = start, .acked = acked, .lost = lost};

const struct dg_congestion_type sim_paced_cubic = {
    .state_size = sizeof(struct rival), .start = start, .acked = acked, .lost = lost};

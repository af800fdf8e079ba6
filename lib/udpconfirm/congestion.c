/* Paced CUBIC (RFC 9438). */
#include "udpconfirm/congestion.h"

#include <math.h>

#include "base/macros.h"

#define FIRST_PACKETS 32
#define LEAST_PACKETS 4
#define BETA 0.7
#define CUBIC_C 0.4

struct cubic {
    struct dg_congestion base;
    double window, threshold, peak, reno_window; /* bytes */
    uint64_t cut_ns;
};

static void publish(struct cubic *self)
{
    const double gain = self->window < self->threshold ? 2.5 : 1.25;

    self->window = DG_CLAMP(self->window, (double)(LEAST_PACKETS * self->base.mtu), 32e6);
    self->base.window = (size_t)self->window;
    self->base.pacing_rate =
        (uint64_t)(gain * self->window * DG_SECOND / (double)self->base.rtt->smoothed_ns);
}

static void start(struct dg_congestion *base)
{
    struct cubic *self = DG_OWNER(base, struct cubic, base);

    self->window = (double)(FIRST_PACKETS * base->mtu);
    self->threshold = INFINITY;
    publish(self);
}

static void acked(struct dg_congestion *base, uint64_t now_ns, const struct dg_delivery *delivery)
{
    struct cubic *self = DG_OWNER(base, struct cubic, base);
    const double mtu = (double)base->mtu, bytes = (double)delivery->bytes;

    if (!delivery->has_sample || delivery->newest.sent_ns <= self->cut_ns ||
        2.0 * delivery->newest.in_flight < self->window) {
        publish(self);
        return;
    }
    if (self->window < self->threshold) {
        self->window += bytes;
    } else {
        const double t = (double)(now_ns - self->cut_ns) / DG_SECOND -
                         cbrt(self->peak * (1 - BETA) / mtu / CUBIC_C);
        const double target = DG_MIN(self->peak + CUBIC_C * t * t * t * mtu, 1.5 * self->window);

        self->reno_window += 3 * (1 - BETA) / (1 + BETA) * mtu * bytes / self->window;
        self->window += DG_MAX(target - self->window, 0) * bytes / self->window;
        self->window = DG_MAX(self->window, self->reno_window);
    }
    publish(self);
}

static void lost(struct dg_congestion *base, uint64_t now_ns, const struct dg_sent *packet)
{
    struct cubic *self = DG_OWNER(base, struct cubic, base);

    if (packet->sent_ns <= self->cut_ns)
        return;
    self->cut_ns = now_ns;
    self->peak = self->window;
    self->window = self->threshold = self->reno_window = BETA * self->window;
    publish(self);
}

const struct dg_congestion_type dg_default_congestion = {
    .state_size = sizeof(struct cubic),
    .start = start,
    .acked = acked,
    .lost = lost,
};

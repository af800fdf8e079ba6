/* The default controller; docs/congestion.md explains it. The window grows until a queue forms, and
 * is then cut to what drains that queue, so random loss does not slow it. Beneath it lies a floor,
 * the window that CUBIC would have, which takes over when somebody else keeps the queue full.
 * Windows are in packets here. */
#include "udpconfirm/congestion.h"

#include <math.h>

#include "base/macros.h"
#include "udpconfirm/background.h"
#include "udpconfirm/cubic.h"
#include "udpconfirm/gauge.h"

#define FIRST_WINDOW 32.0
#define LEAST_WINDOW 4.0
#define WINDOW_LIMIT_BYTES 32e6

/* Shorter delays are what a busy host causes. */
#define LEAST_QUEUE_NS 2e6
#define LEAST_SHALLOW_QUEUE_NS 0.2e6
#define NEARBY_RTT_NS (500 * DG_US)
#define STALL_LIMIT_NS 1.5e6
#define BURST_LIMIT_NS 1e6

#define LOSSY_BETA 0.75
#define FLOOR_SHARE 0.5         /* of the window, while the queue drains */
#define FLOOR_DECAY_PER_S 0.3   /* down to that share */
#define DEPTH_DRIFT 1.002       /* in each round, so that a wrong depth is forgotten */
#define TRUSTING_PACKETS 1000.0 /* too few to tell whether the path is lossy */

enum {
    PATIENT_CUTS = 3,  /* in vain, before a lossy path's queue counts as somebody else's */
    CUTS_PER_DIP = 16, /* in vain */
    EMPTY_ROUNDS = 2,  /* before growth speeds up */
    /* Counted from a cut for loss: */
    RELIEVED_ROUNDS = 2, /* the queue cannot be full yet */
    SUSPECT_ROUNDS = 30, /* losses may be the queue's again */
};

struct round {
    uint64_t start_ns;
    struct dg_tally tally;
    double samples, queued_samples;
    bool used_window;
};

/* What a loss changes, and a false alarm restores. */
struct plan {
    double window;
    struct dg_cubic floor;
    bool is_starting;
    double peak;     /* a little above the window at the last cut for loss */
    double depth_ns; /* of the queue, when it overflowed */
};

struct controller {
    struct dg_congestion base;
    struct dg_gauge gauge;
    struct dg_background background;
    struct plan plan, undo;
    struct round round;
    double growth;     /* in this round */
    double cut_window; /* after the last cut */
    double crest;      /* the highest of the recent peaks */
    double delivered;
    uint64_t cut_ns, loss_cut_ns, floor_cut_ns, dip_ns;
    uint64_t last_lost_number;
    unsigned undo_losses, vain_cuts, empty_rounds, rounds_since_loss_cut;
    bool is_standing; /* the last cut did not drain the queue, nor has anything since */
};

static struct controller *controller_of(struct dg_congestion *base)
{
    return DG_OWNER(base, struct controller, base);
}

static double in_packets(const struct controller *self, double bytes)
{
    return bytes / (double)self->base.mtu;
}

static bool is_lossy(const struct controller *self)
{
    return dg_background_is_lossy(&self->background);
}

/* Whether the queue would overflow before the usual limit is noticed, to the cost of any TCP. */
static bool is_shallow(const struct controller *self)
{
    return self->plan.depth_ns < DG_MAX(self->gauge.empty_ns / 2, 2 * LEAST_QUEUE_NS) &&
           !is_lossy(self) && !self->plan.is_starting;
}

/* Hosts that answer unevenly need this much queue, or the link idles while they catch up. */
static double stall_ns(const struct controller *self)
{
    return is_shallow(self) ? 0 : DG_MIN(3 * self->gauge.jitter_ns, STALL_LIMIT_NS);
}

/* The queue at which to cut. A small window puts up with more, which lets it catch up. */
static double queue_limit_ns(const struct controller *self)
{
    const struct dg_gauge *gauge = &self->gauge;

    if (is_shallow(self))
        return DG_MAX(self->plan.depth_ns / 6 + 0.4 * gauge->empty_ns / self->plan.window,
                      LEAST_SHALLOW_QUEUE_NS);
    return DG_MAX(gauge->empty_ns / 8, LEAST_QUEUE_NS) + 2 * (gauge->jitter_ns + stall_ns(self)) +
           8 * gauge->empty_ns / self->plan.window;
}

static void publish(struct controller *self)
{
    struct dg_congestion *base = &self->base;
    const struct dg_rtt *rtt = base->rtt;
    /* The smoothed RTT remembers a stall for too long. */
    const double rtt_ns =
        DG_MIN((double)rtt->smoothed_ns, (double)rtt->latest_ns + 2 * self->gauge.jitter_ns);
    /* A very short RTT is mostly noise, and must not set the pace. */
    const double gain = self->plan.is_starting || rtt->min_ns < NEARBY_RTT_NS ? 2.5 : 1.2;

    self->plan.window =
        DG_CLAMP(self->plan.window, LEAST_WINDOW, in_packets(self, WINDOW_LIMIT_BYTES));
    base->window = (size_t)(self->plan.window * (double)base->mtu);
    base->pacing_rate = (uint64_t)(gain * (double)base->window * DG_SECOND / rtt_ns);
    base->burst_ns = (uint64_t)DG_MIN(queue_limit_ns(self), BURST_LIMIT_NS);
}

static void start(struct dg_congestion *base)
{
    struct controller *self = controller_of(base);

    self->plan = (struct plan){.window = FIRST_WINDOW, .is_starting = true, .depth_ns = INFINITY};
    self->rounds_since_loss_cut = SUSPECT_ROUNDS;
    dg_cubic_start(&self->plan.floor, FLOOR_SHARE * FIRST_WINDOW);
    dg_gauge_init(&self->gauge);
    dg_background_init(&self->background);
    publish(self);
}

static void cut(struct controller *self, uint64_t now_ns, double window)
{
    struct plan *plan = &self->plan;

    if (plan->is_starting)
        dg_cubic_start(&plan->floor, DG_MIN(plan->floor.window, FLOOR_SHARE * window));
    plan->is_starting = false;
    plan->window = DG_MIN(plan->window, DG_MAX(window, plan->floor.window));
    self->cut_ns = now_ns;
    self->cut_window = plan->window;
    self->growth = 0;
    self->gauge.streak.samples = self->empty_rounds = 0;
}

/* A delay that cuts don't remove is jitter, or a rival's queue. The floor competes with a rival,
 * but on a lossy path there is no floor to speak of, so the delay is accepted instead. */
static void judge_last_cut(struct controller *self)
{
    struct dg_gauge *gauge = &self->gauge;
    const bool is_noise = gauge->trough_ns < gauge->least_ns + dg_gauge_noise_ns(gauge);

    self->is_standing = gauge->trough_ns > gauge->empty_ns + queue_limit_ns(self) / 2;
    self->vain_cuts = self->is_standing ? self->vain_cuts + 1 : 0;
    if (self->is_standing && (is_lossy(self) ? is_noise || self->vain_cuts > PATIENT_CUTS
                                             : is_noise && isinf(self->plan.depth_ns)))
        gauge->empty_ns = (gauge->empty_ns + gauge->trough_ns) / 2;
    gauge->trough_ns = INFINITY;
}

/* Cuts to what the empty path holds at our share of its rate, in bytes a nanosecond. */
static void drain(struct controller *self, uint64_t now_ns, double rate)
{
    const double window = self->plan.window;

    judge_last_cut(self);

    const double loss = is_lossy(self) ? dg_background_rate(&self->background) : 0;
    const double awaiting_ack = DG_MIN(3, window / 24);
    const double rtt_ns = 0.99 * self->gauge.empty_ns + stall_ns(self);
    const double held = in_packets(self, rate * rtt_ns) / (1 - loss);
    cut(self, now_ns,
        DG_CLAMP(held + awaiting_ack, window / (self->plan.is_starting ? 4 : 2), 0.97 * window));
    /* The queue may be held up by one of our kind that has never seen it empty. Show it. */
    if (self->vain_cuts % CUTS_PER_DIP == 2 && !is_lossy(self)) {
        self->plan.window = DG_MIN(self->plan.window, window / 2);
        self->dip_ns = now_ns;
    }
}

static void watch_queue(struct controller *self, uint64_t now_ns,
                        const struct dg_delivery *delivery)
{
    struct dg_gauge *gauge = &self->gauge;
    const double rtt_ns = (double)self->base.rtt->latest_ns, limit_ns = queue_limit_ns(self);
    const bool shows_last_cut =
        (double)delivery->newest.sent_ns > (double)self->cut_ns + gauge->empty_ns / 2;

    self->round.samples++;
    self->round.queued_samples += rtt_ns > gauge->least_ns + 1.5 * limit_ns;
    if (gauge->level_ns < gauge->empty_ns + limit_ns / 2)
        self->is_standing = false;
    if (!shows_last_cut || rtt_ns <= gauge->empty_ns + limit_ns ||
        in_packets(self, delivery->newest.in_flight) < self->plan.window / 4) {
        gauge->streak.samples = 0;
        return;
    }

    /* A burst or a stall makes a short streak; only too large a window makes a long one. */
    const double span_ns = gauge->empty_ns / (self->plan.is_starting ? 4 : 2);
    const double rate =
        dg_gauge_extend_streak(gauge, now_ns, delivery, DG_MAX(span_ns, LEAST_QUEUE_NS));
    if (rate > 0)
        drain(self, now_ns, rate);
}

/* Alone or among its like, the floor stays well below the window, and so fills no queue. */
static void move_floor(struct controller *self, double round_s, double queue_ns, bool is_crowded)
{
    struct plan *plan = &self->plan;
    const double floor = plan->floor.window, resting = FLOOR_SHARE * plan->window;
    /* A shallow queue drops a rival's bursts, and spares our paced packets. */
    const bool may_grow = self->round.start_ns > self->floor_cut_ns &&
                          !(is_shallow(self) && queue_ns > 0.3 * plan->depth_ns);

    if (self->is_standing || floor < resting || (is_crowded && floor > plan->window)) {
        if (may_grow)
            dg_cubic_grow(&plan->floor, round_s);
    } else if (floor > 1.1 * resting) {
        dg_cubic_start(&plan->floor, floor * (1 - DG_MIN(FLOOR_DECAY_PER_S * round_s, 0.1)));
    }
    if (self->round.start_ns > self->dip_ns)
        plan->window = DG_MAX(plan->window, plan->floor.window);
}

/* Growth by the square root evens out shares within seconds at any speed. It doubles in each round
 * while the path shows room to spare. */
static void plan_growth(struct controller *self, double queue_ns, bool is_crowded)
{
    const double window = self->plan.window, limit_ns = queue_limit_ns(self);
    const double headroom = limit_ns / self->gauge.empty_ns;
    /* Flows see a shallow queue differently, and flatter growth keeps that from skewing them. */
    const double steady = is_shallow(self) ? 0.6 * sqrt(sqrt(window))
                                           : sqrt(window) * DG_CLAMP(5 * headroom, 0.2, 0.7);

    if (self->round.start_ns > self->cut_ns)
        self->empty_rounds = queue_ns < limit_ns / 4 ? self->empty_rounds + 1 : 0;

    const bool has_room =
        self->empty_rounds > EMPTY_ROUNDS || window > self->cut_window * (1.1 + 2 * headroom);
    const bool is_safe = window > self->plan.peak ||
                         (is_lossy(self) && self->rounds_since_loss_cut > SUSPECT_ROUNDS);
    const double hurried = DG_MIN(2 * self->growth, window / 4);
    self->growth = has_room && is_safe && !is_crowded ? DG_MAX(steady, hurried) : steady;
}

static void adjust(struct controller *self, uint64_t now_ns, double queue_ns)
{
    const struct round *round = &self->round;
    const uint64_t round_ns = DG_MIN(now_ns - round->start_ns, 2 * self->base.rtt->smoothed_ns);
    /* A shallow queue overflows without ever standing, so each long sample counts, as in DCTCP. */
    const double queued = is_shallow(self) ? round->queued_samples / round->samples : 0;

    self->plan.window *= 1 - queued / 10;
    move_floor(self, (double)round_ns / DG_SECOND, queue_ns, queued > 0.25);
    plan_growth(self, queue_ns, queued > 0.1);
}

/* In a very shallow queue, overflow looks calm too. But it stops after a cut. */
static bool is_evidence(const struct controller *self)
{
    const unsigned rounds = self->rounds_since_loss_cut;

    return rounds > 0 && (rounds <= RELIEVED_ROUNDS || rounds > SUSPECT_ROUNDS ||
                          self->plan.window < DG_CUBIC_BETA * self->crest);
}

static void end_round(struct controller *self, uint64_t now_ns)
{
    const double queue_ns = (double)self->base.rtt->smoothed_ns - self->gauge.empty_ns;

    if (self->round.start_ns >= self->loss_cut_ns && self->rounds_since_loss_cut <= SUSPECT_ROUNDS)
        self->rounds_since_loss_cut++;
    dg_gauge_end_round(&self->gauge, self->base.rtt);
    if (is_evidence(self))
        dg_background_learn(&self->background, &self->round.tally);
    self->plan.depth_ns = DG_MAX(DEPTH_DRIFT * self->plan.depth_ns, queue_ns);
    if (self->round.used_window && !self->plan.is_starting)
        adjust(self, now_ns, queue_ns);
    self->round = (struct round){.start_ns = now_ns};
}

static void grow(struct controller *self, const struct dg_delivery *delivery)
{
    struct plan *plan = &self->plan;
    const double packets = in_packets(self, (double)delivery->bytes);
    const double flight = in_packets(self, delivery->newest.in_flight);

    self->round.used_window |= 2 * flight >= plan->window;
    if (plan->is_starting) {
        /* Room beyond the flight lets a program's bursts leave quickly. */
        plan->window = DG_MAX(plan->window, DG_MIN(plan->window + packets, 4 * flight));
        if (self->floor_cut_ns == 0)
            dg_cubic_start(&plan->floor, FLOOR_SHARE * plan->window);
    } else if (self->round.used_window && delivery->newest.sent_ns > self->cut_ns &&
               self->gauge.streak.samples < 3 && (!self->is_standing || is_lossy(self))) {
        plan->window += self->growth * packets / plan->window;
    }
}

static bool is_short(const struct controller *self, const struct dg_sent *packet)
{
    return packet->size < self->base.mtu / 2;
}

/* A trickle of small messages says nothing about how much the path can carry. */
static bool is_trickle(const struct controller *self, const struct dg_sent *packet)
{
    return is_short(self, packet) && packet->in_flight < 2 * self->base.mtu;
}

static void acked(struct dg_congestion *base, uint64_t now_ns, const struct dg_delivery *delivery)
{
    struct controller *self = controller_of(base);
    const double packets = (double)delivery->packets;

    if (delivery->has_sample && !is_trickle(self, &delivery->newest)) {
        dg_gauge_sample(&self->gauge, base->rtt, is_short(self, &delivery->newest));
        watch_queue(self, now_ns, delivery);
        if (delivery->newest.sent_ns >= self->round.start_ns)
            end_round(self, now_ns);
        grow(self, delivery);
        dg_background_acked(&self->background, packets);
        self->delivered += packets;
        self->round.tally.packets += packets;
        if (dg_gauge_is_calm(&self->gauge, (double)base->rtt->latest_ns))
            self->round.tally.calm_packets += packets;
    }
    publish(self);
}

static void cut_for_loss(struct controller *self, uint64_t now_ns, double flight)
{
    struct plan *plan = &self->plan;
    /* Slow start overflows a short queue with its pace, well before the path is full. */
    const double window = plan->is_starting ? DG_MIN(1.4 * flight, plan->window) : plan->window;

    plan->peak = plan->is_starting ? 0 : (is_lossy(self) ? 1.3 : 1.05) * window;
    cut(self, now_ns, window * (is_lossy(self) ? LOSSY_BETA : DG_CUBIC_BETA));
    self->crest = DG_MAX(0.95 * self->crest, window);
    self->loss_cut_ns = now_ns;
    self->rounds_since_loss_cut = 0;
}

static void judge_loss(struct controller *self, uint64_t now_ns, const struct dg_sent *packet)
{
    const double rtt_ns =
        (double)(packet->next_rtt_ns ? packet->next_rtt_ns : self->base.rtt->latest_ns);
    const double flight = in_packets(self, packet->in_flight);
    const bool continues_a_run = packet->number == self->last_lost_number + 1;
    const bool is_calm = dg_gauge_is_calm(&self->gauge, rtt_ns);
    const bool may_be_random = is_calm || continues_a_run || is_lossy(self) ||
                               self->plan.is_starting || self->delivered < TRUSTING_PACKETS;

    self->round.tally.calm_losses += is_calm && !continues_a_run;
    if ((may_be_random && !dg_background_lost(&self->background, continues_a_run)) ||
        flight <= self->plan.window / 4)
        return;

    const double queue_ns = rtt_ns - self->gauge.least_ns;
    if (!is_calm)
        self->plan.depth_ns = queue_ns;
    /* What looked like a longer queue may have been a starved host. */
    self->gauge.proven_ns = DG_MIN(self->gauge.proven_ns, queue_ns);
    cut_for_loss(self, now_ns, flight);
}

static void lost(struct dg_congestion *base, uint64_t now_ns, const struct dg_sent *packet)
{
    struct controller *self = controller_of(base);

    if (is_trickle(self, packet))
        return;
    if (packet->sent_ns >= self->floor_cut_ns) {
        self->undo = self->plan;
        self->undo_losses = 0;
        self->floor_cut_ns = now_ns;
        dg_cubic_cut(&self->plan.floor);
    }
    self->undo_losses++;
    if (packet->sent_ns >= self->loss_cut_ns)
        judge_loss(self, now_ns, packet);
    self->last_lost_number = packet->number;
    publish(self);
}

static void found(struct dg_congestion *base, const struct dg_sent *packet)
{
    struct controller *self = controller_of(base);

    if (is_trickle(self, packet) || self->undo_losses == 0 || --self->undo_losses > 0)
        return;
    if (self->loss_cut_ns >= self->floor_cut_ns)
        self->plan = self->undo;
    else
        self->plan.floor = self->undo.floor;
    publish(self);
}

const struct dg_congestion_type dg_default_congestion = {
    .state_size = sizeof(struct controller),
    .start = start,
    .acked = acked,
    .lost = lost,
    .found = found,
};

#include "udpconfirm/background.h"

#include "base/macros.h"

#define MEMORY_PACKETS 6000
#define MEMORY_ROUNDS 16 /* at least */
#define RATE_LIMIT 0.12
#define TOLERANCE_LIMIT 0.15
#define RUN_WEIGHT 0.15
/* An excess casts doubt on the estimate: it may have come from an overflowing queue. */
#define DOUBT 0.8

void dg_background_init(struct dg_background *background)
{
    /* Suspecting a little loss lets a lossy path get through slow start. */
    *background = (struct dg_background){.packets = 20, .losses = 1, .lossy_rounds = 1};
}

static void fade(struct dg_background *background, double factor)
{
    background->packets *= factor;
    background->losses *= factor;
    background->lossy_rounds *= factor;
}

void dg_background_learn(struct dg_background *background, const struct dg_tally *tally)
{
    const double weight = tally->calm_packets + tally->packets / 8;

    fade(background, 1 - DG_MIN(weight / MEMORY_PACKETS, 1.0 / MEMORY_ROUNDS));
    background->packets += tally->calm_packets + tally->calm_losses;
    background->losses += tally->calm_losses;
    background->lossy_rounds += tally->calm_losses > 0;
}

double dg_background_rate(const struct dg_background *background)
{
    return DG_MIN(background->losses / (background->packets + 1), RATE_LIMIT);
}

/* The excess is a CUSUM test: each loss adds to it, and each delivered packet forgives a little. */
void dg_background_acked(struct dg_background *background, double packets)
{
    const double tolerance = DG_MIN(1.2 * dg_background_rate(background) + 0.02, TOLERANCE_LIMIT);

    background->excess = DG_MAX(background->excess - tolerance * packets, 0);
}

bool dg_background_lost(struct dg_background *background, bool continues_a_run)
{
    /* The higher the rate, the larger the clusters that chance produces. */
    const double limit = DG_MAX(7, 180 * dg_background_rate(background));

    background->excess += continues_a_run ? RUN_WEIGHT : 1;
    if (continues_a_run || background->excess <= limit)
        return false;
    background->excess = 0;
    fade(background, DOUBT);
    return true;
}

#include "agent/hub.h"

#include <math.h>
#include <stdio.h>

/* Of the bytes of the other hosts' items, which must cross to or from the hub in an iteration. */
#define LEAST_CARRIED 0.25
/* Of an iteration. It is large, since the hub's rate is only a guess. */
#define LEAST_GAIN 0.3
/* The network may have got better, so it spreads the items again, for this share of the time. */
#define RETRY_BUDGET 0.01

/* The most that sending or receiving a byte may add to a rank's compute time. */
#define HANDLING_NS_PER_BYTE 4.0

/* In looks. */
enum {
    SIGNS = 2,
    RETRY = SIGNS + 2,
    SLOWER_LIMIT = 3,
    FIRST_REST = 64,
    REST_LIMIT = 4096,
};

static bool is_at_hub(const struct dg_look *look)
{
    return look->host == 0;
}

static bool do_items_travel(const struct dg_tunable *partition, const struct dg_look *looks)
{
    double items = 0, with_hub = 0, with_others = 0;

    for (unsigned rank = 0; rank < partition->view.ranks; rank++) {
        if (is_at_hub(&looks[rank]))
            continue;
        items += (double)dg_split_count(partition->split, rank);
        with_hub += looks[rank].hub_bytes;
        with_others += looks[rank].other_bytes;
    }
    return with_hub > with_others &&
           with_hub >= LEAST_CARRIED * items * (double)partition->item_bytes;
}

/* Of an item at the hub, even if its ranks have spent as long on sending as they can have. */
static double least_hub_cost_ns(const struct dg_tunable *partition, const struct dg_look *looks)
{
    double bytes = 0, compute_ns = 0, busy_ns = 0, items = 0;

    for (unsigned rank = 0; rank < partition->view.ranks; rank++) {
        if (is_at_hub(&looks[rank])) {
            compute_ns += looks[rank].compute_ns;
            busy_ns += looks[rank].busy_ns;
            items += (double)dg_split_count(partition->split, rank);
        } else {
            bytes += looks[rank].hub_bytes;
        }
    }
    return (1 - HANDLING_NS_PER_BYTE * bytes / DG_MAX(compute_ns, 1)) * busy_ns / DG_MAX(items, 1);
}

/* By the rate that is typical of all ranks, since the hub's own are busy sending. */
static double time_at_hub_ns(const struct dg_tunable *partition, const struct dg_look *looks,
                             double *costs)
{
    unsigned hub_ranks = 0;

    for (unsigned rank = 0; rank < partition->view.ranks; rank++) {
        costs[rank] = looks[rank].typical_compute_ns /
                      DG_MAX((double)dg_split_count(partition->split, rank), 1);
        hub_ranks += is_at_hub(&looks[rank]);
    }

    const double cost_ns =
        fmax(dg_typical(costs, partition->view.ranks).mean, least_hub_cost_ns(partition, looks));
    return cost_ns * (double)partition->view.items / DG_MAX(hub_ranks, 1);
}

static const char *consider_keeping(struct dg_hub *hub, const struct dg_tunable *partition,
                                    const struct dg_look *looks, const struct dg_round *round,
                                    double *scratch, int64_t *next)
{
    const bool may_keep = hub->rest_left == 0 && round->remaining >= RETRY * round->iterations &&
                          do_items_travel(partition, looks);
    const double gain =
        may_keep ? 1 - time_at_hub_ns(partition, looks, scratch) / round->iteration_ns : 0;

    hub->rest_left -= hub->rest_left > 0;
    hub->signs = gain >= LEAST_GAIN ? hub->signs + 1 : 0;
    if (hub->signs < SIGNS)
        return NULL;
    for (unsigned rank = 0; rank < partition->view.ranks; rank++)
        scratch[rank] = is_at_hub(&looks[rank]);
    dg_split_by_weights(&partition->view, scratch, next);
    if (dg_split_distance(partition->split, next, partition->view.ranks) == 0) {
        hub->signs = 0;
        return NULL;
    }
    *hub =
        (struct dg_hub){.keeps_items = true, .spread_ns = round->iteration_ns, .rest = hub->rest};
    snprintf(hub->reason, sizeof hub->reason,
             "carrying items to and from rank 0's host took longer than the work; %.0f %% to gain",
             100 * gain);
    return hub->reason;
}

static const char *consider_spreading(struct dg_hub *hub, const struct dg_round *round)
{
    hub->kept_ns += round->iterations * round->iteration_ns;
    hub->slower = round->iteration_ns >= hub->spread_ns ? hub->slower + 1 : 0;
    if (hub->slower == SLOWER_LIMIT) {
        hub->rest = hub->rest_left = DG_CLAMP(4 * hub->rest, FIRST_REST, REST_LIMIT);
        return "rank 0's host alone was no faster than all";
    }
    if (RETRY_BUDGET * hub->kept_ns >= RETRY * round->iterations * hub->spread_ns &&
        round->remaining >= FIRST_REST * round->iterations)
        return "to see whether carrying items still takes longer than the work";
    return NULL;
}

const char *dg_hub_consult(struct dg_hub *hub, const struct dg_tunable *partition,
                           const struct dg_look *looks, const struct dg_round *round,
                           double *scratch, int64_t *next)
{
    if (!hub->keeps_items)
        return consider_keeping(hub, partition, looks, round, scratch, next);

    const char *reason = consider_spreading(hub, round);
    if (reason) {
        hub->keeps_items = false;
        dg_split_evenly(&partition->view, next);
    }
    return reason;
}

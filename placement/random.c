/* Gives each rank any free slot, all being equally likely: the baseline for the other methods. */
#include <errno.h>
#include <stdlib.h>

#include "base/prng.h"
#include "placement/method.h"

int dg_place_random(const struct dg_problem *problem, size_t *host_of)
{
    const struct dg_hosts *hosts = problem->hosts;
    unsigned *taken = calloc(hosts->count, sizeof *taken);
    uint64_t state = problem->options.seed;

    if (!taken)
        return -ENOMEM;
    for (size_t rank = 0; rank < problem->graph.ranks; rank++) {
        uint64_t slot = dg_prng_below(&state, problem->slot_count - rank);
        size_t host = 0;

        for (; slot >= hosts->slots[host] - taken[host]; host++)
            slot -= hosts->slots[host] - taken[host];
        taken[host]++;
        host_of[rank] = host;
    }
    free(taken);
    return 0;
}

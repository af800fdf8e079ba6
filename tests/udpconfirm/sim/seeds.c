#include "sim/seeds.h"

#include <inttypes.h>
#include <stdlib.h>

static uint64_t running_seed; /* 0: none */

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);

    return text ? strtoull(text, NULL, 10) : otherwise;
}

void sim_for_seeds(uint64_t count, void (*run)(uint64_t seed))
{
    const uint64_t only = setting("DESKGRID_SEED", 0);
    const uint64_t last =
        only ? only : setting("DESKGRID_RUNS", (count + SIM_THINNING - 1) / SIM_THINNING);

    for (running_seed = only ? only : 1; running_seed <= last; running_seed++)
        run(running_seed);
    running_seed = 0;
}

int sim_name_failed_seed(void **state)
{
    (void)state;
    if (running_seed)
        print_error("Replay it with DESKGRID_SEED=%" PRIu64 "\n", running_seed);
    running_seed = 0;
    return 0;
}

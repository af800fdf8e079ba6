/* Chooses the slaves for one gang, on a thread of its own because that can be slow. */
#ifndef DESKGRID_PLACER_PLACER_H
#define DESKGRID_PLACER_PLACER_H

#include "scheduler/scheduler.h"
#include "store/store.h"
#include "survey/surveyor.h"

struct dg_placer;

/* What a placer looks at, and only on the loop. It must outlive the placer. */
struct dg_placer_sources {
    struct dg_loop *loop;
    const struct dg_scheduler *scheduler;
    const struct dg_surveyor *surveyor;
    struct dg_store *store;
    bool is_private; /* then no plans are recorded, and no samples are awaited */
};

struct dg_placement {
    /* A slave for each rank, as the pool was at the start. NULL after an error, which for a gang
     * that reserves may be -ENOSPC or -ETIMEDOUT, as of dg_subnet_find. */
    struct dg_pool_slave *const *slave_of;
    struct dg_placement_view view; /* without the ranks */
    uint64_t cpu_ns;
    struct dg_error error;
};

/* It need only live for the call. */
struct dg_placement_request {
    const struct dg_job_spec *spec;
    const char *user;
    const struct dg_opening *openings; /* with room for all ranks */
    size_t count;
    unsigned time_outs; /* of earlier searches for its sub-network; each earns it a longer one */
    /* Called on the loop, unless the start fails. The placer is freed afterwards. */
    void (*placed)(void *context, const struct dg_placement *placement);
    void *context;
};

int dg_placer_start(struct dg_placer **out, const struct dg_placer_sources *sources,
                    const struct dg_placement_request *request, struct dg_error *error);

/* Stops the thread, and frees a placer that has not called back. Accepts NULL. */
void dg_placer_abandon(struct dg_placer *placer);

#endif

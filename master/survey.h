/* The table of round trips between slaves, and which pair should measure next. A slave that joins
 * is paired at once with some of the others; after that, all pairs take turns at a fixed slow rate,
 * whatever the size of the pool. It does no I/O, and the caller supplies the time. */
#ifndef DESKGRID_MASTER_SURVEY_H
#define DESKGRID_MASTER_SURVEY_H

#include "base/clock.h"
#include "base/list.h"
#include "protocol/message.h"
#include "scheduler/pool.h"

#define DG_SURVEY_TRICKLE_NS DG_SECOND        /* between two turns */
#define DG_SURVEY_FRESH_NS (10 * DG_SECOND)   /* a pair asked this recently skips its turn */
#define DG_SURVEY_TIMEOUT_NS (12 * DG_SECOND) /* for a pair that does not report */

enum {
    DG_SURVEY_FIRST_PARTNERS = 32,
    DG_SURVEY_PAIRS_PER_SLAVE = 4, /* at once */
    DG_SURVEY_PAIRS = 64,          /* at once, in the whole pool */
};

/* One direction between two slaves. */
struct dg_leg {
    const struct dg_pool_slave *from, *to;
    uint64_t rtt_ns;
    unsigned samples; /* 0 while unmeasured */
    /* Where `from` has the higher index, and so leads: */
    struct dg_list node;
    uint64_t asked_ns;
};

struct dg_survey {
    const struct dg_pool *pool;
    struct dg_map legs;
    struct dg_list due, under_way;
    size_t turn_from, turn_to;
    uint64_t next_turn_ns;
};

void dg_survey_init(struct dg_survey *survey, const struct dg_pool *pool);
void dg_survey_free(struct dg_survey *survey);

/* For a slave that has come, or has new addresses. */
void dg_survey_welcome(struct dg_survey *survey, const struct dg_pool_slave *slave);

/* A pair to ask now, or NULL. Call it until then, after each event and every DG_SURVEY_TRICKLE_NS.
 */
const struct dg_leg *dg_survey_next(struct dg_survey *survey, uint64_t now_ns);

void dg_survey_record(struct dg_survey *survey, const struct dg_pool_slave *from,
                      const struct dg_measured *measured);

/* Whether every pair that is due or under way has a sample from each end. */
bool dg_survey_has_overview(const struct dg_survey *survey);

/* NULL unless it has been measured. */
const struct dg_leg *dg_survey_leg(const struct dg_survey *survey, const struct dg_pool_slave *from,
                                   const struct dg_pool_slave *to);

#endif

/* What is measured between slaves, and which pair should measure next. A slave that joins is paired
 * at once with all others or, in a large pool, with a sample. After that, pairs take turns at a
 * slow rate. It does no I/O, and the caller supplies the time. */
#ifndef DESKGRID_SURVEY_SURVEY_H
#define DESKGRID_SURVEY_SURVEY_H

#include "base/clock.h"
#include "base/list.h"
#include "protocol/message.h"
#include "scheduler/pool.h"

#define DG_SURVEY_TICK_NS DG_SECOND
#define DG_SURVEY_NEAR_US 2000 /* a longer round trip leaves the site */

enum {
    DG_SURVEY_LEGS = 128,   /* that are kept of one slave */
    DG_SURVEY_SAMPLE = 100, /* partners, up to which a slave of a sampled pool takes wishes */
    DG_SURVEY_WISHES = 8,
    DG_SURVEY_PAIRS_PER_SLAVE = 4, /* at once */
    DG_SURVEY_PAIRS = 64,          /* at once, in the whole pool */
};

/* One direction between two slaves. */
struct dg_leg {
    uint32_t to;      /* its index in the pool */
    uint32_t samples; /* 0 while unmeasured */
    uint32_t kb_per_s;
    uint64_t rtt_ns, asked_ns, ballast_due_ns;
};

/* A slave's widest measured legs, within its site and beyond; 0 for none. */
struct dg_reach {
    uint32_t near_kb_per_s, far_kb_per_s;
};

/* Something that may be done in a burst, and from then on at a steady rate. Start from {0}. */
struct dg_allowance {
    uint64_t full_at_ns;
};

/* What the survey keeps of one slave. */
struct dg_post {
    struct dg_pool_slave *slave;
    struct dg_list node; /* while it is eager: it has pairs to lead as soon as may be */
    uint64_t came_ns;
    size_t step, span; /* how far it has gone round the pool as that was then */
    uint32_t wishes[DG_SURVEY_WISHES];
    unsigned wish_count, pairs;
    struct dg_allowance ballast;
    struct dg_reach reach;
    uint32_t master_kb_per_s;
    unsigned leg_count;
    struct dg_leg legs[DG_SURVEY_LEGS];
};

struct dg_pair {
    struct dg_post *leader, *follower;
    uint64_t asked_ns;
    bool has_ballast;
};

struct dg_survey {
    const struct dg_pool *pool;
    struct dg_map posts; /* by the slave's index */
    struct dg_list eager;
    struct dg_pair pairs[DG_SURVEY_PAIRS];
    size_t pair_count, present;
    struct dg_allowance haste, ballast;
    unsigned turns; /* that are left in this tick */
    size_t turn_at, ballast_at;
    bool seeks_ballast;
    unsigned quiet_ticks; /* in a row, in which no slave had work */
    uint64_t news;        /* counts the slaves that have come, and the figures that are new */
    uint64_t random;
};

/* survey.c: the measurements. */

void dg_survey_init(struct dg_survey *survey, const struct dg_pool *pool);
void dg_survey_free(struct dg_survey *survey);

/* NULL for a slave that has not come since the master started, or is forgotten. */
struct dg_post *dg_survey_post(const struct dg_survey *survey, size_t index);

struct dg_leg *dg_post_find_leg(struct dg_post *post, size_t to);
/* Finds or adds it. That may drop the leg that was asked longest ago. */
struct dg_leg *dg_post_get_leg(struct dg_post *post, size_t to);

void dg_survey_record(struct dg_survey *survey, const struct dg_pool_slave *from,
                      const struct dg_measured *measured);

/* What a job's own transfer has reached, to another slave or, given NULL, from the master. It may
 * have had to share the link, so it can only raise what is known. */
void dg_survey_witness(struct dg_survey *survey, const struct dg_pool_slave *from,
                       const struct dg_pool_slave *to, uint64_t kb_per_s);

/* NULL unless its round trip has been measured. */
const struct dg_leg *dg_survey_leg(const struct dg_survey *survey, const struct dg_pool_slave *from,
                                   const struct dg_pool_slave *to);

/* For a pair whose bandwidth is not measured: what both ends have reached at that distance, or 0.
 */
uint32_t dg_reach_kb_per_s(struct dg_reach one, struct dg_reach other, double rtt_us);

static inline bool dg_survey_is_sampled(const struct dg_survey *survey)
{
    return survey->present > DG_ALL_PAIRS_LIMIT;
}

/* turns.c: who measures when. */

/* For a slave that has come, or has new addresses. Short of memory, it is never measured. */
void dg_survey_welcome(struct dg_survey *survey, struct dg_pool_slave *slave, uint64_t now_ns);

/* For a slave that has gone for good. Its legs make room for others. */
void dg_survey_forget(struct dg_survey *survey, const struct dg_pool_slave *slave);

/* Every DG_SURVEY_TICK_NS. Without `allows_ballast`, no bandwidth is probed until the next. */
void dg_survey_tick(struct dg_survey *survey, uint64_t now_ns, bool allows_ballast);

/* A pair to ask now, or NULL. Call it until then after each tick, welcome and finished pair. */
const struct dg_pair *dg_survey_next(struct dg_survey *survey, uint64_t now_ns);

/* Its leader has reported for the last time. */
void dg_survey_finish(struct dg_survey *survey, const struct dg_pool_slave *leader,
                      uint64_t follower_id);

/* Proposes partners, by their indexes. A slave that has enough ignores them. */
void dg_survey_wish(struct dg_survey *survey, const struct dg_pool_slave *slave,
                    const uint32_t *partners, unsigned count);

/* Whether every pair that is owed, or under way, has a first sample. */
bool dg_survey_has_overview(const struct dg_survey *survey);

/* Whether the slave has come since `since_ns`, and some of its first samples are still to come. */
bool dg_survey_awaits(const struct dg_survey *survey, const struct dg_pool_slave *slave,
                      uint64_t since_ns);

#endif

#include "master/survey.h"

#include <stdlib.h>

/* Bounds on the work of one call, in a large pool. */
enum {
    DUE_PAIRS_SEARCHED = 256,
    TURNS_SKIPPED = 4096,
};

static uint64_t key_of(const struct dg_pool_slave *from, const struct dg_pool_slave *to)
{
    return (uint64_t)from->index << 32 | to->index;
}

static struct dg_leg *get_leg(struct dg_survey *survey, const struct dg_pool_slave *from,
                              const struct dg_pool_slave *to)
{
    struct dg_leg *leg = dg_map_get(&survey->legs, key_of(from, to));

    if (leg)
        return leg;
    leg = malloc(sizeof *leg);
    if (!leg || dg_map_put(&survey->legs, key_of(from, to), leg) < 0) {
        free(leg);
        return NULL;
    }
    *leg = (struct dg_leg){.from = from, .to = to};
    dg_list_init(&leg->node);
    return leg;
}

static bool are_present(const struct dg_pool_slave *one, const struct dg_pool_slave *other)
{
    return one->presence == DG_PRESENT && other->presence == DG_PRESENT;
}

void dg_survey_init(struct dg_survey *survey, const struct dg_pool *pool)
{
    *survey = (struct dg_survey){.pool = pool};
    dg_list_init(&survey->due);
    dg_list_init(&survey->under_way);
}

void dg_survey_free(struct dg_survey *survey)
{
    size_t cursor = 0;

    for (struct dg_leg *leg; (leg = dg_map_next(&survey->legs, &cursor));)
        free(leg);
    dg_map_free(&survey->legs);
}

void dg_survey_welcome(struct dg_survey *survey, const struct dg_pool_slave *slave)
{
    const struct dg_pool *pool = survey->pool;
    unsigned partners = 0;

    for (size_t i = 1; i < pool->count && partners < DG_SURVEY_FIRST_PARTNERS; i++) {
        const struct dg_pool_slave *other =
            pool->slaves[(slave->index + pool->count - i) % pool->count];

        if (!are_present(slave, other))
            continue;

        struct dg_leg *leg = slave->index > other->index ? get_leg(survey, slave, other)
                                                         : get_leg(survey, other, slave);
        if (leg) {
            dg_list_remove(&leg->node);
            dg_list_append(&survey->due, &leg->node);
            partners++;
        }
    }
}

/* Returns how many pairs are still under way. */
static size_t expire(struct dg_survey *survey, uint64_t now_ns)
{
    size_t count = 0;

    DG_LIST_EACH (node, &survey->under_way) {
        const struct dg_leg *leg = DG_OWNER(node, struct dg_leg, node);

        if (now_ns >= leg->asked_ns + DG_SURVEY_TIMEOUT_NS || !are_present(leg->from, leg->to))
            dg_list_remove(node);
        else
            count++;
    }
    return count;
}

static bool has_time(const struct dg_survey *survey, const struct dg_pool_slave *slave)
{
    unsigned pairs = 0;

    DG_LIST_EACH (node, &survey->under_way) {
        const struct dg_leg *leg = DG_OWNER(node, struct dg_leg, node);

        pairs += leg->from == slave || leg->to == slave;
    }
    return pairs < DG_SURVEY_PAIRS_PER_SLAVE;
}

static void take_turn(struct dg_survey *survey, uint64_t now_ns)
{
    const struct dg_pool *pool = survey->pool;

    for (size_t i = 0; pool->count > 1 && i < DG_MIN(pool->count * pool->count, TURNS_SKIPPED);
         i++) {
        if (++survey->turn_to >= survey->turn_from) {
            survey->turn_from = survey->turn_from % (pool->count - 1) + 1;
            survey->turn_to = 0;
        }

        const struct dg_pool_slave *from = pool->slaves[survey->turn_from];
        const struct dg_pool_slave *to = pool->slaves[survey->turn_to];
        struct dg_leg *leg = are_present(from, to) ? get_leg(survey, from, to) : NULL;
        if (leg && dg_list_is_empty(&leg->node) &&
            (leg->asked_ns == 0 || now_ns >= leg->asked_ns + DG_SURVEY_FRESH_NS)) {
            dg_list_append(&survey->due, &leg->node);
            return;
        }
    }
}

const struct dg_leg *dg_survey_next(struct dg_survey *survey, uint64_t now_ns)
{
    size_t searched = 0;

    if (expire(survey, now_ns) >= DG_SURVEY_PAIRS)
        return NULL;
    if (dg_list_is_empty(&survey->due) && now_ns >= survey->next_turn_ns) {
        survey->next_turn_ns = now_ns + DG_SURVEY_TRICKLE_NS;
        take_turn(survey, now_ns);
    }
    DG_LIST_EACH (node, &survey->due) {
        struct dg_leg *leg = DG_OWNER(node, struct dg_leg, node);

        if (!are_present(leg->from, leg->to)) {
            dg_list_remove(node);
        } else if (has_time(survey, leg->from) && has_time(survey, leg->to)) {
            leg->asked_ns = now_ns;
            dg_list_remove(node);
            dg_list_append(&survey->under_way, node);
            return leg;
        } else if (++searched == DUE_PAIRS_SEARCHED) {
            break;
        }
    }
    return NULL;
}

void dg_survey_record(struct dg_survey *survey, const struct dg_pool_slave *from,
                      const struct dg_measured *measured)
{
    const struct dg_pool_slave *to = dg_map_get(&survey->pool->by_id, measured->slave);
    struct dg_leg *leg = to && to != from ? get_leg(survey, from, to) : NULL;

    if (!leg)
        return;
    if (measured->samples > 0) {
        leg->rtt_ns = measured->rtt_ns;
        leg->samples = measured->samples;
    }
    if (measured->done)
        dg_list_remove(&leg->node);
}

bool dg_survey_has_overview(const struct dg_survey *survey)
{
    DG_LIST_EACH (node, &survey->under_way) {
        const struct dg_leg *leg = DG_OWNER(node, struct dg_leg, node);

        if (leg->samples == 0 || !dg_survey_leg(survey, leg->to, leg->from))
            return false;
    }
    return dg_list_is_empty(&survey->due);
}

const struct dg_leg *dg_survey_leg(const struct dg_survey *survey, const struct dg_pool_slave *from,
                                   const struct dg_pool_slave *to)
{
    const struct dg_leg *leg = dg_map_get(&survey->legs, key_of(from, to));

    return leg && leg->samples > 0 ? leg : NULL;
}

#include "survey/survey.h"

#include <stdlib.h>

void dg_survey_init(struct dg_survey *survey, const struct dg_pool *pool)
{
    *survey = (struct dg_survey){.pool = pool};
    dg_list_init(&survey->eager);
}

void dg_survey_free(struct dg_survey *survey)
{
    size_t cursor = 0;

    for (struct dg_post *post; (post = dg_map_next(&survey->posts, &cursor));)
        free(post);
    dg_map_free(&survey->posts);
}

struct dg_post *dg_survey_post(const struct dg_survey *survey, size_t index)
{
    return dg_map_get(&survey->posts, index);
}

struct dg_leg *dg_post_find_leg(struct dg_post *post, size_t to)
{
    for (unsigned i = 0; post && i < post->leg_count; i++)
        if (post->legs[i].to == to)
            return &post->legs[i];
    return NULL;
}

struct dg_leg *dg_post_get_leg(struct dg_post *post, size_t to)
{
    struct dg_leg *leg = dg_post_find_leg(post, to);

    if (leg)
        return leg;
    if (post->leg_count < DG_SURVEY_LEGS) {
        leg = &post->legs[post->leg_count++];
    } else {
        leg = post->legs;
        for (unsigned i = 1; i < DG_SURVEY_LEGS; i++)
            if (post->legs[i].asked_ns < leg->asked_ns)
                leg = &post->legs[i];
    }
    *leg = (struct dg_leg){.to = (uint32_t)to};
    return leg;
}

static uint32_t width_of(const struct dg_survey *survey, const struct dg_post *post,
                         const struct dg_leg *leg)
{
    const struct dg_leg *back =
        leg->kb_per_s ? leg : dg_post_find_leg(dg_survey_post(survey, leg->to), post->slave->index);

    return back ? back->kb_per_s : 0;
}

static void update_reach(const struct dg_survey *survey, struct dg_post *post)
{
    struct dg_reach reach = {0};

    for (const struct dg_leg *leg = post->legs; leg < post->legs + post->leg_count; leg++) {
        uint32_t *widest =
            leg->rtt_ns <= DG_SURVEY_NEAR_US * DG_US ? &reach.near_kb_per_s : &reach.far_kb_per_s;
        const uint32_t kb_per_s = leg->samples > 0 ? width_of(survey, post, leg) : 0;

        *widest = DG_MAX(*widest, kb_per_s);
    }
    post->reach = reach;
    post->slave->kb_per_s =
        DG_MAX(post->master_kb_per_s, DG_MAX(reach.near_kb_per_s, reach.far_kb_per_s));
}

static void set_width(struct dg_survey *survey, struct dg_post *post, struct dg_leg *leg,
                      uint64_t kb_per_s)
{
    survey->news += leg->kb_per_s == 0;
    leg->kb_per_s = (uint32_t)DG_MIN(kb_per_s, INT32_MAX);
    update_reach(survey, post);
    update_reach(survey, dg_survey_post(survey, leg->to));
}

void dg_survey_record(struct dg_survey *survey, const struct dg_pool_slave *from,
                      const struct dg_measured *measured)
{
    const struct dg_pool_slave *to = dg_map_get(&survey->pool->by_id, measured->slave);
    struct dg_post *post = dg_survey_post(survey, from->index);
    struct dg_leg *leg = to ? dg_post_find_leg(post, to->index) : NULL;

    if (!leg)
        return;
    if (measured->samples > 0) {
        survey->news += leg->samples == 0;
        leg->rtt_ns = measured->rtt_ns;
        leg->samples = measured->samples;
    }
    if (measured->kb_per_s > 0)
        set_width(survey, post, leg, measured->kb_per_s);
}

void dg_survey_witness(struct dg_survey *survey, const struct dg_pool_slave *from,
                       const struct dg_pool_slave *to, uint64_t kb_per_s)
{
    struct dg_post *post = dg_survey_post(survey, from->index);
    struct dg_leg *leg = to ? dg_post_find_leg(post, to->index) : NULL;

    if (leg && kb_per_s > width_of(survey, post, leg)) {
        set_width(survey, post, leg, kb_per_s);
    } else if (post && !to && kb_per_s > post->master_kb_per_s) {
        post->master_kb_per_s = (uint32_t)DG_MIN(kb_per_s, INT32_MAX);
        update_reach(survey, post);
    }
}

const struct dg_leg *dg_survey_leg(const struct dg_survey *survey, const struct dg_pool_slave *from,
                                   const struct dg_pool_slave *to)
{
    const struct dg_leg *leg = dg_post_find_leg(dg_survey_post(survey, from->index), to->index);

    return leg && leg->samples > 0 ? leg : NULL;
}

uint32_t dg_reach_kb_per_s(struct dg_reach one, struct dg_reach other, double rtt_us)
{
    if (rtt_us <= DG_SURVEY_NEAR_US)
        return DG_MIN(one.near_kb_per_s, other.near_kb_per_s);
    return DG_MIN(one.far_kb_per_s, other.far_kb_per_s);
}

#include <stdlib.h>
#include <string.h>

#include "base/prng.h"
#include "survey/survey.h"

#define FRESH_NS (10 * DG_SECOND)   /* a pair asked this recently skips its turn */
#define TIMEOUT_NS (15 * DG_SECOND) /* for a pair that does not report */
#define BALLAST_RETRY_NS (60 * DG_SECOND)
#define BALLAST_AGAIN_NS (3600 * DG_SECOND)

enum {
    FIRST_SAMPLE = 6,     /* random partners of a slave that joins a sampled pool */
    SLAVES_PER_TURN = 16, /* in each tick */
    TURN_LIMIT = 4,
    SEARCH_LIMIT = 128, /* bounds the work of one call */
};

struct rate {
    uint64_t burst, interval_ns;
};

/* The burst covers all pairs of the largest pool that is not sampled. */
static const struct rate haste = {DG_ALL_PAIRS_LIMIT * DG_ALL_PAIRS_LIMIT / 2, 20 * DG_MS};
static const struct rate pool_ballast = {32, 2 * DG_SECOND};
static const struct rate slave_ballast = {8, 600 * DG_SECOND};

static bool allows(struct dg_allowance allowance, struct rate rate, uint64_t now_ns)
{
    return allowance.full_at_ns <= now_ns + (rate.burst - 1) * rate.interval_ns;
}

static void spend(struct dg_allowance *allowance, struct rate rate, uint64_t now_ns)
{
    allowance->full_at_ns = DG_MAX(allowance->full_at_ns, now_ns) + rate.interval_ns;
}

/* NULL unless that slave is present. */
static struct dg_post *present_post(const struct dg_survey *survey, size_t index)
{
    return survey->pool->slaves[index]->presence == DG_PRESENT ? dg_survey_post(survey, index)
                                                               : NULL;
}

static bool has_time(const struct dg_post *post)
{
    return post->pairs < DG_SURVEY_PAIRS_PER_SLAVE;
}

/* 0 for never. */
static uint64_t asked_ns(struct dg_post *post, const struct dg_post *other)
{
    const struct dg_leg *leg = dg_post_find_leg(post, other->slave->index);

    return leg ? leg->asked_ns : 0;
}

static size_t find_pair(const struct dg_survey *survey, const struct dg_post *leader,
                        const struct dg_post *follower)
{
    size_t at = 0;

    while (at < survey->pair_count &&
           (survey->pairs[at].leader != leader || survey->pairs[at].follower != follower))
        at++;
    return at;
}

static bool can_pair(const struct dg_survey *survey, const struct dg_post *one,
                     const struct dg_post *other)
{
    return other && one != other && has_time(one) && has_time(other) &&
           find_pair(survey, one, other) == survey->pair_count &&
           find_pair(survey, other, one) == survey->pair_count;
}

static const struct dg_pair *begin_pair(struct dg_survey *survey, struct dg_pair pair)
{
    dg_post_get_leg(pair.leader, pair.follower->slave->index)->asked_ns = pair.asked_ns;
    dg_post_get_leg(pair.follower, pair.leader->slave->index)->asked_ns = pair.asked_ns;
    pair.leader->pairs++;
    pair.follower->pairs++;
    survey->pairs[survey->pair_count] = pair;
    return &survey->pairs[survey->pair_count++];
}

static void end_pair(struct dg_survey *survey, size_t at)
{
    survey->pairs[at].leader->pairs--;
    survey->pairs[at].follower->pairs--;
    survey->pairs[at] = survey->pairs[--survey->pair_count];
}

static void end_pairs_of(struct dg_survey *survey, const struct dg_post *post)
{
    for (size_t i = survey->pair_count; i-- > 0;)
        if (survey->pairs[i].leader == post || survey->pairs[i].follower == post)
            end_pair(survey, i);
}

void dg_survey_finish(struct dg_survey *survey, const struct dg_pool_slave *leader,
                      uint64_t follower_id)
{
    const struct dg_pool_slave *follower = dg_map_get(&survey->pool->by_id, follower_id);
    const size_t at = find_pair(survey, dg_survey_post(survey, leader->index),
                                follower ? dg_survey_post(survey, follower->index) : NULL);

    if (at < survey->pair_count)
        end_pair(survey, at);
}

static void count_slaves(struct dg_survey *survey)
{
    survey->present = 0;
    for (size_t i = 0; i < survey->pool->count; i++)
        survey->present += survey->pool->slaves[i]->presence == DG_PRESENT;
}

static void make_eager(struct dg_survey *survey, struct dg_post *post)
{
    if (dg_list_is_empty(&post->node))
        dg_list_append(&survey->eager, &post->node);
}

static size_t random_index(struct dg_survey *survey)
{
    return (size_t)dg_prng_below(&survey->random, survey->pool->count);
}

void dg_survey_welcome(struct dg_survey *survey, struct dg_pool_slave *slave, uint64_t now_ns)
{
    struct dg_post *post = dg_survey_post(survey, slave->index);

    if (!post) {
        if (!(post = calloc(1, sizeof *post)) ||
            dg_map_put(&survey->posts, slave->index, post) < 0) {
            free(post);
            return;
        }
        post->slave = slave;
        dg_list_init(&post->node);
    }
    end_pairs_of(survey, post);
    count_slaves(survey);
    survey->news++;
    post->came_ns = now_ns;
    post->step = 1;
    post->span = survey->pool->count;
    post->wish_count = 0;
    for (unsigned tries = 0; tries < SEARCH_LIMIT && post->wish_count < FIRST_SAMPLE; tries++) {
        const size_t index = random_index(survey);

        if (present_post(survey, index))
            post->wishes[post->wish_count++] = (uint32_t)index;
    }
    make_eager(survey, post);
}

void dg_survey_forget(struct dg_survey *survey, const struct dg_pool_slave *slave)
{
    struct dg_post *post = dg_map_remove(&survey->posts, slave->index);
    size_t cursor = 0;

    if (!post)
        return;
    end_pairs_of(survey, post);
    dg_list_remove(&post->node);
    free(post);
    for (struct dg_post *other; (other = dg_map_next(&survey->posts, &cursor));) {
        struct dg_leg *leg = dg_post_find_leg(other, slave->index);

        if (leg)
            *leg = other->legs[--other->leg_count];
    }
}

void dg_survey_wish(struct dg_survey *survey, const struct dg_pool_slave *slave,
                    const uint32_t *partners, unsigned count)
{
    struct dg_post *post = present_post(survey, slave->index);

    if (!post || post->leg_count >= DG_SURVEY_SAMPLE || count == 0)
        return;
    post->wish_count = DG_MIN(count, DG_SURVEY_WISHES);
    memcpy(post->wishes, partners, post->wish_count * sizeof *partners);
    make_eager(survey, post);
}

void dg_survey_tick(struct dg_survey *survey, uint64_t now_ns, bool allows_ballast)
{
    bool is_quiet = true;

    for (size_t i = survey->pair_count; i-- > 0;) {
        const struct dg_pair *pair = &survey->pairs[i];

        if (now_ns >= pair->asked_ns + TIMEOUT_NS || pair->leader->slave->presence != DG_PRESENT ||
            pair->follower->slave->presence != DG_PRESENT)
            end_pair(survey, i);
    }
    for (size_t i = 0; i < survey->pool->count; i++)
        is_quiet &= survey->pool->slaves[i]->used.slots == 0;
    count_slaves(survey);
    survey->quiet_ticks = is_quiet ? survey->quiet_ticks + 1 : 0;
    survey->turns = (unsigned)DG_CLAMP(survey->present / SLAVES_PER_TURN, 1, TURN_LIMIT);
    survey->seeks_ballast = allows_ballast;
}

static bool is_owed(struct dg_post *post, const struct dg_post *other)
{
    return other && other != post && asked_ns(post, other) < DG_MAX(post->came_ns, other->came_ns);
}

/* The partner that an eager slave waits for. NULL once it has had them all. */
static struct dg_post *owed_partner(const struct dg_survey *survey, struct dg_post *post)
{
    struct dg_post *other;

    if (dg_survey_is_sampled(survey)) {
        for (; post->wish_count > 0; post->wish_count--)
            if (is_owed(post, other = present_post(survey, post->wishes[post->wish_count - 1])))
                return other;
        return NULL;
    }
    for (; post->step < post->span; post->step++)
        if (is_owed(post, other = present_post(
                              survey, (post->slave->index + post->span - post->step) % post->span)))
            return other;
    return NULL;
}

/* Eager slaves take turns, so that each soon has a few measurements. */
static const struct dg_pair *next_eager(struct dg_survey *survey, uint64_t now_ns)
{
    const struct dg_list *first_kept = NULL;

    for (unsigned i = 0;
         i < SEARCH_LIMIT && !dg_list_is_empty(&survey->eager) && survey->eager.next != first_kept;
         i++) {
        struct dg_post *post = DG_OWNER(dg_list_pop(&survey->eager), struct dg_post, node);
        struct dg_post *other =
            post->slave->presence == DG_PRESENT ? owed_partner(survey, post) : NULL;

        if (!other)
            continue;
        dg_list_append(&survey->eager, &post->node);
        first_kept = first_kept ? first_kept : &post->node;
        if (can_pair(survey, post, other)) {
            spend(&survey->haste, haste, now_ns);
            return begin_pair(survey, (struct dg_pair){post, other, now_ns, false});
        }
    }
    return NULL;
}

/* In a sampled pool, it keeps to its partners once it has enough. */
static struct dg_post *stalest_partner(struct dg_survey *survey, struct dg_post *post,
                                       uint64_t now_ns)
{
    const bool is_sampled = dg_survey_is_sampled(survey);
    const size_t count = is_sampled ? post->leg_count + 1 : survey->pool->count;
    struct dg_post *stalest = NULL;
    uint64_t oldest_ns = DG_NEVER;

    for (size_t i = 0; i < count; i++) {
        const bool is_stranger = is_sampled && i == post->leg_count;
        const size_t known = is_sampled && !is_stranger ? post->legs[i].to : i;
        struct dg_post *other = present_post(survey, is_stranger ? random_index(survey) : known);

        if (!can_pair(survey, post, other) ||
            (is_stranger && stalest && post->leg_count >= DG_SURVEY_SAMPLE))
            continue;

        const uint64_t last_ns = asked_ns(post, other);
        if (last_ns < oldest_ns && (last_ns == 0 || now_ns >= last_ns + FRESH_NS)) {
            stalest = other;
            oldest_ns = last_ns;
        }
    }
    return stalest;
}

/* Goes on round the pool from *at. NULL if nobody is present. */
static struct dg_post *next_present(const struct dg_survey *survey, size_t *at)
{
    struct dg_post *post = NULL;

    for (size_t i = 0; !post && i < survey->pool->count; i++)
        post = present_post(survey, *at = (*at + 1) % survey->pool->count);
    return post;
}

static const struct dg_pair *next_turn(struct dg_survey *survey, uint64_t now_ns)
{
    while (survey->turns > 0) {
        struct dg_post *post = next_present(survey, &survey->turn_at);
        struct dg_post *other = post ? stalest_partner(survey, post, now_ns) : NULL;

        survey->turns--;
        if (other)
            return begin_pair(survey, (struct dg_pair){post, other, now_ns, false});
    }
    return NULL;
}

static bool takes_ballast(const struct dg_post *post, uint64_t now_ns)
{
    return post && post->pairs == 0 && post->slave->used.slots == 0 && !*post->slave->owner_sign &&
           post->slave->level >= DG_LEVEL && allows(post->ballast, slave_ballast, now_ns);
}

/* Best is a leg at a distance where an end has no figure yet, and next one that has none itself. */
static struct dg_leg *leg_for_ballast(const struct dg_survey *survey, struct dg_post *post,
                                      uint64_t now_ns)
{
    struct dg_leg *best = NULL;
    int best_score = -1;

    for (struct dg_leg *leg = post->legs; leg < post->legs + post->leg_count; leg++) {
        const struct dg_post *other = present_post(survey, leg->to);
        const double rtt_us = (double)leg->rtt_ns / DG_US;

        /* The link between two sites may be anybody's. */
        if (leg->samples == 0 || leg->ballast_due_ns > now_ns || !takes_ballast(other, now_ns) ||
            (rtt_us > DG_SURVEY_NEAR_US && survey->quiet_ticks < 2))
            continue;

        const struct dg_leg *back = dg_survey_leg(survey, other->slave, post->slave);
        const int score = 3 * !dg_reach_kb_per_s(post->reach, post->reach, rtt_us) +
                          3 * !dg_reach_kb_per_s(other->reach, other->reach, rtt_us) +
                          !leg->kb_per_s + !(back && back->kb_per_s);
        if (score > best_score &&
            (leg->kb_per_s == 0 || now_ns >= leg->ballast_due_ns + BALLAST_AGAIN_NS)) {
            best = leg;
            best_score = score;
        }
    }
    return best;
}

/* One at a time, since two might share a link. */
static const struct dg_pair *next_ballast(struct dg_survey *survey, uint64_t now_ns)
{
    for (size_t i = 0; i < survey->pair_count; i++)
        if (survey->pairs[i].has_ballast)
            return NULL;
    for (size_t i = 0; i < DG_MIN(survey->present, SEARCH_LIMIT); i++) {
        struct dg_post *post = next_present(survey, &survey->ballast_at);
        struct dg_leg *leg =
            takes_ballast(post, now_ns) ? leg_for_ballast(survey, post, now_ns) : NULL;

        if (!leg)
            continue;

        struct dg_post *other = dg_survey_post(survey, leg->to);
        leg->ballast_due_ns = now_ns + BALLAST_RETRY_NS;
        spend(&survey->ballast, pool_ballast, now_ns);
        spend(&post->ballast, slave_ballast, now_ns);
        spend(&other->ballast, slave_ballast, now_ns);
        return begin_pair(survey, (struct dg_pair){post, other, now_ns, true});
    }
    survey->seeks_ballast = false;
    return NULL;
}

const struct dg_pair *dg_survey_next(struct dg_survey *survey, uint64_t now_ns)
{
    const struct dg_pair *pair = NULL;

    if (survey->pair_count == DG_SURVEY_PAIRS)
        return NULL;
    if (allows(survey->haste, haste, now_ns))
        pair = next_eager(survey, now_ns);
    if (!pair && survey->seeks_ballast && allows(survey->ballast, pool_ballast, now_ns))
        pair = next_ballast(survey, now_ns);
    return pair ? pair : next_turn(survey, now_ns);
}

/* Among the pairs that it leads or, given NULL, among all. */
static bool lacks_sample(const struct dg_survey *survey, const struct dg_post *leader)
{
    for (const struct dg_pair *pair = survey->pairs; pair < survey->pairs + survey->pair_count;
         pair++)
        if ((!leader || pair->leader == leader) &&
            !dg_survey_leg(survey, pair->leader->slave, pair->follower->slave))
            return true;
    return false;
}

bool dg_survey_has_overview(const struct dg_survey *survey)
{
    return dg_list_is_empty(&survey->eager) && !lacks_sample(survey, NULL);
}

bool dg_survey_awaits(const struct dg_survey *survey, const struct dg_pool_slave *slave,
                      uint64_t since_ns)
{
    const struct dg_post *post = present_post(survey, slave->index);

    return post && post->came_ns >= since_ns && !dg_survey_is_sampled(survey) &&
           (!dg_list_is_empty(&post->node) || lacks_sample(survey, post));
}

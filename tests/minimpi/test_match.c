#include "testing.h"

#include <mpi.h>
#include <stdlib.h>

#include "base/prng.h"
#include "minimpi/messages/match.h"

struct item {
    struct mm_label label;
    bool is_message, filed;
    struct mm_posted posted;
    struct mm_waiting waiting;
};

static bool fits(struct mm_label pattern, struct mm_label label)
{
    return pattern.context == label.context &&
           (pattern.source == MPI_ANY_SOURCE || pattern.source == label.source) &&
           (pattern.tag == MPI_ANY_TAG || pattern.tag == label.tag);
}

/* The standard's rule, by linear search among the items before this one. */
static struct item *oldest_partner(struct item *items, const struct item *item)
{
    for (struct item *other = items; other < item; other++)
        if (other->filed && other->is_message != item->is_message &&
            (item->is_message ? fits(other->label, item->label) : fits(item->label, other->label)))
            return other;
    return NULL;
}

static struct item *find_partner(struct mm_matcher *matcher, const struct item *item)
{
    if (item->is_message) {
        struct mm_posted *posted = mm_match_find_receive(matcher, &item->label);

        return posted ? DG_OWNER(posted, struct item, posted) : NULL;
    }

    struct mm_waiting *waiting = mm_match_find_message(matcher, &item->label);
    return waiting ? DG_OWNER(waiting, struct item, waiting) : NULL;
}

static void file(struct mm_matcher *matcher, struct item *item)
{
    item->filed = true;
    if (item->is_message)
        mm_match_add_message(matcher, &item->waiting, &item->label);
    else
        mm_match_add_receive(matcher, &item->posted, &item->label);
}

static void withdraw(struct mm_matcher *matcher, struct item *item)
{
    item->filed = false;
    if (item->is_message)
        mm_match_remove_message(matcher, &item->waiting);
    else
        mm_match_remove_receive(matcher, &item->posted);
}

static void draw(struct item *item, uint64_t *seed, int tags)
{
    item->is_message = dg_prng_below(seed, 2);
    item->label = (struct mm_label){dg_prng_below(seed, 2), (int)dg_prng_below(seed, 3),
                                    (int)dg_prng_below(seed, tags)};
    if (!item->is_message && dg_prng_below(seed, 4) == 0)
        item->label.source = MPI_ANY_SOURCE;
    if (!item->is_message && dg_prng_below(seed, 4) == 0)
        item->label.tag = MPI_ANY_TAG;
}

static void random_traffic_matches_as_a_linear_search_would(void **state)
{
    enum {
        ITEMS = 1000
    };

    (void)state;
    for (int round = 0; round < 60; round++) {
        struct item *items = test_calloc(ITEMS, sizeof *items);
        struct mm_matcher matcher;
        uint64_t seed = round;

        mm_matcher_init(&matcher);
        for (struct item *item = items; item < items + ITEMS; item++) {
            draw(item, &seed, 1 + round * round / 10);

            struct item *partner = find_partner(&matcher, item);
            assert_ptr_equal(partner, oldest_partner(items, item));
            if (partner)
                withdraw(&matcher, partner);
            else
                file(&matcher, item);

            struct item *cancelled = &items[dg_prng_below(&seed, ITEMS)];
            if (cancelled->filed)
                withdraw(&matcher, cancelled);
        }
        mm_matcher_free(&matcher);
        test_free(items);
    }
}

static size_t longest_bucket(const struct mm_index *index)
{
    size_t longest = 0;

    for (size_t i = 0; i < (size_t)1 << index->bits; i++) {
        size_t length = 0;

        for (const struct mm_entry *entry = index->buckets[i]; entry; entry = entry->next_queue)
            length++;
        longest = DG_MAX(longest, length);
    }
    return longest;
}

static void a_search_stays_short_among_100000_messages(void **state)
{
    enum {
        MESSAGES = 100000
    };
    struct item *items = test_calloc(MESSAGES, sizeof *items);
    struct mm_matcher matcher;

    (void)state;
    mm_matcher_init(&matcher);
    for (int i = 0; i < MESSAGES; i++)
        mm_match_add_message(&matcher, &items[i].waiting, &(struct mm_label){3, i % 100, i / 100});
    assert_ptr_equal(mm_match_find_message(&matcher, &(struct mm_label){3, MPI_ANY_SOURCE, 5}),
                     &items[500].waiting);
    assert_in_range(longest_bucket(&matcher.waiting.index), 1, 12);

    for (int i = MESSAGES - 1; i >= 0; i--) {
        assert_ptr_equal(mm_match_find_message(&matcher, &(struct mm_label){3, i % 100, i / 100}),
                         &items[i].waiting);
        mm_match_remove_message(&matcher, &items[i].waiting);
    }
    assert_int_equal(matcher.waiting.index.queues, 0);
    mm_matcher_free(&matcher);
    test_free(items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_traffic_matches_as_a_linear_search_would),
        cmocka_unit_test(a_search_stays_short_among_100000_messages),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

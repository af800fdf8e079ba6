/* Checks a round, and hands it to the chosen policy. The two simplest are here. */
#include "placement/matchmaking/match.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/error.h"

enum {
    MAX_ITEMS = 1 << 24,
};

struct policy {
    const char *name;
    int (*match)(struct dg_matching *matching);
};

static void serve_in_order(struct dg_matching *matching, struct dg_offer_tree *tree)
{
    for (size_t request = 0; request < matching->round->request_count; request++) {
        if (matching->offer_of[request] != DG_MATCH_WAITS)
            continue;

        const uint32_t index =
            dg_offer_tree_find_lowest(tree, dg_amounts_of(&matching->round->requests[request]).of);
        if (index != DG_NO_OFFER) {
            matching->offer_of[request] = tree->items[index].number;
            dg_offer_tree_take(tree, index);
        }
    }
}

static int match_first(struct dg_matching *matching)
{
    struct dg_offer_tree tree = {0};

    if (dg_offer_tree_init(&tree, matching->offers, matching->offer_count, &matching->arena) < 0)
        return -ENOMEM;
    serve_in_order(matching, &tree);
    return 0;
}

int dg_matching_tree_by_size(struct dg_matching *matching, struct dg_offer_tree *tree)
{
    struct dg_tree_offer *const end = matching->offers + matching->offer_count;

    for (int i = 0; i < DG_AMOUNTS; i++) {
        double largest = 0;

        for (const struct dg_tree_offer *offer = matching->offers; offer < end; offer++)
            largest = DG_MAX(largest, offer->amount[i]);
        tree->scale[i] = isnormal(largest) ? 1 / largest : 0;
        for (struct dg_tree_offer *offer = matching->offers; offer < end; offer++)
            offer->key += offer->amount[i] * tree->scale[i];
    }
    return dg_offer_tree_init(tree, matching->offers, matching->offer_count, &matching->arena);
}

/* For one request, the offer with the least surplus is the smallest that fits. */
static int match_least_difference(struct dg_matching *matching)
{
    struct dg_offer_tree tree;

    if (dg_matching_tree_by_size(matching, &tree) < 0)
        return -ENOMEM;
    serve_in_order(matching, &tree);
    return 0;
}

/* The first is the default. */
static const struct policy policies[] = {
    {"first", match_first},
    {"least-difference", match_least_difference},
    {"least-distance", dg_match_least_distance},
    {"batch", dg_match_batch},
};

static const struct policy *find_policy(const char *name, struct dg_error *error)
{
    for (size_t i = 0; i < DG_LENGTH(policies); i++)
        if (!name || strcmp(name, policies[i].name) == 0)
            return &policies[i];
    dg_error_set(error, -EINVAL,
                 "there is no matchmaking policy '%.40s': use first, least-difference, "
                 "least-distance or batch",
                 name);
    return NULL;
}

int dg_match_check_policy(const char *policy, struct dg_error *error)
{
    return find_policy(policy, error) ? 0 : -EINVAL;
}

static int check_list(const char *kind, const struct dg_resources *list, size_t count,
                      size_t last_host, struct dg_error *error)
{
    if (count > MAX_ITEMS)
        return dg_error_set(error, -EINVAL,
                            "a round may have at most %d %ss: keep the rest for the next",
                            MAX_ITEMS, kind);
    for (size_t i = 0; i < count; i++) {
        const struct dg_amounts amounts = dg_amounts_of(&list[i]);

        for (int a = 0; a < DG_AMOUNTS; a++)
            if (!isfinite(amounts.of[a]) || amounts.of[a] < 0)
                return dg_error_set(error, -EINVAL, "%s %zu: amounts must be finite, and 0 or more",
                                    kind, i);
        if (list[i].host > last_host)
            return dg_error_set(error, -EINVAL, "%s %zu: there is no host %zu", kind, i,
                                list[i].host);
    }
    return 0;
}

static int check_round(const struct dg_match_round *round, const struct policy *policy,
                       struct dg_error *error)
{
    size_t last_host = SIZE_MAX;

    if (policy->match == dg_match_least_distance && round->offer_count > 0) {
        if (!round->hosts || dg_hosts_count(round->hosts) == 0)
            return dg_error_set(error, -EINVAL, "least-distance needs a table of latencies");
        last_host = dg_hosts_count(round->hosts) - 1;
    }

    const int rc = check_list("offer", round->offers, round->offer_count, last_host, error);
    return rc < 0 ? rc
                  : check_list("request", round->requests, round->request_count, last_host, error);
}

static int run(struct dg_matching *matching, const struct policy *policy)
{
    const struct dg_match_round *round = matching->round;

    matching->offers =
        dg_arena_array(&matching->arena, round->offer_count, sizeof *matching->offers);
    if (!matching->offers)
        return -ENOMEM;
    for (uint32_t number = 0; number < round->offer_count; number++) {
        struct dg_tree_offer *offer = &matching->offers[matching->offer_count];

        if (round->offers[number].expiry <= round->now)
            continue;
        memcpy(offer->amount, dg_amounts_of(&round->offers[number]).of, sizeof offer->amount);
        offer->number = number;
        matching->offer_count++;
    }
    return matching->offer_count > 0 && round->request_count > 0 ? policy->match(matching) : 0;
}

int dg_match(const struct dg_match_round *round, size_t *offer_of, struct dg_error *error)
{
    const struct policy *policy = find_policy(round->policy, error);
    struct dg_matching matching = {round, .offer_of = offer_of};

    if (!policy || check_round(round, policy, error) < 0)
        return -EINVAL;
    for (size_t i = 0; i < round->request_count; i++)
        offer_of[i] = round->requests[i].expiry > round->now ? DG_MATCH_WAITS : DG_MATCH_EXPIRED;

    const int rc = run(&matching, policy);
    dg_arena_free(&matching.arena);
    return rc < 0 ? dg_error_no_memory(error) : 0;
}

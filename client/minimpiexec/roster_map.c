#include <errno.h>
#include <strings.h>

#include "minimpiexec/roster.h"
#include "protocol/rules.h"

/* All the entries of one name. */
struct node {
    const char *name;
    unsigned slots, limit;
    unsigned ranks;
    unsigned place; /* among the mapping's hosts */
};

struct deal {
    const struct dg_roster *roster;
    struct node *nodes;
    unsigned node_count;
    unsigned *node_of_entry, *node_of_rank;
    unsigned ranks, dealt;
};

static unsigned slots_of(const struct dg_roster *roster, const struct dg_roster_entry *entry)
{
    if (roster->ranks_per_host > 0)
        return roster->ranks_per_host;
    return entry->slots > 0 ? entry->slots : DG_MAX(entry->limit, 1);
}

/* Returns how many slots there are. */
static unsigned merge_entries(struct deal *deal)
{
    const struct dg_roster *roster = deal->roster;
    const bool is_per_node = roster->ranks_per_host > 0 && roster->dealing != DG_DEAL_IN_TURN;
    unsigned total = 0;

    for (size_t i = 0; i < roster->count; i++) {
        const struct dg_roster_entry *entry = &roster->entries[i];
        unsigned at = 0;

        while (at < deal->node_count && strcasecmp(deal->nodes[at].name, entry->name) != 0)
            at++;
        if (at == deal->node_count)
            deal->nodes[deal->node_count++].name = entry->name;

        struct node *node = &deal->nodes[at];
        const unsigned slots = is_per_node && node->slots > 0 ? 0 : slots_of(roster, entry);
        node->slots += slots;
        node->limit += entry->limit;
        total += slots;
        deal->node_of_entry[i] = at;
    }
    return total;
}

static void give(struct deal *deal, unsigned node, unsigned count)
{
    for (; count > 0 && deal->dealt < deal->ranks; count--) {
        deal->node_of_rank[deal->dealt++] = node;
        deal->nodes[node].ranks++;
    }
}

static void deal_in_turn(struct deal *deal)
{
    const struct dg_roster *roster = deal->roster;

    for (size_t i = 0; deal->dealt < deal->ranks; i = (i + 1) % roster->count)
        give(deal, deal->node_of_entry[i], slots_of(roster, &roster->entries[i]));
}

/* Adds slots to each node in turn, as far as its limit allows. */
static bool oversubscribe(struct deal *deal, unsigned surplus)
{
    for (unsigned before = 0; surplus > 0 && surplus != before;) {
        before = surplus;
        for (struct node *node = deal->nodes; node < deal->nodes + deal->node_count; node++)
            if (surplus > 0 && (node->limit == 0 || node->slots < node->limit)) {
                node->slots++;
                surplus--;
            }
    }
    return surplus == 0;
}

static void deal_by_node(struct deal *deal)
{
    while (deal->dealt < deal->ranks)
        for (unsigned i = 0; i < deal->node_count; i++)
            give(deal, i, deal->nodes[i].ranks < deal->nodes[i].slots);
}

static int deal_ranks(struct deal *deal, unsigned slots, struct dg_error *error)
{
    const enum dg_dealing dealing = deal->roster->dealing;

    if (dealing == DG_DEAL_IN_TURN) {
        deal_in_turn(deal);
        return 0;
    }
    if (deal->ranks > slots && !oversubscribe(deal, deal->ranks - slots))
        return dg_error_set(error, -EINVAL, "%u ranks are more than the hosts' max_slots allow",
                            deal->ranks);
    if (dealing == DG_DEAL_BY_NODE)
        deal_by_node(deal);
    for (unsigned i = 0; i < deal->node_count; i++)
        give(deal, i, deal->nodes[i].slots);
    return 0;
}

static int list_hosts(struct deal *deal, struct dg_mapping *mapping, struct dg_error *error)
{
    for (struct node *node = deal->nodes; node < deal->nodes + deal->node_count; node++) {
        const unsigned limit = DG_MIN(node->limit ? node->limit : DG_SLOT_LIMIT, DG_SLOT_LIMIT);

        if (node->ranks > limit)
            return dg_error_set(error, -EINVAL,
                                "host %s would get %u ranks, and may have from 1 to %u", node->name,
                                node->ranks, limit);
        node->place = (unsigned)mapping->host_count;
        if (node->ranks > 0)
            mapping->hosts[mapping->host_count++] = (struct dg_host){node->name, node->ranks};
    }
    for (unsigned rank = 0; rank < deal->ranks; rank++)
        mapping->host_of[rank] = deal->nodes[deal->node_of_rank[rank]].place;
    mapping->ranks = deal->ranks;
    return 0;
}

int dg_roster_map(const struct dg_roster *roster, unsigned ranks, struct dg_mapping *mapping,
                  struct dg_arena *arena, struct dg_error *error)
{
    struct deal deal = {
        .roster = roster,
        .nodes = dg_arena_array(arena, roster->count, sizeof *deal.nodes),
        .node_of_entry = dg_arena_array(arena, roster->count, sizeof *deal.node_of_entry),
    };

    if (!deal.nodes || !deal.node_of_entry)
        return dg_error_no_memory(error);

    const unsigned slots = merge_entries(&deal);
    deal.ranks = ranks > 0 ? ranks : slots;
    if (deal.ranks > DG_RANK_LIMIT)
        return dg_error_set(error, -EINVAL,
                            "the hosts have %u slots, and a job at most %d ranks: give -n", slots,
                            DG_RANK_LIMIT);
    deal.node_of_rank = dg_arena_array(arena, deal.ranks, sizeof *deal.node_of_rank);
    *mapping = (struct dg_mapping){
        .hosts = dg_arena_array(arena, deal.node_count, sizeof *mapping->hosts),
        .host_of = dg_arena_array(arena, deal.ranks, sizeof *mapping->host_of),
    };
    if (!deal.node_of_rank || !mapping->hosts || !mapping->host_of)
        return dg_error_no_memory(error);

    const int rc = deal_ranks(&deal, slots, error);
    return rc < 0 ? rc : list_hosts(&deal, mapping, error);
}

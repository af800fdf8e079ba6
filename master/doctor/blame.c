#include "doctor/blame.h"

#include <limits.h>

struct tally {
    size_t faulty, told;
};

struct inquiry {
    const struct dg_facts *facts;
    unsigned char *verdicts; /* of each link; DG_UNTOLD once it is explained */
    struct tally *tallies;   /* of each host's links */
};

/* One faulty link does not tell which of its ends is at fault. */
static bool is_nearly_all(struct tally tally)
{
    return tally.faulty >= 2 && 10 * tally.faulty >= 9 * tally.told;
}

static void count(struct tally *tally, enum dg_link_verdict verdict)
{
    tally->faulty += verdict == DG_FAULTY;
    tally->told += verdict != DG_UNTOLD;
}

static bool touches(const struct dg_tried_link *link, size_t host)
{
    return link->ends[0] == host || link->ends[1] == host;
}

/* A firewall may let only the master through, so a sound link to that does not clear a slave. */
static enum dg_link_verdict verdict_on_end(const struct inquiry *inquiry, size_t index, size_t end)
{
    const bool leads_to_master = inquiry->facts->links[index].ends[1 - end] == DG_MASTER_HOST;

    return leads_to_master && inquiry->verdicts[index] == DG_SOUND ? DG_UNTOLD
                                                                   : inquiry->verdicts[index];
}

static void explain(struct inquiry *inquiry, size_t index, struct dg_blame *blame)
{
    const struct dg_tried_link *link = &inquiry->facts->links[index];
    const struct dg_host_facts *hosts = inquiry->facts->hosts;
    const enum dg_link_verdict verdict = inquiry->verdicts[index];

    for (size_t end = 0; end < 2; end++) {
        inquiry->tallies[link->ends[end]].faulty -= verdict == DG_FAULTY;
        inquiry->tallies[link->ends[end]].told -= verdict_on_end(inquiry, index, end) != DG_UNTOLD;
    }
    inquiry->verdicts[index] = DG_UNTOLD;
    if (verdict != DG_FAULTY)
        return;
    blame->links++;
    blame->relayed_links += link->facts.route == DG_ROUTE_RELAY;
    blame->busy_links += hosts[link->ends[0]].is_busy || hosts[link->ends[1]].is_busy;
    blame->packets += link->facts.packets;
    blame->lost += link->facts.lost;
    blame->least_mtu = DG_MIN(blame->least_mtu, link->facts.mtu);
}

/* With two slaves, their one link needs those to the master to bear it out. */
static void blame_network(struct inquiry *inquiry, struct dg_blame *blame)
{
    const struct dg_facts *facts = inquiry->facts;
    struct tally between_slaves = {0};
    struct tally all = {0};
    size_t faulty_hosts = 0;

    for (size_t i = 0; i < facts->link_count; i++) {
        count(&all, inquiry->verdicts[i]);
        if (!touches(&facts->links[i], DG_MASTER_HOST))
            count(&between_slaves, inquiry->verdicts[i]);
    }
    for (size_t host = 0; host < facts->host_count; host++)
        faulty_hosts += inquiry->tallies[host].faulty >= 2;
    if (faulty_hosts < 3 || !(is_nearly_all(all) || is_nearly_all(between_slaves)))
        return;

    const bool with_master = is_nearly_all(inquiry->tallies[DG_MASTER_HOST]);
    for (size_t i = 0; i < facts->link_count; i++) {
        const struct dg_tried_link *link = &facts->links[i];

        if (inquiry->verdicts[i] != DG_FAULTY || (touches(link, DG_MASTER_HOST) && !with_master))
            continue;
        blame->sides[link->ends[0]] = blame->sides[link->ends[1]] = DG_THIS_SIDE;
        explain(inquiry, i, blame);
    }
}

/* The worst goes first, so that those who only suffer from it are cleared. */
static void blame_hosts(struct inquiry *inquiry, struct dg_blame *blame)
{
    const struct dg_facts *facts = inquiry->facts;
    const struct tally *tallies = inquiry->tallies;

    for (;;) {
        size_t worst = SIZE_MAX;

        for (size_t host = 0; host < facts->host_count; host++)
            if (is_nearly_all(tallies[host]) &&
                (worst == SIZE_MAX || tallies[host].faulty > tallies[worst].faulty))
                worst = host;
        if (worst == SIZE_MAX)
            return;
        blame->sides[worst] = DG_THIS_SIDE;
        for (size_t i = 0; i < facts->link_count; i++)
            if (touches(&facts->links[i], worst))
                explain(inquiry, i, blame);
    }
}

/* Puts the ends of a faulty link on opposite sides, if one of them has a side or it `may_begin`. */
static bool divide(struct inquiry *inquiry, size_t index, bool may_begin, struct dg_blame *blame)
{
    unsigned char *one = &blame->sides[inquiry->facts->links[index].ends[0]];
    unsigned char *other = &blame->sides[inquiry->facts->links[index].ends[1]];

    if (inquiry->verdicts[index] != DG_FAULTY || (!*one && !*other && !may_begin))
        return false;
    if (!*one)
        *one = *other == DG_THIS_SIDE ? DG_OTHER_SIDE : DG_THIS_SIDE;
    if (!*other)
        *other = *one == DG_THIS_SIDE ? DG_OTHER_SIDE : DG_THIS_SIDE;
    if (*one == *other)
        blame->scope = DG_AMONG;
    explain(inquiry, index, blame);
    return true;
}

static void blame_the_rest(struct inquiry *inquiry, struct dg_blame *blame)
{
    const size_t link_count = inquiry->facts->link_count;
    size_t groups = 0;

    for (size_t first = 0; first < link_count; first++) {
        bool has_grown = divide(inquiry, first, true, blame);

        groups += has_grown;
        while (has_grown) {
            has_grown = false;
            for (size_t i = first; i < link_count; i++)
                has_grown |= divide(inquiry, i, false, blame);
        }
    }
    if (groups > 1)
        blame->scope = DG_AMONG;
}

size_t dg_blame(const struct dg_facts *facts, dg_symptom *symptom,
                struct dg_blame blames[DG_BLAME_LIMIT], struct dg_arena *arena)
{
    static void (*const steps[DG_BLAME_LIMIT])(struct inquiry *, struct dg_blame *) = {
        [DG_EVERYWHERE] = blame_network,
        [DG_AT_HOSTS] = blame_hosts,
        [DG_BETWEEN] = blame_the_rest};
    struct inquiry inquiry = {facts, dg_arena_array(arena, facts->link_count + 1, 1),
                              dg_arena_array(arena, facts->host_count, sizeof(struct tally))};
    size_t found = 0;

    for (size_t i = 0; i < facts->link_count && !arena->failed; i++) {
        inquiry.verdicts[i] = (unsigned char)symptom(facts, &facts->links[i]);
        for (size_t end = 0; end < 2; end++)
            count(&inquiry.tallies[facts->links[i].ends[end]], verdict_on_end(&inquiry, i, end));
    }
    for (enum dg_scope scope = DG_EVERYWHERE; scope <= DG_BETWEEN; scope++) {
        blames[found] = (struct dg_blame){scope, dg_arena_array(arena, facts->host_count, 1),
                                          .least_mtu = UINT_MAX};
        if (arena->failed)
            return 0;
        steps[scope](&inquiry, &blames[found]);
        found += blames[found].links > 0;
    }
    return found;
}

/* The CID heuristic of "Multi-Agent Distributed Adaptive Resource Allocation (MADARA)".
 *
 * With d the most destinations that any rank has, hosts are ordered by the sum of their d lowest
 * latencies. Again and again, the unplaced rank with the most destinations goes to the first free
 * host, and its unplaced destinations to the free hosts nearest to that one. Weights are ignored,
 * and ties go to the lower number. A host with several slots counts as that many hosts. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "placement/entries.h"
#include "placement/method.h"

#define UNPLACED SIZE_MAX

struct cid {
    const struct dg_problem *problem;
    size_t *host_of;
    unsigned *free_slots;
    struct dg_entry *ranks, *hosts, *neighbours;
};

/* Lists in cid->neighbours, in no order, the hosts of the free slots that are nearest to `host`. */
static size_t find_nearest(const struct cid *cid, size_t host, uint64_t slots)
{
    const struct dg_problem *problem = cid->problem;
    size_t count = 0;

    for (uint32_t other = 0; other < problem->hosts->count; other++)
        if (cid->free_slots[other] > 0)
            cid->neighbours[count++] = (struct dg_entry){
                dg_delay_latency_us(&problem->delays, host, other), other, cid->free_slots[other]};
    return dg_entries_select(cid->neighbours, count, slots);
}

static double sum_lowest_latencies(const struct cid *cid, size_t host, size_t wanted)
{
    long double sum = 0; /* so that the order of the terms does not break a tie */

    cid->free_slots[host]--;
    for (size_t i = find_nearest(cid, host, wanted); i-- > 0;)
        sum += (long double)cid->neighbours[i].score * cid->neighbours[i].slots;
    cid->free_slots[host]++;
    return (double)sum;
}

static size_t destination_count(const struct dg_graph *graph, size_t rank)
{
    return graph->first[rank + 1] - graph->first[rank];
}

static void order_ranks_and_hosts(const struct cid *cid)
{
    const struct dg_graph *graph = &cid->problem->graph;
    const size_t host_count = cid->problem->hosts->count;

    for (uint32_t rank = 0; rank < graph->ranks; rank++)
        cid->ranks[rank] = (struct dg_entry){-(double)destination_count(graph, rank), rank, 0};
    dg_entries_sort(cid->ranks, graph->ranks);

    const size_t most = destination_count(graph, cid->ranks[0].number);
    for (uint32_t host = 0; host < host_count; host++)
        cid->hosts[host] = (struct dg_entry){
            cid->free_slots[host] > 0 ? sum_lowest_latencies(cid, host, most) : INFINITY, host, 0};
    dg_entries_sort(cid->hosts, host_count);
}

static void assign(const struct cid *cid, size_t rank, size_t host)
{
    cid->host_of[rank] = host;
    cid->free_slots[host]--;
}

static void place_destinations(const struct cid *cid, size_t rank)
{
    const struct dg_graph *graph = &cid->problem->graph;
    const struct dg_entry *nearest = cid->neighbours;

    if (destination_count(graph, rank) == 0)
        return;
    dg_entries_sort(cid->neighbours,
                    find_nearest(cid, cid->host_of[rank], destination_count(graph, rank)));
    for (size_t i = graph->first[rank]; i < graph->first[rank + 1]; i++) {
        if (cid->host_of[graph->links[i].to] != UNPLACED)
            continue;
        if (cid->free_slots[nearest->number] == 0)
            nearest++;
        assign(cid, graph->links[i].to, nearest->number);
    }
}

static void place_all(const struct cid *cid)
{
    const size_t rank_count = cid->problem->graph.ranks;
    const struct dg_entry *best = cid->hosts;

    for (size_t rank = 0; rank < rank_count; rank++)
        cid->host_of[rank] = UNPLACED;
    for (size_t i = 0; i < rank_count; i++) {
        const size_t rank = cid->ranks[i].number;

        if (cid->host_of[rank] != UNPLACED)
            continue;
        while (cid->free_slots[best->number] == 0)
            best++;
        assign(cid, rank, best->number);
        place_destinations(cid, rank);
    }
}

int dg_place_cid(const struct dg_problem *problem, size_t *host_of)
{
    const size_t host_count = problem->hosts->count;
    struct cid cid = {
        .problem = problem,
        .free_slots = calloc(host_count, sizeof *cid.free_slots),
        .ranks = calloc(problem->graph.ranks, sizeof *cid.ranks),
        .hosts = calloc(host_count, sizeof *cid.hosts),
        .neighbours = calloc(host_count, sizeof *cid.neighbours),
    };
    const bool allocated = cid.free_slots && cid.ranks && cid.hosts && cid.neighbours;

    if (allocated) {
        cid.host_of = host_of;
        memcpy(cid.free_slots, problem->hosts->slots, host_count * sizeof *cid.free_slots);
        order_ranks_and_hosts(&cid);
        place_all(&cid);
    }
    free(cid.free_slots);
    free(cid.ranks);
    free(cid.hosts);
    free(cid.neighbours);
    return allocated ? 0 : -ENOMEM;
}

#include "placement/plan.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

int dg_plan_create(struct dg_plan **out, size_t ranks, struct dg_error *error)
{
    struct dg_plan *plan = calloc(1, sizeof *plan);

    if (!plan)
        return dg_error_no_memory(error);

    const int rc = dg_plan_extend(plan, ranks, error);
    if (rc < 0)
        dg_plan_free(plan);
    else
        *out = plan;
    return rc;
}

static int link_both_ways(struct dg_plan *plan, size_t a, size_t b, struct dg_error *error)
{
    const int rc = dg_plan_add_link(plan, a, b, 1, error);

    return rc < 0 ? rc : dg_plan_add_link(plan, b, a, 1, error);
}

/* The star keeps the whole job close together, and the ring keeps neighbours on one host. */
int dg_plan_create_default(struct dg_plan **out, size_t ranks, struct dg_error *error)
{
    struct dg_plan *plan = NULL;
    int rc = dg_plan_create(&plan, ranks, error);

    for (size_t rank = 1; rc == 0 && rank < ranks; rank++) {
        rc = link_both_ways(plan, 0, rank, error);
        if (rc == 0 && rank > 1)
            rc = link_both_ways(plan, rank - 1, rank, error);
    }
    if (rc < 0)
        dg_plan_free(plan);
    else
        *out = plan;
    return rc;
}

void dg_plan_free(struct dg_plan *plan)
{
    if (plan)
        free(plan->links);
    free(plan);
}

size_t dg_plan_ranks(const struct dg_plan *plan)
{
    return plan->ranks;
}

int dg_plan_extend(struct dg_plan *plan, size_t ranks, struct dg_error *error)
{
    if (ranks > DG_MAX_RANKS)
        return dg_error_set(error, -EINVAL, "a plan may have at most %d ranks: place it in parts",
                            DG_MAX_RANKS);
    if (ranks < plan->ranks)
        return dg_error_set(error, -EINVAL, "the plan is for %zu ranks, but the job has only %zu",
                            plan->ranks, ranks);
    plan->ranks = ranks;
    return 0;
}

int dg_plan_add_link(struct dg_plan *plan, size_t from, size_t to, double weight,
                     struct dg_error *error)
{
    return dg_plan_add_traffic(plan, from, to, weight, 0, error);
}

int dg_plan_add_traffic(struct dg_plan *plan, size_t from, size_t to, double messages, double bytes,
                        struct dg_error *error)
{
    if (DG_MAX(from, to) >= plan->ranks)
        return dg_error_set(error, -EINVAL,
                            "there is no rank %zu: the plan has %zu ranks, counted from 0",
                            DG_MAX(from, to), plan->ranks);
    if (!isfinite(messages) || messages < 0)
        return dg_error_set(error, -EINVAL, "a weight must be finite, and 0 or more");
    if (!isfinite(bytes) || bytes < 0)
        return dg_error_set(error, -EINVAL, "a count of bytes must be finite, and 0 or more");
    if (from == to)
        return 0;

    if (plan->link_count == plan->link_capacity) {
        const size_t capacity = 2 * plan->link_capacity + 16;
        struct dg_plan_link *links = reallocarray(plan->links, capacity, sizeof *links);

        if (!links)
            return dg_error_no_memory(error);
        plan->links = links;
        plan->link_capacity = capacity;
    }
    plan->links[plan->link_count++] =
        (struct dg_plan_link){(uint32_t)from, (uint32_t)to, fabs(messages), fabs(bytes)};
    return 0;
}

static int compare_links(const void *left, const void *right)
{
    const struct dg_plan_link *a = left, *b = right;

    return a->from != b->from ? (int)a->from - (int)b->from : (int)a->to - (int)b->to;
}

int dg_graph_build(struct dg_graph *graph, const struct dg_plan *plan)
{
    struct dg_plan_link *links = calloc(plan->link_count + 1, sizeof *links);
    size_t *first = calloc(plan->ranks + 1, sizeof *first);
    size_t count = 0;

    *graph = (struct dg_graph){plan->ranks, first, links};
    if (!links || !first)
        return -ENOMEM;
    if (plan->link_count > 0)
        memcpy(links, plan->links, plan->link_count * sizeof *links);
    qsort(links, plan->link_count, sizeof *links, compare_links);

    for (size_t i = 0; i < plan->link_count; i++) {
        if (count > 0 && compare_links(&links[count - 1], &links[i]) == 0) {
            links[count - 1].weight = DG_MIN(links[count - 1].weight + links[i].weight, DBL_MAX);
            links[count - 1].bytes = DG_MIN(links[count - 1].bytes + links[i].bytes, DBL_MAX);
        } else {
            first[links[i].from + 1]++;
            links[count++] = links[i];
        }
    }
    for (size_t rank = 0; rank < plan->ranks; rank++)
        first[rank + 1] += first[rank];
    return 0;
}

void dg_graph_free(struct dg_graph *graph)
{
    free(graph->first);
    free(graph->links);
}

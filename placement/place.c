/* Checks a request, and hands it to the chosen method. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "placement/method.h"

struct method {
    const char *name;
    int (*place)(const struct dg_problem *problem, size_t *host_of);
};

/* The first is the default. */
static const struct method methods[] = {
    {"cid", dg_place_cid},
    {"random", dg_place_random},
};

static const struct method *find_method(const char *name, struct dg_error *error)
{
    for (size_t i = 0; i < DG_LENGTH(methods); i++)
        if (!name || strcmp(name, methods[i].name) == 0)
            return &methods[i];
    dg_error_set(error, -EINVAL, "there is no placement method '%.40s': use cid or random", name);
    return NULL;
}

int dg_place_check_method(const char *method, struct dg_error *error)
{
    return find_method(method, error) ? 0 : -EINVAL;
}

int dg_place(const struct dg_hosts *hosts, const struct dg_plan *plan,
             const struct dg_place_options *options, size_t *host_of, struct dg_error *error)
{
    const struct method *method = find_method(options ? options->method : NULL, error);
    struct dg_problem problem = {.hosts = hosts, .seed = options ? options->seed : 0};

    if (!method)
        return -EINVAL;
    for (size_t host = 0; host < hosts->count; host++)
        problem.slot_count += hosts->slots[host];
    if (plan->ranks > problem.slot_count)
        return dg_error_set(error, -ENOSPC, "%zu ranks do not fit the hosts' %" PRIu64 " slots",
                            plan->ranks, problem.slot_count);
    if (plan->ranks == 0)
        return 0;

    problem.worst_latency_us = dg_hosts_worst_latency(hosts);
    int rc = dg_graph_build(&problem.graph, plan);
    if (rc == 0)
        rc = method->place(&problem, host_of);
    dg_graph_free(&problem.graph);
    return rc < 0 ? dg_error_no_memory(error) : 0;
}

double dg_place_cost(const struct dg_hosts *hosts, const struct dg_plan *plan,
                     const size_t *host_of)
{
    const double worst_us = dg_hosts_worst_latency(hosts);
    double cost = 0;

    for (size_t i = 0; i < plan->link_count; i++) {
        const struct dg_plan_link *link = &plan->links[i];

        cost += link->weight *
                dg_hosts_latency(hosts, host_of[link->from], host_of[link->to], worst_us);
    }
    return cost;
}

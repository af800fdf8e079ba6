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
    {"best", dg_place_best},         {"cid", dg_place_cid},
    {"mutate", dg_place_mutate_cid}, {"mutate-random", dg_place_mutate_random},
    {"random", dg_place_random},
};

static const struct method *find_method(const char *name, struct dg_error *error)
{
    for (size_t i = 0; i < DG_LENGTH(methods); i++)
        if (!name || strcmp(name, methods[i].name) == 0)
            return &methods[i];
    dg_error_set(
        error, -EINVAL,
        "there is no placement method '%.40s': use best, cid, mutate, mutate-random or random",
        name);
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
    struct dg_problem problem = {.hosts = hosts, .delays = dg_hosts_delays(hosts)};

    if (!method)
        return -EINVAL;
    if (options)
        problem.options = *options;
    if (problem.options.iterations == DG_PLACE_UNLIMITED && !problem.options.progress)
        return dg_error_set(error, -EINVAL,
                            "an unlimited search needs a progress function to end it");
    for (size_t host = 0; host < hosts->count; host++)
        problem.slot_count += hosts->slots[host];
    if (plan->ranks > problem.slot_count)
        return dg_error_set(error, -ENOSPC, "%zu ranks do not fit the hosts' %" PRIu64 " slots",
                            plan->ranks, problem.slot_count);
    if (plan->ranks == 0)
        return 0;

    int rc = dg_graph_build(&problem.graph, plan);
    if (rc == 0)
        rc = method->place(&problem, host_of);
    dg_graph_free(&problem.graph);
    return rc < 0 ? dg_error_no_memory(error) : 0;
}

double dg_links_cost(const struct dg_delays *delays, const struct dg_plan_link *links, size_t count,
                     const size_t *host_of)
{
    double cost = 0;

    for (const struct dg_plan_link *link = links; count > 0; link++, count--) {
        const size_t from = host_of[link->from], to = host_of[link->to];

        cost += link->weight * dg_delay_latency_us(delays, from, to);
        if (link->bytes > 0)
            cost += link->bytes * dg_delay_byte_us(delays, from, to);
    }
    return cost;
}

double dg_place_cost(const struct dg_hosts *hosts, const struct dg_plan *plan,
                     const size_t *host_of)
{
    const struct dg_delays delays = dg_hosts_delays(hosts);

    return dg_links_cost(&delays, plan->links, plan->link_count, host_of);
}

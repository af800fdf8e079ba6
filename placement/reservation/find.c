/* Looks for a sub-network in each site, and then in the whole pool. */
#include <errno.h>

#include "base/error.h"
#include "placement/entries.h"
#include "placement/reservation/subnet.h"

enum {
    DEFAULT_STEPS = 100 * 1000 * 1000,
    STEPS_PER_QUESTION = 10000,
};

struct finder {
    const struct dg_subnet *pool;
    struct dg_fitting fitting;
    uint64_t budget;
    struct dg_entry *hosts; /* the usable ones, by site */
    size_t host_count;
    uint32_t *members;
    size_t *host_of;
};

bool dg_fitting_spend(struct dg_fitting *fitting, uint64_t steps)
{
    fitting->steps += steps;
    if (fitting->options->stop && !fitting->stopped && fitting->steps >= fitting->next_question) {
        fitting->stopped = fitting->options->stop(fitting->options->context);
        fitting->next_question = fitting->steps + STEPS_PER_QUESTION;
    }
    return fitting->stopped || fitting->steps > fitting->step_limit;
}

static int init_view(struct dg_view *view, const struct dg_subnet *net, const uint32_t *members,
                     size_t count, struct dg_arena *arena)
{
    const size_t words = (count + 63) / 64;

    *view = (struct dg_view){net, members, count, words, .narrowest = UINT32_MAX};
    view->out = dg_arena_array(arena, count * words, sizeof *view->out);
    view->in = dg_arena_array(arena, count * words, sizeof *view->in);
    if (arena->failed)
        return -ENOMEM;
    for (size_t from = 0; from < count; from++) {
        for (size_t to = 0; to < count; to++) {
            const uint32_t bandwidth = dg_view_amount(view, from, to);

            if (from == to || bandwidth == 0)
                continue;
            dg_bits_add(view->out + from * words, to);
            dg_bits_add(view->in + to * words, from);
            view->narrowest = DG_MIN(view->narrowest, bandwidth);
        }
    }
    return 0;
}

static int search(struct finder *finder, size_t first, size_t count, struct dg_arena *arena)
{
    struct dg_fitting *fitting = &finder->fitting;
    const size_t vertices = fitting->request.count;

    for (size_t i = 0; i < count; i++)
        finder->members[i] = finder->hosts[first + i].number;
    if (init_view(&fitting->hosts, finder->pool, finder->members, count, arena) < 0)
        return -ENOMEM;
    fitting->candidates = dg_arena_array(arena, vertices * fitting->hosts.words, sizeof(uint64_t));
    if (!fitting->candidates)
        return -ENOMEM;
    for (size_t vertex = 0; vertex < vertices; vertex++)
        for (size_t host = 0; host < count; host++)
            if (dg_view_amount(&fitting->hosts, host, host) >=
                dg_view_amount(&fitting->request, vertex, vertex))
                dg_bits_add(fitting->candidates + vertex * fitting->hosts.words, host);

    const int rc = fitting->options->without_filter ? 0 : dg_fitting_filter(fitting, arena);
    return rc < 0 ? rc : dg_fitting_backtrack(fitting, finder->host_of, arena);
}

static int search_hosts(struct finder *finder, size_t first, size_t count, uint64_t steps)
{
    struct dg_arena arena = {0};

    if (count < finder->fitting.request.count)
        return -ENOSPC;
    finder->fitting.step_limit = finder->fitting.steps + steps;

    const int rc = search(finder, first, count, &arena);
    dg_arena_free(&arena);
    return rc;
}

/* The sites share half of the budget, by their size. */
static int search_sites(struct finder *finder)
{
    const struct dg_entry *hosts = finder->hosts;
    const size_t count = finder->host_count;

    for (size_t first = 0, end = 0; first < count && !finder->fitting.stopped; first = end) {
        while (end < count && hosts[end].score == hosts[first].score)
            end++;
        if (end - first == count)
            break;

        const int rc =
            search_hosts(finder, first, end - first, finder->budget / 2 / count * (end - first));
        if (rc == 0 || rc == -ENOMEM)
            return rc;
    }
    return search_hosts(finder, 0, count,
                        finder->budget - DG_MIN(finder->fitting.steps, finder->budget));
}

static int find(struct finder *finder, const struct dg_subnet *request, struct dg_arena *arena)
{
    const struct dg_subnet_search *options = finder->fitting.options;
    uint32_t *vertices = dg_arena_array(arena, request->count, sizeof *vertices);

    finder->hosts = dg_arena_array(arena, finder->pool->count, sizeof *finder->hosts);
    finder->members = dg_arena_array(arena, finder->pool->count, sizeof *finder->members);
    if (arena->failed)
        return -ENOMEM;
    for (uint32_t vertex = 0; vertex < request->count; vertex++)
        vertices[vertex] = vertex;
    for (uint32_t host = 0; host < finder->pool->count; host++)
        if (!options->usable || options->usable[host])
            finder->hosts[finder->host_count++] =
                (struct dg_entry){options->site_of ? (double)options->site_of[host] : 0, host, 0};
    dg_entries_sort(finder->hosts, finder->host_count);
    if (init_view(&finder->fitting.request, request, vertices, request->count, arena) < 0)
        return -ENOMEM;
    return search_sites(finder);
}

int dg_subnet_find(const struct dg_subnet *pool, const struct dg_subnet *request,
                   const struct dg_subnet_search *search, size_t *host_of, struct dg_error *error)
{
    static const struct dg_subnet_search defaults;
    struct finder finder = {pool, .fitting.options = search ? search : &defaults};
    struct dg_arena arena = {0};

    if (request->count > DG_MAX_REQUEST_VERTICES)
        return dg_error_set(error, -EINVAL,
                            "a request may have at most %d vertices, not %zu: ask for it in parts",
                            DG_MAX_REQUEST_VERTICES, request->count);
    finder.budget = finder.fitting.options->steps ? finder.fitting.options->steps : DEFAULT_STEPS;
    finder.host_of = host_of;

    const int rc = request->count > 0 ? find(&finder, request, &arena) : 0;
    dg_arena_free(&arena);
    if (rc == -ENOSPC)
        return dg_error_set(error, rc, "no %zu hosts are fast enough and joined by links as wide",
                            request->count);
    if (rc == -ETIMEDOUT)
        return dg_error_set(error, rc,
                            "the search for %zu such hosts timed out; they may exist: ask for "
                            "fewer links, or allow more time",
                            request->count);
    return rc < 0 ? dg_error_no_memory(error) : 0;
}

/* Backtracking that looks ahead: placing a vertex strikes from its neighbours' candidates the hosts
 * whose links to it are too narrow, in either direction. The next vertex is the one with the fewest
 * candidates left for its number of edges. */
#include <errno.h>
#include <string.h>

#include "placement/reservation/subnet.h"

#define UNPLACED SIZE_MAX

struct backtracker {
    struct dg_fitting *fitting;
    size_t words;
    size_t *host_of;
    uint64_t *unused; /* hosts */
    uint64_t *trail;  /* the end of a stack of candidate sets, as they were before */
    uint32_t *degree; /* of each vertex: its neighbours either way */
};

/* Without -mpopcnt the built-in is a call, and this is the search's inner loop. */
static inline unsigned count_bits(uint64_t bits)
{
    bits -= bits >> 1 & UINT64_C(0x5555555555555555);
    bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
    return (unsigned)(((bits + (bits >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f)) *
                          UINT64_C(0x0101010101010101) >>
                      56);
}

static uint64_t *candidates_of(const struct backtracker *b, size_t vertex)
{
    return b->fitting->candidates + vertex * b->words;
}

static uint32_t count_neighbours(const struct dg_view *view, size_t vertex)
{
    uint32_t count = 0;

    for (size_t i = vertex * view->words; i < (vertex + 1) * view->words; i++)
        count += count_bits(view->out[i] | view->in[i]);
    return count;
}

static bool is_open_neighbour(const struct backtracker *b, size_t vertex, size_t other)
{
    const struct dg_view *request = &b->fitting->request;

    return b->host_of[other] == UNPLACED &&
           (dg_bits_have(request->out + vertex * request->words, other) ||
            dg_bits_have(request->in + vertex * request->words, other));
}

/* Keeps the candidates that have so much bandwidth from and to the host. False if none is left. */
static bool narrow(const struct backtracker *b, uint64_t *set, size_t host, uint32_t out,
                   uint32_t in)
{
    const struct dg_view *hosts = &b->fitting->hosts;
    const bool any_link_will_do = out <= hosts->narrowest && in <= hosts->narrowest;
    uint64_t left = 0;

    for (size_t word = 0; word < b->words; word++) {
        set[word] &= b->unused[word] & (out ? hosts->out[host * b->words + word] : UINT64_MAX) &
                     (in ? hosts->in[host * b->words + word] : UINT64_MAX);
        for (uint64_t bits = any_link_will_do ? 0 : set[word]; bits; b->fitting->steps++) {
            const size_t other = dg_bits_take(&bits, word);

            if ((out && dg_view_amount(hosts, host, other) < out) ||
                (in && dg_view_amount(hosts, other, host) < in))
                dg_bits_remove(set, other);
        }
        left |= set[word];
    }
    b->fitting->steps += 4 + b->words;
    return left != 0;
}

/* UNPLACED if the open vertices have fewer candidates between them than their number. */
static size_t choose_vertex(const struct backtracker *b, size_t open)
{
    const size_t count = b->fitting->request.count;
    uint64_t *wanted = b->trail, least = 1, least_degree = 0;
    size_t chosen = UNPLACED, wanted_count = 0;

    memset(wanted, 0, b->words * sizeof *wanted);
    for (size_t vertex = 0; vertex < count; vertex++) {
        uint64_t left = 0;

        if (b->host_of[vertex] != UNPLACED)
            continue;
        for (size_t word = 0; word < b->words; word++) {
            left += count_bits(candidates_of(b, vertex)[word] & b->unused[word]);
            wanted[word] |= candidates_of(b, vertex)[word] & b->unused[word];
        }
        if (left * least_degree < least * (b->degree[vertex] + 1)) {
            least = left;
            least_degree = b->degree[vertex] + 1;
            chosen = vertex;
        }
    }
    for (size_t word = 0; word < b->words; word++)
        wanted_count += count_bits(wanted[word]);
    b->fitting->steps += open * b->words;
    return wanted_count < open ? UNPLACED : chosen;
}

static int place_rest(struct backtracker *b, size_t open);

static int try_host(struct backtracker *b, size_t vertex, size_t host, size_t open)
{
    const struct dg_view *request = &b->fitting->request;
    const size_t size = b->words * sizeof *b->trail;
    size_t other = 0;
    bool possible = true;

    b->host_of[vertex] = host;
    dg_bits_remove(b->unused, host);
    for (; possible && other < request->count; other++) {
        if (!is_open_neighbour(b, vertex, other))
            continue;
        memcpy(b->trail, candidates_of(b, other), size);
        b->trail += b->words;
        possible = narrow(b, candidates_of(b, other), host, dg_view_amount(request, vertex, other),
                          dg_view_amount(request, other, vertex));
    }
    if (dg_fitting_spend(b->fitting, other))
        return -ETIMEDOUT;

    const int rc = possible ? place_rest(b, open - 1) : -ENOSPC;
    if (rc != -ENOSPC)
        return rc;
    while (other-- > 0)
        if (is_open_neighbour(b, vertex, other))
            memcpy(candidates_of(b, other), b->trail -= b->words, size);
    dg_bits_add(b->unused, host);
    b->host_of[vertex] = UNPLACED;
    return rc;
}

static int place_rest(struct backtracker *b, size_t open)
{
    if (open == 0)
        return 0;

    const size_t vertex = choose_vertex(b, open);
    int rc = -ENOSPC;
    for (size_t word = 0; vertex != UNPLACED && word < b->words; word++)
        for (uint64_t bits = candidates_of(b, vertex)[word] & b->unused[word];
             bits && rc == -ENOSPC;)
            rc = try_host(b, vertex, dg_bits_take(&bits, word), open);
    return rc;
}

int dg_fitting_backtrack(struct dg_fitting *fitting, size_t *host_of, struct dg_arena *arena)
{
    const size_t count = fitting->request.count, words = fitting->hosts.words;
    struct backtracker b = {fitting, words, host_of,
                            .unused = dg_arena_array(arena, words, sizeof *b.unused),
                            .degree = dg_arena_array(arena, count, sizeof *b.degree)};
    size_t ends = 0;

    if (arena->failed)
        return -ENOMEM;
    for (size_t vertex = 0; vertex < count; vertex++) {
        host_of[vertex] = UNPLACED;
        ends += b.degree[vertex] = count_neighbours(&fitting->request, vertex);
    }
    /* A set for each pair of neighbours, and one of scratch. */
    b.trail = dg_arena_array(arena, (ends / 2 + 1) * words, sizeof *b.trail);
    if (!b.trail)
        return -ENOMEM;
    memset(b.unused, 0xff, words * sizeof *b.unused);

    const int rc = place_rest(&b, count);
    for (size_t vertex = 0; rc == 0 && vertex < count; vertex++)
        host_of[vertex] = fitting->hosts.members[host_of[vertex]];
    return rc;
}

/* Strikes out hosts that cannot stand for a vertex. If one can, the vertex's ball of any radius
 * (the vertices within so many hops either way, and the edges among them) fits inside the host's.
 */
#include <errno.h>
#include <string.h>

#include "base/macros.h"
#include "placement/reservation/subnet.h"

/* Four sums. At radius 0 they are the degrees and bandwidths in and out; the speed is checked
 * already. Beyond, they are the ball's vertices, edges, speed and bandwidth. */
struct measure {
    uint64_t sum[4];
};

struct ball {
    const struct dg_view *view;
    uint64_t *inside, *rim, *reached;
    struct measure measure;
    uint64_t steps;
};

struct filter {
    struct dg_fitting *fitting;
    struct ball ball;
    struct measure *needs;    /* a row for each vertex, by radius */
    uint32_t *eccentricity;   /* of each vertex */
    struct measure *has;      /* of the host in hand, by radius */
    struct measure most;      /* that any ball of the request has */
    uint32_t greatest_radius; /* likewise */
};

static bool covers(const struct measure *has, const struct measure *needs)
{
    return has->sum[0] >= needs->sum[0] && has->sum[1] >= needs->sum[1] &&
           has->sum[2] >= needs->sum[2] && has->sum[3] >= needs->sum[3];
}

/* The degrees and bandwidths, towards the given vertices or else all. */
static struct measure measure_edges(struct ball *ball, size_t vertex, const uint64_t *among)
{
    const struct dg_view *view = ball->view;
    struct measure edges = {{0}};

    for (size_t word = 0; word < view->words; word++) {
        const uint64_t mask = among ? among[word] : UINT64_MAX;

        for (uint64_t bits = view->out[vertex * view->words + word] & mask; bits; edges.sum[0]++)
            edges.sum[2] += dg_view_amount(view, vertex, dg_bits_take(&bits, word));
        for (uint64_t bits = view->in [vertex * view->words + word] & mask; bits; edges.sum[1]++)
            edges.sum[3] += dg_view_amount(view, dg_bits_take(&bits, word), vertex);
    }
    ball->steps += view->words + edges.sum[0] + edges.sum[1];
    return edges;
}

/* The edges are only counted until there are `enough`, which in a dense network is soon. */
static void take_in(struct ball *ball, size_t vertex, const struct measure *enough)
{
    const struct dg_view *view = ball->view;
    uint64_t *sum = ball->measure.sum;

    if (!enough || sum[1] < enough->sum[1] || sum[3] < enough->sum[3]) {
        const struct measure edges = measure_edges(ball, vertex, ball->inside);

        sum[1] += edges.sum[0] + edges.sum[1];
        sum[3] += edges.sum[2] + edges.sum[3];
    }
    sum[0]++;
    sum[2] += dg_view_amount(view, vertex, vertex);
    dg_bits_add(ball->inside, vertex);
    for (size_t word = 0; word < view->words; word++)
        ball->reached[word] |=
            view->out[vertex * view->words + word] | view->in[vertex * view->words + word];
    ball->steps += view->words;
}

/* Returns whether there was anything to add. */
static bool widen(struct ball *ball, const struct measure *enough)
{
    const uint64_t before = ball->measure.sum[0];

    for (size_t word = 0; word < ball->view->words; word++)
        ball->rim[word] = ball->reached[word] & ~ball->inside[word];
    for (size_t word = 0; word < ball->view->words; word++)
        for (uint64_t bits = ball->rim[word]; bits && !(enough && covers(&ball->measure, enough));)
            take_in(ball, dg_bits_take(&bits, word), enough);
    return ball->measure.sum[0] > before;
}

/* Fills in `measures` by radius while the ball grows, and returns the last radius. */
static uint32_t measure_balls(struct ball *ball, size_t centre, uint32_t greatest_radius,
                              const struct measure *enough, struct measure *measures)
{
    uint32_t radius = 0;

    memset(ball->inside, 0, ball->view->words * sizeof *ball->inside);
    memset(ball->reached, 0, ball->view->words * sizeof *ball->reached);
    ball->measure = (struct measure){{0}};
    ball->steps = 0;
    measures[0] = measure_edges(ball, centre, NULL);
    take_in(ball, centre, enough);
    while (radius < greatest_radius && widen(ball, enough))
        measures[++radius] = ball->measure;
    return radius;
}

static int measure_request(struct filter *filter)
{
    const size_t count = filter->fitting->request.count;

    filter->ball.view = &filter->fitting->request;
    for (size_t vertex = 0; vertex < count; vertex++) {
        filter->eccentricity[vertex] =
            measure_balls(&filter->ball, vertex, UINT32_MAX, NULL, filter->needs + vertex * count);
        filter->greatest_radius = DG_MAX(filter->greatest_radius, filter->eccentricity[vertex]);
        for (size_t i = 0; i < DG_LENGTH(filter->most.sum); i++)
            filter->most.sum[i] = DG_MAX(filter->most.sum[i], filter->ball.measure.sum[i]);
        if (dg_fitting_spend(filter->fitting, filter->ball.steps))
            return -ETIMEDOUT;
    }
    return 0;
}

static int judge_host(struct filter *filter, size_t host)
{
    struct dg_fitting *fitting = filter->fitting;
    const uint32_t last =
        measure_balls(&filter->ball, host, filter->greatest_radius, &filter->most, filter->has);

    for (size_t vertex = 0; vertex < fitting->request.count; vertex++) {
        const struct measure *needs = filter->needs + vertex * fitting->request.count;
        const uint32_t eccentricity = filter->eccentricity[vertex];
        bool fits = covers(&filter->has[0], &needs[0]);

        /* Beyond its last radius the host's ball stays as it is. */
        for (uint32_t radius = 1; fits && radius <= eccentricity; radius++)
            fits = covers(radius <= last ? &filter->has[radius] : &filter->ball.measure,
                          &needs[radius]);
        if (!fits)
            dg_bits_remove(fitting->candidates + vertex * fitting->hosts.words, host);
        filter->ball.steps += 1 + eccentricity;
    }
    return dg_fitting_spend(fitting, filter->ball.steps) ? -ETIMEDOUT : 0;
}

int dg_fitting_filter(struct dg_fitting *fitting, struct dg_arena *arena)
{
    const size_t count = fitting->request.count, words = fitting->hosts.words;
    struct filter filter = {
        .fitting = fitting,
        .ball.inside = dg_arena_array(arena, words, sizeof(uint64_t)),
        .ball.rim = dg_arena_array(arena, words, sizeof(uint64_t)),
        .ball.reached = dg_arena_array(arena, words, sizeof(uint64_t)),
        .needs = dg_arena_array(arena, count * count, sizeof *filter.needs),
        .eccentricity = dg_arena_array(arena, count, sizeof *filter.eccentricity),
        .has = dg_arena_array(arena, count, sizeof *filter.has),
    };
    int rc = arena->failed ? -ENOMEM : measure_request(&filter);

    filter.ball.view = &fitting->hosts;
    for (size_t host = 0; rc == 0 && host < fitting->hosts.count; host++)
        rc = judge_host(&filter, host);
    return rc;
}

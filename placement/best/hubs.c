/* Plans in which a few ranks, the hubs, each talk to many others, their leaves. No swap can move a
 * hub, since its leaves would have to move too, so this chooses the hubs' places first.
 *
 * Each hub's leaves form a group, and the slots that no leaf needs form one more. Groups bid for
 * slots: a slot goes to the group to which its cost, less the group's price, is lowest. With the
 * prices fixed, one pass over a row of the table rates a new place for a hub. */
#include <errno.h>
#include <string.h>

#include "placement/best/search.h"
#include "placement/entries.h"

enum {
    MAX_HUBS = 64,
    HUB_FACTOR = 3, /* a hub has this many times the mean degree */
    BIDDING_ROUNDS = 3,
    WORK_PER_ENTRY = 12,
};

struct group {
    uint32_t hub, place;        /* the hub is DG_NONE in the last group */
    uint32_t size;              /* without the hub */
    float weight[DG_MAX_TERMS]; /* of the mean link to a leaf */
    bool is_uneven;
    float price;
    float *cost; /* of a leaf in each place */
};

struct hubs {
    struct dg_search *search;
    const struct dg_model *model;
    struct group groups[MAX_HUBS + 1];
    uint32_t count;          /* of hubs */
    uint32_t *group_of;      /* for each rank; DG_NONE for a hub */
    struct dg_entry *ranks;  /* heaviest link to a hub first */
    float *room;             /* in each place, beside the hubs */
    float *rival;            /* the other groups' lowest bid for each place */
    struct dg_entry *places; /* scratch */
};

static bool find_hubs(struct hubs *h)
{
    const struct dg_model *model = h->model;
    const double least = DG_MIN(HUB_FACTOR * (double)model->first_arc[model->ranks] / model->ranks,
                                model->ranks - 1);

    for (uint32_t rank = 0; rank < model->ranks; rank++) {
        if (dg_model_degree(model, rank) < DG_MAX(least, 3))
            continue;
        if (h->count == MAX_HUBS)
            return false;
        h->group_of[rank] = DG_NONE;
        h->groups[h->count++].hub = rank;
    }
    h->groups[h->count].hub = DG_NONE;
    return h->count > 0 && 4 * h->count <= model->ranks;
}

/* A rank is a leaf of the hub to which it has the heaviest link. */
static void find_leaves(struct hubs *h)
{
    const struct dg_model *model = h->model;

    for (uint32_t rank = 0; rank < model->ranks; rank++) {
        h->ranks[rank] = (struct dg_entry){0, rank, 1};
        if (h->group_of[rank] != DG_NONE)
            h->group_of[rank] = h->count;
    }
    for (uint32_t g = 0; g < h->count; g++) {
        const uint32_t hub = h->groups[g].hub;

        for (uint32_t arc = model->first_arc[hub]; arc < model->first_arc[hub + 1]; arc++) {
            struct dg_entry *leaf = &h->ranks[model->partner[arc]];

            if (h->group_of[leaf->number] != DG_NONE && -model->guide.weight[arc] < leaf->score) {
                leaf->score = -model->guide.weight[arc];
                h->group_of[leaf->number] = g;
            }
        }
    }
    dg_entries_sort(h->ranks, model->ranks);
}

static void weigh_groups(struct hubs *h)
{
    const struct dg_model *model = h->model;

    h->groups[h->count].size = model->slots - h->count;
    for (struct group *group = h->groups; group->hub != DG_NONE; group++) {
        const uint32_t first = model->first_arc[group->hub];

        for (uint32_t arc = first; arc < model->first_arc[group->hub + 1]; arc++) {
            if (h->group_of[model->partner[arc]] != group - h->groups)
                continue;
            group->size++;
            group->is_uneven |= model->guide.weight[arc] != model->guide.weight[first];
            for (unsigned term = 0; term < model->term_count; term++)
                group->weight[term] +=
                    (model->terms[term].weight[arc] - group->weight[term]) / (float)group->size;
        }
        h->groups[h->count].size -= group->size;
    }
}

static void set_place(const struct hubs *h, struct group *group, uint32_t place)
{
    const struct dg_model *model = h->model;

    group->place = place;
    for (unsigned term = 0; term < model->term_count; term++) {
        const float *row = dg_term_row(model, &model->terms[term], place);
        const float *sum = term == 0 ? model->handicap : group->cost, weight = group->weight[term];

#pragma omp simd
        for (size_t p = 0; p < model->places; p++)
            group->cost[p] = sum[p] + weight * row[p];
    }
    dg_effort_spend(h->search->effort, 20 + 0.4 * model->term_count * model->places);
}

/* Among the groups from `first` on. */
static void find_rivals(const struct hubs *h, const struct group *group, const struct group *first)
{
    for (uint32_t p = 0; p < h->model->places; p++)
        h->rival[p] = INFINITY;
    for (const struct group *other = first; other <= &h->groups[h->count]; other++)
        if (other != group && other->size > 0)
            for (uint32_t p = 0; p < h->model->places; p++)
                h->rival[p] = DG_MIN(h->rival[p], other->cost[p] - other->price);
    for (uint32_t p = 0; p < h->model->places; p++)
        h->rival[p] = h->rival[p] < INFINITY ? h->rival[p] : 0;
    dg_effort_spend(h->search->effort, 0.3 * (h->count + 2) * h->model->places);
}

/* Lists in h->places the slots in which the group does best against its rivals. */
static size_t choose_slots(const struct hubs *h, const struct group *group)
{
    size_t count = 0;

    for (uint32_t p = 0; p < h->model->places; p++)
        if (h->room[p] > 0)
            h->places[count++] =
                (struct dg_entry){group->cost[p] - h->rival[p], p, (unsigned)h->room[p]};
    dg_effort_spend(h->search->effort, WORK_PER_ENTRY * (double)count);
    return dg_entries_select(h->places, count, group->size);
}

/* Sets the price that wins the group its slots, and returns their cost against the rivals. */
static double bid(const struct hubs *h, struct group *group)
{
    const size_t count = choose_slots(h, group);
    double cost = 0;

    for (size_t i = 0; i < count; i++)
        cost += h->places[i].score * h->places[i].slots;
    if (count > 0)
        group->price = (float)h->places[count - 1].score;
    return cost;
}

/* No more than what bid would return, whatever the price. */
static double bound_bid(const struct hubs *h, const struct group *group, float price)
{
    float twice = 0;

#pragma omp simd reduction(+ : twice)
    for (size_t p = 0; p < h->model->places; p++) {
        const float margin = group->cost[p] - h->rival[p] - price;

        twice += h->room[p] * (margin - fabsf(margin));
    }
    return (double)price * group->size + twice / 2;
}

/* What the hub's own slot costs: the rivals cannot have it. */
static double own_cost(const struct hubs *h, uint32_t place)
{
    return h->model->handicap[place] - h->rival[place];
}

/* Moves the hub to its best place, given the others. True if that is a new one. */
static bool move_hub(const struct hubs *h, struct group *group, double until)
{
    const uint32_t home = group->place;
    uint32_t best = home;

    find_rivals(h, group, h->groups);
    double least = bid(h, group) + own_cost(h, home);
    float price = group->price;
    h->room[home]++;
    for (uint32_t place = 0; place < h->model->places && h->search->effort->used < until; place++) {
        const double to_beat = least - 1e-6 * fabs(least) - own_cost(h, place);

        if (h->room[place] == 0)
            continue;
        h->room[place]--;
        set_place(h, group, place);
        if (bound_bid(h, group, price) < to_beat) {
            const double cost = bid(h, group);

            if (cost < to_beat) {
                least = cost + own_cost(h, place);
                price = group->price;
                best = place;
            }
        }
        h->room[place]++;
    }
    h->room[best]--;
    set_place(h, group, best);
    group->price = price;
    return best != home;
}

static void settle_prices(struct hubs *h)
{
    for (int round = 0; round < BIDDING_ROUNDS; round++) {
        for (struct group *group = h->groups; group <= &h->groups[h->count]; group++) {
            find_rivals(h, group, h->groups);
            bid(h, group);
        }
    }
}

static void count_room(const struct hubs *h)
{
    for (uint32_t p = 0; p < h->model->places; p++)
        h->room[p] = (float)dg_model_capacity(h->model, p);
    for (uint32_t g = 0; g < h->count; g++)
        h->room[h->groups[g].place]--;
}

/* The heaviest leaves get the cheapest of the group's slots. */
static void seat_group(const struct hubs *h, const struct group *group)
{
    find_rivals(h, group, group);

    const size_t count = choose_slots(h, group);
    for (size_t i = 0; i < count; i++)
        h->places[i].score = group->cost[h->places[i].number];
    if (group->is_uneven)
        dg_entries_sort(h->places, count);

    struct dg_entry *place = h->places;
    for (uint32_t i = 0; i < h->model->ranks; i++) {
        if (h->group_of[h->ranks[i].number] != group - h->groups)
            continue;
        dg_search_put(h->search, h->ranks[i].number, place->number);
        h->room[place->number]--;
        place += --place->slots == 0;
    }
    dg_effort_spend(h->search->effort, (group->is_uneven ? 100.0 : 3.0) * h->model->ranks);
}

static double offer(const struct hubs *h)
{
    dg_search_clear(h->search);
    for (uint32_t g = 0; g < h->count; g++)
        dg_search_put(h->search, h->groups[g].hub, h->groups[g].place);
    for (uint32_t g = 0; g <= h->count; g++)
        seat_group(h, &h->groups[g]);
    count_room(h);
    return dg_search_offer(h->search);
}

/* To the first place with room, from this one on. */
static void drop_hub(const struct hubs *h, struct group *group, uint32_t place)
{
    while (h->room[place] == 0)
        place = (place + 1) % h->model->places;
    h->room[place]--;
    set_place(h, group, place);
}

/* The mean link misleads where weights differ, so a lone hub then tries each place in earnest. */
static void place_lone_hub(struct hubs *h, double until)
{
    move_hub(h, h->groups, until);
    offer(h);
    for (uint32_t place = 0; h->groups->is_uneven && place < h->model->places; place++) {
        if (h->search->effort->used >= until)
            return;
        h->room[h->groups->place]++;
        drop_hub(h, h->groups, place);
        offer(h);
    }
}

/* Moves each hub in turn, starting after the given one, until none wants to. */
static void descend(struct hubs *h, uint32_t g, double until)
{
    for (uint32_t content = 0, moves = 0; content < h->count && moves < 3 * h->count; moves++) {
        g = (g + 1) % h->count;
        if (h->search->effort->used >= until)
            return;
        settle_prices(h);
        content = move_hub(h, &h->groups[g], until) ? 1 : content + 1;
    }
}

/* Again and again, throws one hub of the best arrangement somewhere else. */
static void place_hubs(struct hubs *h, double until)
{
    uint32_t kept[MAX_HUBS] = {0};
    double least = INFINITY;

    for (uint32_t thrown = 0;;) {
        descend(h, thrown, until);
        settle_prices(h);

        const double cost = offer(h);
        if (h->search->effort->used >= until)
            return;
        least = DG_MIN(least, cost);
        for (uint32_t g = 0; g < h->count; g++) {
            kept[g] = cost == least ? h->groups[g].place : kept[g];
            set_place(h, &h->groups[g], kept[g]);
        }
        count_room(h);
        thrown = dg_search_below(h->search, h->count);
        h->room[h->groups[thrown].place]++;
        drop_hub(h, &h->groups[thrown], dg_search_below(h->search, h->model->places));
    }
}

static int search_hubs(struct hubs *h, double until, struct dg_arena *arena)
{
    const struct dg_model *model = h->model;

    h->ranks = dg_arena_array(arena, model->ranks, sizeof *h->ranks);
    h->places = dg_arena_array(arena, model->places, sizeof *h->places);
    h->room = dg_arena_array(arena, model->places, sizeof *h->room);
    h->rival = dg_arena_array(arena, model->places, sizeof *h->rival);
    for (uint32_t g = 0; g <= h->count; g++)
        h->groups[g].cost = dg_arena_array(arena, model->places, sizeof(float));
    if (arena->failed)
        return -ENOMEM;

    find_leaves(h);
    weigh_groups(h);
    for (uint32_t p = 0; p < model->places; p++)
        h->room[p] = (float)dg_model_capacity(model, p);
    for (uint32_t g = 0; g < h->count; g++)
        drop_hub(h, &h->groups[g], dg_search_below(h->search, model->places));
    if (h->count == 1)
        place_lone_hub(h, until);
    else
        place_hubs(h, until);
    return 0;
}

int dg_search_hubs(struct dg_search *search, double until)
{
    struct dg_arena arena = {0};
    struct hubs h = {.search = search, .model = search->model};
    int rc = -ENOMEM;

    h.group_of = dg_arena_array(&arena, h.model->ranks, sizeof *h.group_of);
    if (h.group_of)
        rc = find_hubs(&h) ? search_hubs(&h, until, &arena) : DG_UNSUITED;
    dg_arena_free(&arena);
    return rc;
}

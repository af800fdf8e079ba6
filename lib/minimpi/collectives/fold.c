#include "minimpi/collectives/fold.h"

struct value {
    struct mm_span data;
    size_t arrival;
    bool is_writable; /* it is scratch memory, and is not being sent */
};

/* The total of a range of ranks. At a level it is made of two halves, or comes from one part. */
struct mm_term {
    struct value total;
    bool is_first; /* it begins with rank 0 */
    struct mm_term *lower, *upper;
    struct mm_term *own; /* the same term a level below, if it comes from this rank */
    int sender;          /* otherwise */
    struct mm_term *next;
    struct value prefix; /* the total of all ranks before it, unless it is the first */
};

/* Writing down the terms of one fold at one level. */
struct draft {
    const struct mm_tree *tree;
    const struct mm_level *level;
    const struct mm_fold *fold;
    struct mm_term *own;   /* the next of those that this rank brings */
    struct mm_term **tail; /* of the level's list */
    struct mm_term spare;  /* stands in once memory has run out */
};

static struct mm_term *new_term(struct draft *draft, bool is_first)
{
    struct mm_term *term = mm_schedule_allocate(draft->tree->schedule, 1, sizeof *term);

    if (!term)
        term = &draft->spare;
    *term = (struct mm_term){.total.arrival = MM_AT_HAND, .is_first = is_first};
    return term;
}

static const struct mm_span *place_at(const struct mm_tree *tree, const struct mm_level *level,
                                      const struct mm_fold *fold)
{
    return level == tree->levels ? fold->place : NULL;
}

/* The last term of all is the one that becomes the total, so it is received in its place. */
static struct mm_term *term_from(struct draft *draft, int part, bool is_first, bool is_last)
{
    struct mm_schedule *schedule = draft->tree->schedule;
    const struct mm_span *place = place_at(draft->tree, draft->level, draft->fold);
    struct mm_term *term = new_term(draft, is_first);

    if (part == draft->level->own_part && draft->own) { /* which has a term for each */
        term->own = draft->own;
        term->total = draft->own->total;
        term->total.is_writable &= !draft->level->is_mutual;
        draft->own = draft->own->next;
        return term;
    }
    term->sender = mm_level_contact(draft->tree, draft->level, part, draft->fold->focus);
    term->total.data =
        place && is_last ? *place : mm_schedule_scratch(schedule, draft->fold->input);
    term->total.arrival = mm_schedule_receive(schedule, term->sender, term->total.data);
    term->total.is_writable = true;
    return term;
}

/* For ranks that are all within the level. */
static struct mm_term *draft_term(struct draft *draft, int index, struct mm_range ranks)
{
    const struct mm_layout *layout = draft->tree->schedule->layout;
    const struct mm_range hull = layout->hulls[index];
    int part = 0;

    while (mm_level_positions(draft->level, part, part + 1).end <= hull.first)
        part++;
    if (mm_range_covers(mm_level_positions(draft->level, part, part + 1), hull))
        return term_from(draft, part, ranks.first == 0, ranks.end == layout->size);

    struct mm_term *term = new_term(draft, ranks.first == 0);
    term->lower = draft_term(draft, 2 * index, mm_range_half(ranks, 0));
    term->upper = draft_term(draft, 2 * index + 1, mm_range_half(ranks, 1));
    return term;
}

static void draft_in_order(struct draft *draft, int index, struct mm_range ranks)
{
    const struct mm_range hull = draft->tree->schedule->layout->hulls[index];
    const struct mm_range all = mm_level_positions(draft->level, 0, draft->level->parts);

    if (mm_range_covers(all, hull)) {
        *draft->tail = draft_term(draft, index, ranks);
        draft->tail = &(*draft->tail)->next;
    } else if (hull.first < all.end && hull.end > all.first) {
        draft_in_order(draft, 2 * index, mm_range_half(ranks, 0));
        draft_in_order(draft, 2 * index + 1, mm_range_half(ranks, 1));
    }
}

/* This rank's term comes first, where it is only read. */
static void draft_in_any_order(struct draft *draft)
{
    const struct mm_level *level = draft->level;

    for (int step = 0; step < level->parts - 1; step++) {
        struct mm_term *term = *draft->tail = new_term(draft, false);

        term->lower = term_from(draft, (level->own_part + step) % level->parts, false, false);
        draft->tail = &term->upper;
    }
    *draft->tail =
        term_from(draft, (level->own_part + level->parts - 1) % level->parts, false, true);
}

static void exchange(const struct mm_tree *tree, int depth, struct mm_fold *fold)
{
    const struct mm_level *level = &tree->levels[depth];
    struct mm_term *own = fold->terms[depth + 1];

    fold->terms[depth] = NULL;
    if (!own)
        return;

    const struct mm_role role = mm_level_role(tree, level, fold->focus);
    for (const struct mm_term *term = own; term; term = term->next)
        mm_level_report(tree, level, role, term->total.data);
    if (!mm_role_collects(role))
        return;

    struct draft draft;
    draft.tree = tree;
    draft.level = level;
    draft.fold = fold;
    draft.own = own;
    draft.tail = &fold->terms[depth];
    if (tree->schedule->operation.is_exact && !fold->keeps_order)
        draft_in_any_order(&draft);
    else
        draft_in_order(&draft, 1, (struct mm_range){0, tree->schedule->size});
}

/* Returns left op right, in the memory of `right` if that may be written. */
static struct value combine(struct mm_schedule *schedule, struct value *left, struct value right,
                            const struct mm_span *place)
{
    if (!right.is_writable) {
        const struct mm_span copy = place ? *place : mm_schedule_scratch(schedule, right.data);

        mm_schedule_copy(schedule, right.data, copy);
        right = (struct value){copy, MM_AT_HAND, true};
    }
    mm_schedule_await(schedule, &left->arrival);
    mm_schedule_combine(schedule, left->data, right.data);
    return right;
}

/* It leaves the total of every lower half intact, for the way down. */
static void work_out(struct mm_schedule *schedule, struct mm_term *term,
                     const struct mm_span *place)
{
    if (!term->lower) {
        mm_schedule_await(schedule, &term->total.arrival);
        return;
    }
    work_out(schedule, term->lower, NULL);
    work_out(schedule, term->upper, place);
    term->total = combine(schedule, &term->lower->total, term->upper->total, place);
}

static bool begin(const struct mm_tree *tree, struct mm_fold *fold)
{
    struct mm_term *input = mm_schedule_allocate(tree->schedule, 1, sizeof *input);

    fold->terms = mm_schedule_allocate(tree->schedule, tree->depth + 1, sizeof *fold->terms);
    if (!input || !fold->terms)
        return false;
    *input = (struct mm_term){.total = {fold->input, MM_AT_HAND, false},
                              .is_first = tree->schedule->rank == 0};
    fold->terms[tree->depth] = input;
    return true;
}

bool mm_fold_up(const struct mm_tree *tree, struct mm_fold *folds, int count)
{
    for (int i = 0; i < count; i++)
        if (!begin(tree, &folds[i]))
            return false;
    for (int depth = tree->depth - 1; depth >= 0; depth--) {
        for (int i = 0; i < count; i++)
            exchange(tree, depth, &folds[i]);
        if (tree->schedule->failed)
            return false;
        for (int i = 0; i < count; i++)
            for (struct mm_term *term = folds[i].terms[depth]; term; term = term->next)
                work_out(tree->schedule, term, place_at(tree, &tree->levels[depth], &folds[i]));
    }
    return !tree->schedule->failed;
}

const struct mm_span *mm_fold_total(const struct mm_fold *fold)
{
    return fold->terms[0] ? &fold->terms[0]->total.data : NULL;
}

/* Takes a term's prefix down to the parts that it came from. */
static void hand_down(struct mm_schedule *schedule, const struct mm_level *level,
                      struct mm_term *term)
{
    if (term->lower) {
        term->lower->prefix = term->prefix;
        term->upper->prefix = term->is_first
                                  ? term->lower->total
                                  : combine(schedule, &term->prefix, term->lower->total, NULL);
        hand_down(schedule, level, term->lower);
        hand_down(schedule, level, term->upper);
    } else if (term->own) {
        term->own->prefix = term->prefix;
    } else if (!level->is_mutual && !term->is_first) {
        mm_schedule_await(schedule, &term->prefix.arrival);
        mm_schedule_send(schedule, term->sender, term->prefix.data);
    }
}

static void expect_prefixes(const struct mm_tree *tree, int depth, const struct mm_fold *fold)
{
    const struct mm_role role = mm_level_role(tree, &tree->levels[depth], fold->focus);

    for (struct mm_term *term = fold->terms[depth + 1]; term; term = term->next) {
        if (role.kind == MM_FOLLOWER && !term->is_first) {
            term->prefix.data = mm_schedule_scratch(tree->schedule, fold->input);
            term->prefix.arrival =
                mm_schedule_receive(tree->schedule, role.head, term->prefix.data);
        }
    }
}

bool mm_fold_down(const struct mm_tree *tree, struct mm_fold *folds, int count)
{
    for (int depth = 0; depth < tree->depth; depth++) {
        for (int i = 0; i < count; i++)
            expect_prefixes(tree, depth, &folds[i]);
        for (int i = 0; i < count; i++)
            for (struct mm_term *term = folds[i].terms[depth]; term; term = term->next)
                hand_down(tree->schedule, &tree->levels[depth], term);
    }
    return !tree->schedule->failed;
}

const struct mm_span *mm_fold_prefix(const struct mm_tree *tree, struct mm_fold *fold)
{
    struct mm_term *input = fold->terms[tree->depth];

    if (input->is_first)
        return NULL;
    mm_schedule_await(tree->schedule, &input->prefix.arrival);
    return &input->prefix.data;
}

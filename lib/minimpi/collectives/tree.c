#include "minimpi/collectives/tree.h"

/* Consecutive units within one unit of the tier above. */
struct crowd {
    const struct mm_tier *tier;
    struct mm_range units;
};

/* Looks into a single unit until it finds several, or a rank. Returns whether it found several. */
static bool open_up(struct crowd *crowd)
{
    while (mm_range_size(crowd->units) == 1 && crowd->tier->below)
        *crowd =
            (struct crowd){crowd->tier->below, mm_tier_members(crowd->tier, crowd->units.first)};
    return mm_range_size(crowd->units) > 1;
}

static int count_parts(const struct mm_tree *tree, struct crowd crowd)
{
    return DG_MIN(mm_range_size(crowd.units), 1 << tree->shape.halvings[crowd.tier->index]);
}

/* Cutting by halves lets a part of consecutive ranks reduce its data to one value. */
static struct crowd part_of(struct crowd crowd, int parts, int part)
{
    if (parts == mm_range_size(crowd.units))
        crowd.units = (struct mm_range){crowd.units.first + part, crowd.units.first + part + 1};
    else
        for (int bit = parts / 2; bit > 0; bit /= 2)
            crowd.units = mm_range_half(crowd.units, part & bit);
    return crowd;
}

static struct crowd level_part(const struct mm_level *level, int part)
{
    return (struct crowd){level->tier, {level->bounds[part], level->bounds[part + 1]}};
}

static int own_position(const struct mm_tree *tree)
{
    return tree->schedule->layout->position_of[tree->schedule->rank];
}

/* Between hosts, all of them exchange at every level, which makes a butterfly and halves the
 * rounds. Within one host it is the messages that cost, so only the last few heads do. */
static bool is_butterfly(const struct mm_tree *tree)
{
    return tree->shape.top->index > MM_RANK_TIER;
}

static bool cut(struct mm_tree *tree, struct crowd crowd, struct mm_level *level)
{
    const int parts = count_parts(tree, crowd), position = own_position(tree);

    *level = (struct mm_level){.tier = crowd.tier, .parts = parts};
    level->bounds = mm_schedule_allocate(tree->schedule, parts + 1, sizeof *level->bounds);
    if (!level->bounds)
        return false;
    for (int part = 0; part < parts; part++) {
        level->bounds[part] = part_of(crowd, parts, part).units.first;
        if (crowd.tier->positions[level->bounds[part]] <= position)
            level->own_part = part;
    }
    level->bounds[parts] = crowd.units.end;
    return true;
}

static int depth_limit(const struct mm_shape *shape)
{
    int depth = 0;

    for (const struct mm_tier *tier = shape->top; tier; tier = tier->below)
        for (int left = tier->widest - 1; left > 0; left >>= shape->halvings[tier->index])
            depth++;
    return depth;
}

bool mm_tree_init(struct mm_tree *tree, struct mm_schedule *schedule, struct mm_shape shape,
                  bool is_mutual)
{
    struct crowd crowd = {shape.top, {0, shape.top->units}};

    *tree = (struct mm_tree){.schedule = schedule, .shape = shape, .sink = MM_NO_ROOT};
    tree->levels = mm_schedule_allocate(schedule, depth_limit(&shape), sizeof *tree->levels);
    if (!tree->levels)
        return false;
    for (; open_up(&crowd); tree->depth++) {
        struct mm_level *level = &tree->levels[tree->depth];

        if (!cut(tree, crowd, level))
            return false;
        level->is_mutual =
            is_mutual && (is_butterfly(tree) ? crowd.tier == shape.top : tree->depth == 0);
        crowd = level_part(level, level->own_part);
    }
    return true;
}

static bool has_rank(const struct mm_tree *tree, struct crowd crowd, int rank)
{
    return rank != MM_NO_ROOT && mm_range_has(mm_tier_positions(crowd.tier, crowd.units),
                                              tree->schedule->layout->position_of[rank]);
}

/* It is also the head of its own part, and so on down. */
static int head_of(const struct mm_tree *tree, struct crowd crowd, struct mm_focus focus)
{
    if (has_rank(tree, crowd, focus.root))
        return focus.root;
    if (tree->sink != MM_NO_ROOT && crowd.tier == tree->shape.top && crowd.tier->units == 2 &&
        mm_range_size(crowd.units) == 2)
        crowd = part_of(crowd, 2, has_rank(tree, part_of(crowd, 2, 1), tree->sink));
    while (focus.turn > 0 && open_up(&crowd)) {
        const int parts = count_parts(tree, crowd);

        crowd = part_of(crowd, parts, focus.turn % parts);
    }
    return tree->schedule->layout->rank_at[crowd.tier->positions[crowd.units.first]];
}

int mm_tree_head(const struct mm_tree *tree, struct mm_focus focus)
{
    return head_of(tree, (struct crowd){tree->shape.top, {0, tree->shape.top->units}}, focus);
}

/* The units of a part whose first ranks take part in a mutual level. */
static struct mm_range delegates_of(const struct mm_tree *tree, const struct mm_level *level,
                                    int part)
{
    return (struct mm_range){level->bounds[part], is_butterfly(tree) ? level->bounds[part + 1]
                                                                     : level->bounds[part] + 1};
}

static int delegate_rank(const struct mm_tree *tree, const struct mm_level *level, int unit)
{
    return tree->schedule->layout->rank_at[level->tier->positions[unit]];
}

static int own_unit(const struct mm_tree *tree, const struct mm_level *level)
{
    return mm_tier_unit(level->tier, own_position(tree));
}

struct mm_role mm_level_role(const struct mm_tree *tree, const struct mm_level *level,
                             struct mm_focus focus)
{
    const int rank = tree->schedule->rank;

    if (level->is_mutual) {
        const int unit = own_unit(tree, level);
        const bool is_delegate = mm_range_has(delegates_of(tree, level, level->own_part), unit) &&
                                 delegate_rank(tree, level, unit) == rank;

        return (struct mm_role){.kind = is_delegate ? MM_EQUAL : MM_ABSENT};
    }
    if (head_of(tree, level_part(level, level->own_part), focus) != rank)
        return (struct mm_role){.kind = MM_ABSENT};

    const int head = head_of(
        tree, (struct crowd){level->tier, {level->bounds[0], level->bounds[level->parts]}}, focus);
    return (struct mm_role){head == rank ? MM_HEAD : MM_FOLLOWER, head};
}

/* Where the parts of a mutual level differ in size, some delegates serve two of another part. The
 * parts take different ones. */
int mm_level_contact(const struct mm_tree *tree, const struct mm_level *level, int part,
                     struct mm_focus focus)
{
    if (!level->is_mutual)
        return head_of(tree, level_part(level, part), focus);

    const struct mm_range other = delegates_of(tree, level, part);
    const int place = own_unit(tree, level) - level->bounds[level->own_part];
    return delegate_rank(tree, level,
                         other.first + (place + level->own_part) % mm_range_size(other));
}

static void tell_equals(const struct mm_tree *tree, const struct mm_level *level,
                        struct mm_span data)
{
    const int own_size = mm_range_size(delegates_of(tree, level, level->own_part));
    const int place = own_unit(tree, level) - level->bounds[level->own_part];

    /* Each part starts with its neighbour, so that no receiver is everyone's first. */
    for (int step = 1; step < level->parts; step++) {
        const int part = (level->own_part + step) % level->parts;
        const struct mm_range other = delegates_of(tree, level, part);
        const int first = other.first + (place + own_size - part % own_size) % own_size;

        for (int unit = first; unit < other.end; unit += own_size)
            mm_schedule_send(tree->schedule, delegate_rank(tree, level, unit), data);
    }
}

void mm_level_report(const struct mm_tree *tree, const struct mm_level *level, struct mm_role role,
                     struct mm_span data)
{
    if (role.kind == MM_FOLLOWER)
        mm_schedule_send(tree->schedule, role.head, data);
    else if (role.kind == MM_EQUAL)
        tell_equals(tree, level, data);
}

static void expect_news(const struct mm_tree *tree, struct mm_news *news)
{
    news->arrival = MM_AT_HAND;
    for (int depth = tree->depth - 1; depth >= 0; depth--) {
        const struct mm_role role = mm_level_role(tree, &tree->levels[depth], news->focus);

        if (role.kind == MM_FOLLOWER)
            news->arrival = mm_schedule_receive(tree->schedule, role.head, news->data);
        if (role.kind != MM_HEAD)
            return;
    }
}

static void pass_on(const struct mm_tree *tree, const struct mm_level *level, struct mm_news *news)
{
    mm_schedule_await(tree->schedule, &news->arrival);
    for (int step = 1; step < level->parts; step++) {
        const int part = (level->own_part + step) % level->parts;

        mm_schedule_send(tree->schedule, mm_level_contact(tree, level, part, news->focus),
                         news->data);
    }
}

/* Level by level, so that no news waits at each hop for another that has further to go. */
void mm_tree_spread(const struct mm_tree *tree, struct mm_news *news, int count)
{
    for (int i = 0; i < count; i++)
        expect_news(tree, &news[i]);
    for (const struct mm_level *level = tree->levels; level < tree->levels + tree->depth; level++)
        for (int i = 0; i < count && !level->is_mutual; i++)
            if (mm_level_role(tree, level, news[i].focus).kind == MM_HEAD)
                pass_on(tree, level, &news[i]);
}

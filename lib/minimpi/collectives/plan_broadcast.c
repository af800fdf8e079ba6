/* Small data goes down a tree whole. Large data is cut into segments, which are passed on as they
 * come: between sites, between the hosts of each site, and between the ranks of each host. */
#include "minimpi/collectives/plan.h"
#include "minimpi/collectives/tree.h"

enum {
    SEGMENT_LIMIT = 1024, /* beyond it, they grow */
};

/* How segments spread among the members of one unit, from the one that has them first. They take
 * turns among a few trees, the stripes. Each stripe is a heap of all the other members, rotated so
 * that none is an inner node in two of them. A node has about as many children as there are
 * stripes, so every member sends the data about once. With few members this is a pipelined scatter
 * and allgather. */
struct stripes {
    const struct mm_tier *tier;
    int first, source, others;
    int count, inner_nodes, children;
    int first_direct; /* from this segment on, the source sends to all itself */
};

struct pipeline {
    struct mm_schedule *schedule;
    int root_position;
    int tiers;
    /* Those that this rank is in, from the top down, and its member in each. */
    struct stripes stripes[MM_TIER_LIMIT];
    int members[MM_TIER_LIMIT];
};

static struct stripes stripes_among(const struct pipeline *pipeline, const struct mm_tier *tier,
                                    struct mm_range units)
{
    const bool has_root = mm_range_has(mm_tier_positions(tier, units), pipeline->root_position);
    struct stripes stripes = {
        .tier = tier,
        .first = units.first,
        .source = has_root ? mm_tier_unit(tier, pipeline->root_position) : units.first,
        .others = mm_range_size(units) - 1,
        .first_direct = SEGMENT_LIMIT,
    };

    stripes.inner_nodes = (stripes.others - 1) / MM_STRIPE_LIMIT + 1;
    stripes.count = DG_MAX(stripes.others / stripes.inner_nodes, 1);
    stripes.children = DG_MAX(stripes.others - 2, 0) / stripes.inner_nodes + 1;
    return stripes;
}

static int rotation_of(const struct stripes *stripes, int segment)
{
    return segment % stripes->count * stripes->inner_nodes;
}

static int member_at(const struct stripes *stripes, int segment, int node)
{
    const int member = stripes->first + (node + rotation_of(stripes, segment)) % stripes->others;

    return member < stripes->source ? member : member + 1;
}

static int node_of(const struct stripes *stripes, int segment, int member)
{
    const int other = (member < stripes->source ? member : member - 1) - stripes->first;

    return (other + stripes->others - rotation_of(stripes, segment)) % stripes->others;
}

/* The rank at which all segments enter a unit. */
static int entry_of(const struct pipeline *pipeline, const struct mm_tier *tier, int unit)
{
    const struct mm_range positions = mm_tier_positions(tier, (struct mm_range){unit, unit + 1});

    return pipeline->schedule->layout
        ->rank_at[mm_range_has(positions, pipeline->root_position) ? pipeline->root_position
                                                                   : positions.first];
}

/* The rank at which a segment leaves it. In a site that is on a leaf of the segment's stripe,
 * because the entry's uplink is full already. */
static int exit_of(const struct pipeline *pipeline, const struct mm_tier *tier, int unit,
                   int segment)
{
    for (; tier->index > MM_HOST_TIER; tier = tier->below) {
        const struct stripes inner =
            stripes_among(pipeline, tier->below, mm_tier_members(tier, unit));

        unit = inner.others > 0 ? member_at(&inner, segment, inner.others - 1) : inner.source;
    }
    return entry_of(pipeline, tier, unit);
}

static void find_stripes(struct pipeline *pipeline)
{
    const struct mm_layout *layout = pipeline->schedule->layout;
    struct mm_range units = {0, layout->top->units};

    for (const struct mm_tier *tier = layout->top; tier; tier = tier->below) {
        const int own = mm_tier_unit(tier, layout->position_of[pipeline->schedule->rank]);

        if (mm_range_size(units) > 1) {
            pipeline->stripes[pipeline->tiers] = stripes_among(pipeline, tier, units);
            pipeline->members[pipeline->tiers++] = own;
        }
        if (tier->below)
            units = mm_tier_members(tier, own);
    }
}

static size_t expect_segment(const struct pipeline *pipeline, int segment, struct mm_span data)
{
    for (int i = pipeline->tiers - 1; i >= 0; i--) {
        const struct stripes *stripes = &pipeline->stripes[i];

        if (pipeline->members[i] == stripes->source)
            continue;

        const int node = node_of(stripes, segment, pipeline->members[i]);
        const int parent = node == 0 || segment >= stripes->first_direct
                               ? stripes->source
                               : member_at(stripes, segment, (node - 1) / stripes->children);
        return mm_schedule_receive(pipeline->schedule,
                                   exit_of(pipeline, stripes->tier, parent, segment), data);
    }
    return MM_AT_HAND;
}

static struct mm_range children_of(const struct stripes *stripes, int segment, int member)
{
    if (segment >= stripes->first_direct)
        return (struct mm_range){0, member == stripes->source ? stripes->others : 0};
    if (member == stripes->source)
        return (struct mm_range){0, 1};

    const int first = node_of(stripes, segment, member) * stripes->children + 1;
    return (struct mm_range){first, DG_MIN(first + stripes->children, stripes->others)};
}

static void pass_on(const struct pipeline *pipeline, int segment, struct mm_news *news)
{
    struct mm_schedule *schedule = pipeline->schedule;

    for (int i = 0; i < pipeline->tiers; i++) {
        const struct stripes *stripes = &pipeline->stripes[i];
        const struct mm_range nodes = children_of(stripes, segment, pipeline->members[i]);

        if (exit_of(pipeline, stripes->tier, pipeline->members[i], segment) != schedule->rank)
            continue;
        for (int node = nodes.first; node < nodes.end; node++) {
            mm_schedule_await(schedule, &news->arrival);
            mm_schedule_send(schedule,
                             entry_of(pipeline, stripes->tier, member_at(stripes, segment, node)),
                             news->data);
        }
    }
}

/* The same number for each stripe at the top. */
static int count_segments(const struct pipeline *pipeline, size_t bytes)
{
    const struct mm_layout *layout = pipeline->schedule->layout;
    const int stripes = pipeline->stripes[0].count;
    const size_t turns = (bytes - 1) / (stripes * mm_segment_size(layout)) + 1;

    return (int)DG_MIN(turns, (size_t)SEGMENT_LIMIT / stripes) * stripes;
}

/* While the others pass on the last segments, the root's uplink would be idle. It can send some
 * to all in that time, a latency and the round trip of a repair, so that the relayed ones end
 * sooner. Between sites that would cross the slow link again. */
static int count_direct(const struct stripes *stripes, size_t bytes, int count)
{
    const struct mm_link *link = &stripes->tier->link;
    const uint64_t idle_bytes = 3 * link->latency_ns * 1000 / link->byte_ps;
    const uint64_t segments = idle_bytes / stripes->others * count / bytes;

    if (stripes->tier->index != MM_HOST_TIER)
        return 0;
    return (int)DG_MIN(segments, (uint64_t)count) / stripes->count * stripes->count;
}

static void broadcast_segments(struct mm_schedule *schedule, struct mm_span data, int root)
{
    struct pipeline pipeline = {schedule, .root_position = schedule->layout->position_of[root]};

    find_stripes(&pipeline);
    if (pipeline.tiers == 0)
        return;

    const int count = count_segments(&pipeline, data.size);
    pipeline.stripes[0].first_direct = count - count_direct(pipeline.stripes, data.size, count);

    struct mm_news *segments = mm_schedule_allocate(schedule, count, sizeof *segments);
    if (!segments)
        return;
    for (int i = 0; i < count; i++) {
        const size_t start = data.size * i / count;

        segments[i].data = mm_span_cut(data, start, data.size * (i + 1) / count - start);
        segments[i].arrival = expect_segment(&pipeline, i, segments[i].data);
    }
    for (int i = 0; i < count; i++)
        pass_on(&pipeline, i, &segments[i]);
}

void mm_plan_broadcast(struct mm_schedule *schedule, struct mm_span data, int root)
{
    const struct mm_layout *layout = schedule->layout;
    const struct mm_shape whole = mm_shape_whole(layout, (struct mm_load){.bytes = data.size});
    struct mm_tree tree;

    if (data.size == 0)
        return;
    if (mm_pipeline_time_ns(layout, data.size) < whole.time_ns)
        broadcast_segments(schedule, data, root);
    else if (mm_tree_init(&tree, schedule, whole, false))
        mm_tree_spread(&tree, &(struct mm_news){.data = data, .focus = {root, 0}}, 1);
}

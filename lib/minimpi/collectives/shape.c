/* A round of messages takes the link's latency, plus the time to put each of them on the link. */
#include "minimpi/collectives/shape.h"

#include "base/clock.h"
#include "base/macros.h"

/* More bytes than this change no choice, and could overflow an estimate. */
#define BYTES_LIMIT (256 * DG_MIB)
/* A segment is short beside a round trip, but worth its overhead. The largest is still copied by
 * the engine, so a rank does not wait for its acknowledgement. */
#define SEGMENT_NS (300 * DG_US)
#define SMALLEST_SEGMENT (8 * DG_KIB)
#define LARGEST_SEGMENT (64 * DG_KIB)

static uint64_t carrying_ns(const struct mm_link *link, size_t bytes)
{
    return DG_MIN(bytes, BYTES_LIMIT) * link->byte_ps / 1000;
}

static uint64_t round_ns(const struct mm_link *link, int peers, uint64_t carrying_each_ns)
{
    return link->latency_ns + peers * (link->overhead_ns + carrying_each_ns);
}

static int rounds_for(int units, int halvings)
{
    int rounds = 1;

    for (int left = (units - 1) >> halvings; left > 0; left >>= halvings)
        rounds++;
    return rounds;
}

static uint64_t whole_tier_ns(const struct mm_tier *tier, struct mm_load load, int halvings,
                              bool is_top)
{
    const int parts = DG_MIN(tier->widest, 1 << halvings);
    const uint64_t whole_ns = carrying_ns(&tier->link, load.bytes);
    const uint64_t up_ns =
        load.is_divided ? whole_ns / parts : whole_ns * (load.is_ordered ? tier->terms : 1);
    /* At the top, the exchange is mutual and needs no way back. */
    const uint64_t down_ns =
        load.returns && !is_top ? round_ns(&tier->link, parts - 1, whole_ns) : 0;

    return rounds_for(tier->widest, halvings) * (round_ns(&tier->link, parts - 1, up_ns) + down_ns);
}

static struct mm_shape whole_under(const struct mm_tier *top, struct mm_load load)
{
    struct mm_shape shape = {.top = top};

    for (const struct mm_tier *tier = top; tier; tier = tier->below) {
        uint64_t best_ns = 0;

        for (int halvings = 1; halvings <= MM_HALVINGS_LIMIT && tier->widest > 1 << (halvings - 1);
             halvings++) {
            const uint64_t time_ns = whole_tier_ns(tier, load, halvings, tier == top);

            if (halvings == 1 || time_ns < best_ns) {
                best_ns = time_ns;
                shape.halvings[tier->index] = halvings;
            }
        }
        shape.time_ns += best_ns;
    }
    return shape;
}

struct mm_shape mm_shape_whole(const struct mm_layout *layout, struct mm_load load)
{
    const struct mm_shape nested = whole_under(layout->top, load);

    if (!layout->flat)
        return nested;

    const struct mm_shape flat = whole_under(layout->flat, load);
    return flat.time_ns < nested.time_ns ? flat : nested;
}

struct mm_shape mm_shape_sliced(const struct mm_layout *layout, struct mm_load load)
{
    struct mm_shape shape = {.top = layout->top};

    for (const struct mm_tier *tier = layout->top; tier; tier = tier->below) {
        const int parts = DG_MIN(tier->widest, MM_WIDTH_LIMIT);
        const uint64_t slice_ns = carrying_ns(&tier->link, load.bytes) / parts;
        const uint64_t up_ns =
            round_ns(&tier->link, parts - 1, slice_ns * (load.is_ordered ? tier->terms : 1));
        const uint64_t down_ns = load.returns ? round_ns(&tier->link, parts - 1, slice_ns) : 0;

        shape.halvings[tier->index] = MM_HALVINGS_LIMIT;
        if (parts > 1)
            shape.time_ns += rounds_for(tier->widest, MM_HALVINGS_LIMIT) * (up_ns + down_ns);
    }
    return shape;
}

uint64_t mm_direct_time_ns(const struct mm_layout *layout, size_t bytes_each)
{
    const struct mm_link *link = &layout->top->link;

    return round_ns(link, layout->size - 1, carrying_ns(link, bytes_each));
}

static const struct mm_link *narrowest_link(const struct mm_layout *layout)
{
    const struct mm_link *link = &layout->top->link;

    for (const struct mm_tier *tier = layout->top; tier; tier = tier->below)
        if (tier->widest > 1 && tier->link.byte_ps > link->byte_ps)
            link = &tier->link;
    return link;
}

size_t mm_segment_size(const struct mm_layout *layout)
{
    const size_t bytes = SEGMENT_NS * 1000 / narrowest_link(layout)->byte_ps;

    return DG_CLAMP(bytes, SMALLEST_SEGMENT, LARGEST_SEGMENT);
}

uint64_t mm_pipeline_time_ns(const struct mm_layout *layout, size_t bytes)
{
    uint64_t time_ns = carrying_ns(narrowest_link(layout), bytes);

    /* Then the last segment has to get to the bottom of its stripe, in each tier. */
    for (const struct mm_tier *tier = layout->top; tier; tier = tier->below) {
        const int others = tier->widest - 1, children = DG_MIN(others - 1, MM_STRIPE_LIMIT);
        const size_t segment = DG_MIN(mm_segment_size(layout), bytes / DG_MAX(children + 1, 1));
        const uint64_t segment_ns = carrying_ns(&tier->link, segment);

        if (others > 0)
            time_ns += round_ns(&tier->link, 1, tier == layout->top ? 0 : segment_ns);
        for (int64_t reached = 1; reached < others; reached = reached * MM_STRIPE_LIMIT + 1)
            time_ns += round_ns(&tier->link, children, segment_ns);
    }
    return time_ns;
}

bool mm_is_worth_copying(const struct mm_layout *layout, size_t bytes)
{
    return carrying_ns(&layout->top->link, bytes) < 8 * layout->top->link.latency_ns;
}

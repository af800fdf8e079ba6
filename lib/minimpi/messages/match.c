#include "minimpi/messages/match.h"

#include <mpi.h>

/* Kept out of line, so that the usual case needs no stack frame. */
#define BY_INDEX __attribute__((noinline)) static

enum {
    WITH_ANY_SOURCE = 1,
    WITH_ANY_TAG = 2,
};

static bool fits(const struct mm_label *pattern, const struct mm_label *label)
{
    return pattern->context == label->context &&
           (pattern->source == label->source || pattern->source == MPI_ANY_SOURCE) &&
           (pattern->tag == label->tag || pattern->tag == MPI_ANY_TAG);
}

static unsigned shape_of(const struct mm_label *pattern)
{
    return (pattern->source == MPI_ANY_SOURCE ? WITH_ANY_SOURCE : 0) |
           (pattern->tag == MPI_ANY_TAG ? WITH_ANY_TAG : 0);
}

/* The one pattern of that shape which fits the label. */
static struct mm_label pattern_of(const struct mm_label *label, unsigned shape)
{
    return (struct mm_label){label->context,
                             shape & WITH_ANY_SOURCE ? MPI_ANY_SOURCE : label->source,
                             shape & WITH_ANY_TAG ? MPI_ANY_TAG : label->tag};
}

static bool has_shape(unsigned shapes, unsigned shape)
{
    return shapes >> shape & 1;
}

static void init_side(struct mm_side *side)
{
    dg_list_init(&side->in_order);
    side->filed_shapes = 0;
    mm_index_init(&side->index);
}

static bool has_several(const struct mm_side *side)
{
    return side->in_order.next != side->in_order.previous;
}

static void leave_side(struct mm_side *side, struct dg_list *node)
{
    dg_list_remove(node);
    if (dg_list_is_empty(&side->in_order))
        side->filed_shapes = 0;
}

void mm_matcher_init(struct mm_matcher *matcher)
{
    matcher->next_serial = 0;
    init_side(&matcher->posted);
    init_side(&matcher->waiting);
}

void mm_matcher_free(struct mm_matcher *matcher)
{
    mm_index_free(&matcher->posted.index);
    mm_index_free(&matcher->waiting.index);
}

BY_INDEX void file_receive(struct mm_matcher *matcher, struct mm_posted *receive)
{
    receive->serial = matcher->next_serial++;
    matcher->posted.filed_shapes |= 1U << shape_of(&receive->pattern);
    mm_index_append(&matcher->posted.index, &receive->entry, receive->pattern);
}

BY_INDEX struct mm_posted *look_up_receive(struct mm_matcher *matcher, const struct mm_label *label)
{
    struct mm_side *side = &matcher->posted;
    struct mm_posted *oldest = NULL;

    if (!side->filed_shapes)
        DG_LIST_EACH (node, &side->in_order)
            file_receive(matcher, DG_OWNER(node, struct mm_posted, in_order));

    for (unsigned shape = 0; shape < MM_SHAPES; shape++) {
        if (!has_shape(side->filed_shapes, shape))
            continue;

        struct mm_entry *entry = mm_index_oldest(&side->index, pattern_of(label, shape));
        struct mm_posted *receive = entry ? DG_OWNER(entry, struct mm_posted, entry) : NULL;
        if (receive && (!oldest || receive->serial < oldest->serial))
            oldest = receive;
    }
    return oldest;
}

void mm_match_add_receive(struct mm_matcher *matcher, struct mm_posted *receive,
                          const struct mm_label *pattern)
{
    receive->pattern = *pattern;
    dg_list_append(&matcher->posted.in_order, &receive->in_order);
    if (matcher->posted.filed_shapes)
        file_receive(matcher, receive);
}

struct mm_posted *mm_match_find_receive(struct mm_matcher *matcher, const struct mm_label *label)
{
    if (dg_list_is_empty(&matcher->posted.in_order))
        return NULL;

    struct mm_posted *oldest = DG_OWNER(matcher->posted.in_order.next, struct mm_posted, in_order);
    if (fits(&oldest->pattern, label))
        return oldest;
    return has_several(&matcher->posted) ? look_up_receive(matcher, label) : NULL;
}

void mm_match_remove_receive(struct mm_matcher *matcher, struct mm_posted *receive)
{
    if (matcher->posted.filed_shapes)
        mm_index_remove(&matcher->posted.index, &receive->entry);
    leave_side(&matcher->posted, &receive->in_order);
}

BY_INDEX void file_message(struct mm_side *side, struct mm_waiting *message, unsigned shapes)
{
    for (unsigned shape = 0; shape < MM_SHAPES; shape++)
        if (has_shape(shapes, shape))
            mm_index_append(&side->index, &message->entries[shape],
                            pattern_of(&message->label, shape));
}

BY_INDEX void unfile_message(struct mm_side *side, struct mm_waiting *message)
{
    for (unsigned shape = 0; shape < MM_SHAPES; shape++)
        if (has_shape(side->filed_shapes, shape))
            mm_index_remove(&side->index, &message->entries[shape]);
}

BY_INDEX struct mm_waiting *look_up_message(struct mm_side *side, const struct mm_label *pattern)
{
    const unsigned shape = shape_of(pattern);

    if (!has_shape(side->filed_shapes, shape))
        DG_LIST_EACH (node, &side->in_order)
            file_message(side, DG_OWNER(node, struct mm_waiting, in_order), 1U << shape);
    side->filed_shapes |= 1U << shape;

    struct mm_entry *entry = mm_index_oldest(&side->index, *pattern);
    return entry ? DG_OWNER(entry - shape, struct mm_waiting, entries) : NULL;
}

void mm_match_add_message(struct mm_matcher *matcher, struct mm_waiting *message,
                          const struct mm_label *label)
{
    message->label = *label;
    dg_list_append(&matcher->waiting.in_order, &message->in_order);
    if (matcher->waiting.filed_shapes)
        file_message(&matcher->waiting, message, matcher->waiting.filed_shapes);
}

struct mm_waiting *mm_match_find_message(struct mm_matcher *matcher, const struct mm_label *pattern)
{
    if (dg_list_is_empty(&matcher->waiting.in_order))
        return NULL;

    struct mm_waiting *oldest =
        DG_OWNER(matcher->waiting.in_order.next, struct mm_waiting, in_order);
    if (fits(pattern, &oldest->label))
        return oldest;
    return has_several(&matcher->waiting) ? look_up_message(&matcher->waiting, pattern) : NULL;
}

void mm_match_remove_message(struct mm_matcher *matcher, struct mm_waiting *message)
{
    if (matcher->waiting.filed_shapes)
        unfile_message(&matcher->waiting, message);
    leave_side(&matcher->waiting, &message->in_order);
}

#include "minimpi/match.h"

#include <mpi.h>

enum {
    EXACT = 0,
    WITH_ANY_SOURCE = 1,
    WITH_ANY_TAG = 2,
};

static unsigned shape_of(struct mm_label pattern)
{
    return (pattern.source == MPI_ANY_SOURCE ? WITH_ANY_SOURCE : 0) |
           (pattern.tag == MPI_ANY_TAG ? WITH_ANY_TAG : 0);
}

/* The one pattern of that shape which fits the label. */
static struct mm_label pattern_of(struct mm_label label, unsigned shape)
{
    return (struct mm_label){label.context, shape & WITH_ANY_SOURCE ? MPI_ANY_SOURCE : label.source,
                             shape & WITH_ANY_TAG ? MPI_ANY_TAG : label.tag};
}

static bool is_filed(const struct mm_matcher *matcher, unsigned shape)
{
    return matcher->filed_shapes >> shape & 1;
}

void mm_matcher_init(struct mm_matcher *matcher)
{
    *matcher = (struct mm_matcher){.filed_shapes = 1 << EXACT};
    dg_list_init(&matcher->waiting_in_order);
    mm_index_init(&matcher->posted);
    mm_index_init(&matcher->waiting);
}

void mm_matcher_free(struct mm_matcher *matcher)
{
    mm_index_free(&matcher->posted);
    mm_index_free(&matcher->waiting);
}

void mm_match_add_receive(struct mm_matcher *matcher, struct mm_posted *receive,
                          struct mm_label pattern)
{
    receive->serial = matcher->next_serial++;
    matcher->posted_count[shape_of(pattern)]++;
    mm_index_append(&matcher->posted, &receive->entry, pattern);
}

struct mm_posted *mm_match_find_receive(const struct mm_matcher *matcher, struct mm_label label)
{
    struct mm_posted *oldest = NULL;

    for (unsigned shape = 0; shape < MM_SHAPES; shape++) {
        if (matcher->posted_count[shape] == 0)
            continue;

        struct mm_entry *entry = mm_index_oldest(&matcher->posted, pattern_of(label, shape));
        struct mm_posted *receive = entry ? DG_OWNER(entry, struct mm_posted, entry) : NULL;
        if (receive && (!oldest || receive->serial < oldest->serial))
            oldest = receive;
    }
    return oldest;
}

void mm_match_remove_receive(struct mm_matcher *matcher, struct mm_posted *receive)
{
    matcher->posted_count[shape_of(receive->entry.label)]--;
    mm_index_remove(&matcher->posted, &receive->entry);
}

void mm_match_add_message(struct mm_matcher *matcher, struct mm_waiting *message,
                          struct mm_label label)
{
    dg_list_append(&matcher->waiting_in_order, &message->in_order);
    for (unsigned shape = 0; shape < MM_SHAPES; shape++)
        if (is_filed(matcher, shape))
            mm_index_append(&matcher->waiting, &message->entries[shape], pattern_of(label, shape));
}

static void file_by_shape(struct mm_matcher *matcher, unsigned shape)
{
    DG_LIST_EACH (node, &matcher->waiting_in_order) {
        struct mm_entry *entries = DG_OWNER(node, struct mm_waiting, in_order)->entries;

        mm_index_append(&matcher->waiting, &entries[shape],
                        pattern_of(entries[EXACT].label, shape));
    }
    matcher->filed_shapes |= 1U << shape;
}

struct mm_waiting *mm_match_find_message(struct mm_matcher *matcher, struct mm_label pattern)
{
    if (dg_list_is_empty(&matcher->waiting_in_order))
        return NULL;

    const unsigned shape = shape_of(pattern);
    if (!is_filed(matcher, shape))
        file_by_shape(matcher, shape);

    struct mm_entry *entry = mm_index_oldest(&matcher->waiting, pattern);
    return entry ? DG_OWNER(entry - shape, struct mm_waiting, entries) : NULL;
}

void mm_match_remove_message(struct mm_matcher *matcher, struct mm_waiting *message)
{
    for (unsigned shape = 0; shape < MM_SHAPES; shape++)
        if (is_filed(matcher, shape))
            mm_index_remove(&matcher->waiting, &message->entries[shape]);
    dg_list_remove(&message->in_order);
    if (dg_list_is_empty(&matcher->waiting_in_order))
        matcher->filed_shapes = 1 << EXACT;
}

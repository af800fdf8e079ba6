/* MPI's matching rule, in constant time: a message takes the oldest posted receive that fits it,
 * and a receive the oldest waiting message. A receive's label is a pattern, which may hold
 * MPI_ANY_SOURCE and MPI_ANY_TAG. It does no I/O, and owns neither receives nor messages. */
#ifndef DESKGRID_MINIMPI_MATCH_H
#define DESKGRID_MINIMPI_MATCH_H

#include "minimpi/index.h"

/* The shapes of patterns: exact, any source, any tag, both. */
enum {
    MM_SHAPES = 4,
};

/* Embed one in a receive. */
struct mm_posted {
    struct mm_entry entry;
    uint64_t serial;
};

/* Embed one in a message. It is filed under each pattern that fits it; entries[0] has its label. */
struct mm_waiting {
    struct dg_list in_order;
    struct mm_entry entries[MM_SHAPES];
};

struct mm_matcher {
    uint64_t next_serial;
    size_t posted_count[MM_SHAPES];
    /* Few programs use wildcards, so messages are filed by a shape only once it is asked for. */
    unsigned filed_shapes;
    struct dg_list waiting_in_order;
    struct mm_index posted, waiting;
};

void mm_matcher_init(struct mm_matcher *matcher);
void mm_matcher_free(struct mm_matcher *matcher);

/* The finders return NULL if nothing fits, and leave what they find in place. */

void mm_match_add_receive(struct mm_matcher *matcher, struct mm_posted *receive,
                          struct mm_label pattern);
struct mm_posted *mm_match_find_receive(const struct mm_matcher *matcher, struct mm_label label);
void mm_match_remove_receive(struct mm_matcher *matcher, struct mm_posted *receive);

void mm_match_add_message(struct mm_matcher *matcher, struct mm_waiting *message,
                          struct mm_label label);
struct mm_waiting *mm_match_find_message(struct mm_matcher *matcher, struct mm_label pattern);
void mm_match_remove_message(struct mm_matcher *matcher, struct mm_waiting *message);

#endif

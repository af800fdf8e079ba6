/* MPI's matching rule, in amortised constant time: a message takes the oldest posted receive that
 * fits it, and a receive the oldest waiting message. A receive's label is a pattern, which may hold
 * MPI_ANY_SOURCE and MPI_ANY_TAG. It does no I/O, and owns neither receives nor messages.
 *
 * Mostly the oldest of all is the one that fits. So either side is filed in its index only from
 * the first search that has to look further, until it is empty again. */
#ifndef DESKGRID_MINIMPI_MESSAGES_MATCH_H
#define DESKGRID_MINIMPI_MESSAGES_MATCH_H

#include "minimpi/messages/index.h"

/* The shapes of patterns: exact, any source, any tag, both. */
enum {
    MM_SHAPES = 4,
};

/* Embed one in a receive. It is filed under its pattern. */
struct mm_posted {
    struct dg_list in_order;
    struct mm_label pattern;
    uint64_t serial;
    struct mm_entry entry;
};

/* Embed one in a message. It is filed under its label in each shape that has been asked for. */
struct mm_waiting {
    struct dg_list in_order;
    struct mm_label label;
    struct mm_entry entries[MM_SHAPES];
};

struct mm_side {
    struct dg_list in_order;
    unsigned filed_shapes; /* a bit for each; 0 while the index is empty */
    struct mm_index index;
};

struct mm_matcher {
    uint64_t next_serial;
    struct mm_side posted, waiting;
};

void mm_matcher_init(struct mm_matcher *matcher);
void mm_matcher_free(struct mm_matcher *matcher);

/* The finders return NULL if nothing fits, and leave what they find in place. */

void mm_match_add_receive(struct mm_matcher *matcher, struct mm_posted *receive,
                          const struct mm_label *pattern);
struct mm_posted *mm_match_find_receive(struct mm_matcher *matcher, const struct mm_label *label);
void mm_match_remove_receive(struct mm_matcher *matcher, struct mm_posted *receive);

void mm_match_add_message(struct mm_matcher *matcher, struct mm_waiting *message,
                          const struct mm_label *label);
struct mm_waiting *mm_match_find_message(struct mm_matcher *matcher,
                                         const struct mm_label *pattern);
void mm_match_remove_message(struct mm_matcher *matcher, struct mm_waiting *message);

#endif

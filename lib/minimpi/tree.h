/* The shape that the collectives share. The ranks are cut into a few nearly equal parts of
 * consecutive ranks, each part again, and so on down to single ranks. One level of this is one
 * round of messages, and as parts are consecutive, reductions keep the order of the ranks. */
#ifndef DESKGRID_MINIMPI_TREE_H
#define DESKGRID_MINIMPI_TREE_H

#include "minimpi/schedule.h"

enum {
    MM_DEPTH_LIMIT = 31,
    /* As a root: all ranks take part at every level, which makes the tree a butterfly. */
    MM_EVERYONE = -1,
};

struct mm_range {
    int first, size;
};

struct mm_level {
    struct mm_range range;
    int parts, own_part;
};

/* The levels that one rank is in, from all ranks downwards. */
struct mm_tree {
    int depth;
    struct mm_level levels[MM_DEPTH_LIMIT];
};

/* To how many ranks it pays to send that much at once, rather than in more rounds. */
int mm_fan_out(size_t bytes);

/* Has as few levels as the fan-out for messages of that size allows. */
void mm_tree_init(struct mm_tree *tree, const struct mm_schedule *schedule, size_t bytes);

struct mm_range mm_level_part(const struct mm_level *level, int part);

/* The rank that stands for a range: the root if it is in it, and otherwise the first. */
int mm_range_head(struct mm_range range, int root);

/* The rank of another part that this rank hears from: its head, or in a butterfly its counterpart.
 * Where parts differ in size some ranks serve two, and the parts take different ones. */
int mm_level_source(const struct mm_schedule *schedule, const struct mm_level *level, int part,
                    int root);

/* In a butterfly: sends to all ranks of the other parts that have this rank as their source. */
void mm_level_share(struct mm_schedule *schedule, const struct mm_level *level,
                    struct mm_span data);

#endif

/* The tree that most collectives share. All positions are cut into a few parts, each part again,
 * and so on down to single ranks: first between sites, then between hosts, then within a host. One
 * such cut is a *level*, and one round of messages between the *heads* of its parts. */
#ifndef DESKGRID_MINIMPI_COLLECTIVES_TREE_H
#define DESKGRID_MINIMPI_COLLECTIVES_TREE_H

#include "minimpi/collectives/schedule.h"
#include "minimpi/collectives/shape.h"

enum {
    MM_NO_ROOT = -1,
};

/* Says which rank heads a part: the root if it is in it, and otherwise the one whose turn it is. */
struct mm_focus {
    int root, turn;
};

struct mm_level {
    const struct mm_tier *tier;
    int parts, own_part;
    int *bounds; /* for each part and the end: its first unit */
    /* The parts tell each other, rather than one head, so nothing has to come back down. */
    bool is_mutual;
};

/* The levels that one rank is in, from all ranks downwards. */
struct mm_tree {
    struct mm_schedule *schedule;
    struct mm_shape shape;
    int depth;
    struct mm_level *levels;
    /* If the top has just two parts, the one with this rank heads it at every turn, so that no
     * result has to cross back. MM_NO_ROOT at first. */
    int sink;
};

/* A mutual tree is for a focus without root or turn. Returns false if out of memory. */
bool mm_tree_init(struct mm_tree *tree, struct mm_schedule *schedule, struct mm_shape shape,
                  bool is_mutual);

/* The positions of the parts from `first` up to, but not including, `end`. */
static inline struct mm_range mm_level_positions(const struct mm_level *level, int first, int end)
{
    return mm_tier_positions(level->tier,
                             (struct mm_range){level->bounds[first], level->bounds[end]});
}

/* The head of all ranks. */
int mm_tree_head(const struct mm_tree *tree, struct mm_focus focus);

/* What this rank does at a level. */
struct mm_role {
    enum {
        MM_ABSENT,   /* another rank stands for its part */
        MM_FOLLOWER, /* it talks to the head */
        MM_HEAD,     /* it talks to all other parts */
        MM_EQUAL,    /* the same, at a mutual level */
    } kind;
    int head; /* of a follower */
};

struct mm_role mm_level_role(const struct mm_tree *tree, const struct mm_level *level,
                             struct mm_focus focus);

static inline bool mm_role_collects(struct mm_role role)
{
    return role.kind == MM_HEAD || role.kind == MM_EQUAL;
}

/* For a role that collects: the rank that it hears from in another part. */
int mm_level_contact(const struct mm_tree *tree, const struct mm_level *level, int part,
                     struct mm_focus focus);

/* Sends to every rank that hears from this one at the level. */
void mm_level_report(const struct mm_tree *tree, const struct mm_level *level, struct mm_role role,
                     struct mm_span data);

/* Data that goes down the tree from the head of its focus. */
struct mm_news {
    struct mm_span data;
    struct mm_focus focus;
    size_t arrival;
};

/* Passes each down all levels that are not mutual. */
void mm_tree_spread(const struct mm_tree *tree, struct mm_news *news, int count);

#endif

/* First-in, first-out queues by label, in a hash table. The entries live inside their items, so
 * adding one cannot fail. */
#ifndef DESKGRID_MINIMPI_MESSAGES_INDEX_H
#define DESKGRID_MINIMPI_MESSAGES_INDEX_H

#include <stdint.h>

#include "base/list.h"

/* What messages and receives are matched by. */
struct mm_label {
    uint64_t context;
    int source, tag;
};

struct mm_entry {
    struct mm_label label;
    struct dg_list queue;        /* a ring of the entries with this label */
    struct mm_entry *next_queue; /* in the bucket; kept only by a queue's oldest entry */
};

enum {
    MM_INDEX_FIRST_BITS = 6,
};

/* It must not move once initialised. */
struct mm_index {
    struct mm_entry **buckets;
    unsigned bits; /* there are 2^bits buckets */
    size_t queues;
    struct mm_entry *first_buckets[1 << MM_INDEX_FIRST_BITS];
};

void mm_index_init(struct mm_index *index);

/* Frees the table, not the entries. */
void mm_index_free(struct mm_index *index);

void mm_index_append(struct mm_index *index, struct mm_entry *entry, struct mm_label label);
void mm_index_remove(struct mm_index *index, struct mm_entry *entry);

/* NULL if no entry has that label. */
struct mm_entry *mm_index_oldest(const struct mm_index *index, struct mm_label label);

#endif

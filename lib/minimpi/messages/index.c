#include "minimpi/messages/index.h"

#include <stdlib.h>

static size_t bucket_of(struct mm_label label, unsigned bits)
{
    const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
    const uint64_t mixed =
        (label.context * golden + (uint32_t)label.source) * golden + (uint32_t)label.tag;

    return (size_t)(mixed * golden >> (64 - bits));
}

static bool same_label(struct mm_label a, struct mm_label b)
{
    return a.context == b.context && a.source == b.source && a.tag == b.tag;
}

/* The link to the label's queue, or the empty link at the end of its bucket. */
static struct mm_entry **link_of(const struct mm_index *index, struct mm_label label)
{
    struct mm_entry **link = &index->buckets[bucket_of(label, index->bits)];

    while (*link && !same_label((*link)->label, label))
        link = &(*link)->next_queue;
    return link;
}

/* Without the memory to grow, the table is only slower. */
static void grow(struct mm_index *index)
{
    const unsigned bits = index->bits + 2;
    struct mm_entry **buckets = calloc((size_t)1 << bits, sizeof(struct mm_entry *));

    if (!buckets)
        return;
    for (size_t i = 0; i < (size_t)1 << index->bits; i++) {
        while (index->buckets[i]) {
            struct mm_entry *oldest = index->buckets[i];
            struct mm_entry **bucket = &buckets[bucket_of(oldest->label, bits)];

            index->buckets[i] = oldest->next_queue;
            oldest->next_queue = *bucket;
            *bucket = oldest;
        }
    }
    mm_index_free(index);
    index->buckets = buckets;
    index->bits = bits;
}

void mm_index_init(struct mm_index *index)
{
    *index = (struct mm_index){.buckets = index->first_buckets, .bits = MM_INDEX_FIRST_BITS};
}

void mm_index_free(struct mm_index *index)
{
    if (index->buckets != index->first_buckets)
        free(index->buckets);
}

void mm_index_append(struct mm_index *index, struct mm_entry *entry, struct mm_label label)
{
    struct mm_entry **link = link_of(index, label);

    entry->label = label;
    if (*link) {
        dg_list_append(&(*link)->queue, &entry->queue);
        return;
    }
    dg_list_init(&entry->queue);
    entry->next_queue = NULL;
    *link = entry;
    if (++index->queues > (size_t)1 << index->bits)
        grow(index);
}

void mm_index_remove(struct mm_index *index, struct mm_entry *entry)
{
    struct mm_entry **link = link_of(index, entry->label);

    if (dg_list_is_empty(&entry->queue)) {
        *link = entry->next_queue;
        index->queues--;
        return;
    }
    if (*link == entry) {
        *link = DG_OWNER(entry->queue.next, struct mm_entry, queue);
        (*link)->next_queue = entry->next_queue;
    }
    dg_list_remove(&entry->queue);
}

struct mm_entry *mm_index_oldest(const struct mm_index *index, struct mm_label label)
{
    return index->queues ? *link_of(index, label) : NULL;
}

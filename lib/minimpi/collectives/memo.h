/* The schedules of the latest small collectives. Programs repeat those with the same arguments, and
 * between ranks that share memory, planning one takes longer than running it. Start from {0}. */
#ifndef DESKGRID_MINIMPI_COLLECTIVES_MEMO_H
#define DESKGRID_MINIMPI_COLLECTIVES_MEMO_H

#include "minimpi/collectives/run.h"

enum {
    MM_MEMO_COUNT = 8,
    MM_MEMO_SIZE_LIMIT = 1024, /* of the data, and so of the scratch memory that is kept */
};

/* All that a schedule follows from. Nothing in it can come to mean something else: the type is
 * predefined, and a communicator's id is never used again. */
struct mm_memo_key {
    const char *call; /* its name, by address */
    const void *input, *output;
    const struct mm_type *type;
    size_t size;
    mm_kernel *kernel;
    uint64_t comm_id;
    int root;
};

struct mm_memo {
    struct mm_memo_key key;
    struct mm_schedule schedule;
    struct mm_run run;
};

struct mm_memos {
    struct mm_memo slots[MM_MEMO_COUNT];
    unsigned oldest;
};

/* Gives a prepared run that needs only a new tag, or NULL. */
struct mm_run *mm_memos_find(struct mm_memos *memos, const struct mm_memo_key *key);

/* Takes over a run that is done, and its schedule, in place of the oldest. */
void mm_memos_add(struct mm_memos *memos, const struct mm_memo_key *key, const struct mm_run *run);

void mm_memos_free(struct mm_memos *memos);

#endif

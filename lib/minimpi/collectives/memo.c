#include "minimpi/collectives/memo.h"

static bool are_same(const struct mm_memo_key *a, const struct mm_memo_key *b)
{
    return a->call == b->call && a->input == b->input && a->output == b->output &&
           a->type == b->type && a->size == b->size && a->kernel == b->kernel &&
           a->comm_id == b->comm_id && a->root == b->root;
}

struct mm_run *mm_memos_find(struct mm_memos *memos, const struct mm_memo_key *key)
{
    for (struct mm_memo *memo = memos->slots; memo < memos->slots + MM_MEMO_COUNT; memo++)
        if (are_same(&memo->key, key))
            return &memo->run;
    return NULL;
}

void mm_memos_add(struct mm_memos *memos, const struct mm_memo_key *key, const struct mm_run *run)
{
    struct mm_memo *memo = &memos->slots[memos->oldest++ % MM_MEMO_COUNT];

    mm_schedule_free(&memo->schedule);
    memo->key = *key;
    memo->schedule = *run->schedule;
    memo->run = *run;
    memo->run.schedule = &memo->schedule;
}

void mm_memos_free(struct mm_memos *memos)
{
    for (int i = 0; i < MM_MEMO_COUNT; i++)
        mm_schedule_free(&memos->slots[i].schedule);
}

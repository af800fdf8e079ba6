/* The traffic of each user's latest MPI jobs, as plans for their next. */
#ifndef DESKGRID_STORE_PLANS_H
#define DESKGRID_STORE_PLANS_H

#include "base/arena.h"
#include "protocol/hash.h"
#include "store/store.h"

/* Of each user. */
enum {
    DG_PLANS_KEPT = 200,
    DG_PLAN_BYTES_KEPT = 16 * 1024 * 1024,
};

/* Three ways to know a program again, from the surest to the loosest. */
struct dg_program_key {
    const char *user;
    unsigned ranks;
    char contents[DG_HASH_TEXT_SIZE]; /* whatever it is called */
    char command[DG_HASH_TEXT_SIZE];  /* its name and arguments, which outlast a rebuild */
    char program[DG_HASH_TEXT_SIZE];  /* its name, whatever the arguments */
};

struct dg_recorded_plan {
    const char *text;
    uint64_t job;
};

/* The plan of a run that was cut short does not replace one of the same key. */
void dg_store_save_plan(struct dg_store *store, const struct dg_program_key *key,
                        struct dg_recorded_plan plan, bool is_whole);

/* The newest of those that match best. Its text is NULL if there is none. */
int dg_store_find_plan(struct dg_store *store, const struct dg_program_key *key,
                       struct dg_arena *arena, struct dg_recorded_plan *plan,
                       struct dg_error *error);

#endif

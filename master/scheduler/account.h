/* A user's unended jobs, and their claim to a fair share. */
#ifndef DESKGRID_SCHEDULER_ACCOUNT_H
#define DESKGRID_SCHEDULER_ACCOUNT_H

#include "base/list.h"
#include "protocol/rules.h"
#include "scheduler/queue.h"

/* Lives as long as its list. */
struct dg_account {
    struct dg_list node;
    char user[DG_NAME_LIMIT + 1];
    struct dg_list jobs;
    struct dg_queue queue;        /* those of them that are ready */
    unsigned slots;               /* held now */
    double slot_seconds;          /* held lately, up to `since_ns` */
    size_t job_count, job_weight; /* the master's tally of them, and of their memory */
    uint64_t since_ns;
};

/* NULL if the user has had no job. */
struct dg_account *dg_account_find(const struct dg_list *accounts, const char *user);
/* Finds or adds it, for a job that has come. Having been away earns a user no credit over those
 * who are running. NULL when memory runs out. */
struct dg_account *dg_account_enter(struct dg_list *accounts, const char *user, uint64_t now_ns);
void dg_accounts_free(struct dg_list *accounts);

void dg_account_hold(struct dg_account *account, int slots, uint64_t now_ns);

/* The lowest is served first. This is as if the user held `fewer` slots less. */
double dg_account_score(struct dg_account *account, unsigned fewer, uint64_t now_ns);

#endif

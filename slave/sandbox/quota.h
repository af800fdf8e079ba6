/* What a task may use, and the verdict on what it does use. No I/O. */
#ifndef DESKGRID_SLAVE_SANDBOX_QUOTA_H
#define DESKGRID_SLAVE_SANDBOX_QUOTA_H

#include "sandbox/policy.h"
#include "sandbox/sandbox.h"

enum dg_breach {
    DG_BREACH_NONE,
    DG_BREACH_MEMORY,
    DG_BREACH_LENT_MEMORY,
    DG_BREACH_DISK,
    DG_BREACH_PROCESSES,
};

/* Sizes are in bytes, and 0 is no limit. */
struct dg_quota {
    uint64_t memory, disk;
    uint64_t lent_memory; /* for all the slave's work */
    uint64_t share;       /* the part of that which is safe for a task that has asked for none */
    unsigned processes;
};

struct dg_consumption {
    uint64_t memory, disk;
    unsigned processes;
};

struct dg_quota dg_quota_of(const struct dg_policy *policy, const struct dg_sandbox_job *job);

/* `all_memory` is what all the slave's work uses. */
enum dg_breach dg_quota_judge(const struct dg_quota *quota, const struct dg_consumption *used,
                              uint64_t all_memory);

/* Writes words that continue "the task ". */
void dg_quota_explain(const struct dg_quota *quota, enum dg_breach breach, char *text,
                      size_t capacity);

#endif

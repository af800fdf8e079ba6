#include "sandbox/quota.h"

#include <stdio.h>

#include "base/units.h"

struct dg_quota dg_quota_of(const struct dg_policy *policy, const struct dg_sandbox_job *job)
{
    const unsigned slots = DG_MAX(policy->slots, 1);
    const unsigned cores = DG_CLAMP(job->cores, 1, slots);

    return (struct dg_quota){
        .memory = job->memory,
        .disk = job->disk ? job->disk : policy->disk / slots * cores,
        .lent_memory = policy->memory,
        .share = policy->memory / slots * cores,
        .processes = policy->processes,
    };
}

enum dg_breach dg_quota_judge(const struct dg_quota *quota, const struct dg_consumption *used,
                              uint64_t all_memory)
{
    if (used->processes > quota->processes)
        return DG_BREACH_PROCESSES;
    if (quota->memory && used->memory > quota->memory)
        return DG_BREACH_MEMORY;
    if (quota->disk && used->disk > quota->disk)
        return DG_BREACH_DISK;
    if (!quota->memory && quota->lent_memory && all_memory > quota->lent_memory &&
        used->memory > quota->share)
        return DG_BREACH_LENT_MEMORY;
    return DG_BREACH_NONE;
}

void dg_quota_explain(const struct dg_quota *quota, enum dg_breach breach, char *text,
                      size_t capacity)
{
    if (breach == DG_BREACH_MEMORY)
        snprintf(text, capacity, "went over its memory limit of %s",
                 dg_size_text(quota->memory).text);
    else if (breach == DG_BREACH_LENT_MEMORY)
        snprintf(text, capacity,
                 "went over the slave's memory limit of %s for all its work (ask with --memory)",
                 dg_size_text(quota->lent_memory).text);
    else if (breach == DG_BREACH_DISK)
        snprintf(text, capacity, "went over its disk limit of %s", dg_size_text(quota->disk).text);
    else
        snprintf(text, capacity,
                 "went over its limit of %u processes and threads (the slave's --processes)",
                 quota->processes);
}

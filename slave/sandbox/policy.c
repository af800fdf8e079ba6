#include "sandbox/policy.h"

#include "protocol/schema_table.h"

/* clang-format off */
const struct dg_schema dg_policy_schema = SCHEMA(dg_policy,
    NUMBER(dg_policy, landlock),
    FLAG(dg_policy, has_views),
    FLAG(dg_policy, has_filter),
    FLAG(dg_policy, has_doorman),
    OPTIONAL_TEXT(dg_policy, cgroup),
    TEXT(dg_policy, state),
    OPTIONAL_TEXT(dg_policy, home),
    OPTIONAL_TEXT(dg_policy, pool),
    TEXT(dg_policy, path),
    TEXTS(dg_policy, readable, "readable"),
    TEXTS(dg_policy, writable, "writable"),
    FLAG(dg_policy, allows_unix_sockets),
    FLAG(dg_policy, is_dedicated),
    NUMBER(dg_policy, slave),
    NUMBER(dg_policy, slots),
    NUMBER(dg_policy, processes),
    NUMBER(dg_policy, memory),
    NUMBER(dg_policy, disk));
/* clang-format on */

const char *dg_policy_level(const struct dg_policy *policy)
{
    const bool guards_signals = policy->landlock >= DG_LANDLOCK_SCOPES || policy->has_doorman;

    if (!policy->landlock && !policy->has_views)
        return "none";
    if (!policy->has_filter || !guards_signals)
        return "weak";
    if (!policy->has_views)
        return "landlock";
    return policy->landlock ? "full" : "namespaces";
}

bool dg_policy_bans_unix_sockets(const struct dg_policy *policy)
{
    const bool guards_paths = policy->has_views || policy->landlock >= DG_LANDLOCK_SOCKET_PATHS;

    return policy->has_filter && !policy->allows_unix_sockets &&
           !(policy->landlock >= DG_LANDLOCK_SCOPES && guards_paths);
}

#include "protocol/tuning.h"

#include "protocol/schema_table.h"

const char *const dg_tier_names[] = {"lpa", "pa", "ma", NULL};
const char *const dg_tunable_kind_names[] = {"choice", "number", "partition", NULL};

/* clang-format off */
static const struct dg_schema tunable = SCHEMA(dg_tunable_view,
    TEXT(dg_tunable_view, name),
    CHOICE(dg_tunable_view, level, dg_tier_names),
    CHOICE(dg_tunable_view, kind, dg_tunable_kind_names),
    SIGNED(dg_tunable_view, low),
    SIGNED(dg_tunable_view, high),
    SIGNED(dg_tunable_view, value),
    SPARSE_NUMBER(dg_tunable_view, items),
    SPARSE_NUMBER(dg_tunable_view, least),
    SPARSE_NUMBER(dg_tunable_view, count),
    SPARSE_NUMBER(dg_tunable_view, ranks),
    FLAG(dg_tunable_view, pinned),
    FLAG(dg_tunable_view, automatic),
    TEXTS(dg_tunable_view, variants, "variant"));

static const struct dg_schema named_value = SCHEMA(dg_named_value,
    TEXT(dg_named_value, name),
    TEXT(dg_named_value, value));

static const struct dg_schema decision = SCHEMA(dg_decision,
    NUMBER(dg_decision, rank),
    NUMBER(dg_decision, serial),
    CHOICE(dg_decision, level, dg_tier_names),
    TEXT(dg_decision, name),
    TEXT(dg_decision, from),
    TEXT(dg_decision, to),
    TEXT(dg_decision, reason),
    NUMBER(dg_decision, iteration),
    NUMBER(dg_decision, at_ms),
    SPARSE_NUMBER(dg_decision, before_ns),
    SPARSE_NUMBER(dg_decision, after_ns));

static const struct dg_schema trial = SCHEMA(dg_trial_view,
    NUMBER(dg_trial_view, serial),
    OPTIONAL_TEXT(dg_trial_view, name),
    SIGNED(dg_trial_view, value),
    SPARSE_NUMBER(dg_trial_view, ratio_ppm),
    SPARSE_NUMBER(dg_trial_view, noise_ppm));

static const struct dg_schema point = SCHEMA(dg_point,
    NUMBER(dg_point, compute_us),
    NUMBER(dg_point, wait_us),
    SPARSE_NUMBER(dg_point, iterations));

const struct dg_schema dg_summary_schema = SCHEMA(dg_summary,
    NUMBER(dg_summary, cpu_us),
    FLAG(dg_summary, is_last),
    FLAG(dg_summary, is_tuned),
    FLAG(dg_summary, listens),
    SPARSE_NUMBER(dg_summary, looks),
    SPARSE_NUMBER(dg_summary, iteration_ns),
    SPARSE_NUMBER(dg_summary, compute_ns),
    SPARSE_NUMBER(dg_summary, item_ps),
    SPARSE_NUMBER(dg_summary, pin_serial),
    SPARSE_NUMBER(dg_summary, rank),
    OPTIONAL_RECORD(dg_summary, total, "total", point),
    OPTIONAL_RECORD(dg_summary, trial, "trial", trial),
    RECORDS(dg_summary, tunables, "tunable", tunable),
    RECORDS(dg_summary, metrics, "metric", named_value),
    RECORDS(dg_summary, decisions, "decision", decision));

static const struct dg_schema host = SCHEMA(dg_host_view,
    OPTIONAL_TEXT(dg_host_view, slave),
    NUMBER(dg_host_view, load),
    NUMBER(dg_host_view, memory));

const struct dg_schema dg_digest_schema = SCHEMA(dg_digest,
    SPARSE_NUMBER(dg_digest, pin_serial),
    OPTIONAL_RECORD(dg_digest, host, "host", host),
    RECORDS(dg_digest, summaries, "summary", dg_summary_schema));

const struct dg_schema dg_tune_schema = SCHEMA(dg_tune,
    SPARSE_NUMBER(dg_tune, serial),
    RECORDS(dg_tune, pins, "pin", named_value));

static const struct dg_schema ruling = SCHEMA(dg_ruling,
    TEXT(dg_ruling, name),
    SIGNED(dg_ruling, value),
    TEXT(dg_ruling, reason));

const struct dg_schema dg_advice_schema = SCHEMA(dg_advice,
    SPARSE_NUMBER(dg_advice, iteration_ns),
    SPARSE_NUMBER(dg_advice, compute_ns),
    FLAG(dg_advice, speaks),
    OPTIONAL_RECORD(dg_advice, host, "host", host),
    OPTIONAL_RECORD(dg_advice, tune, "tune", dg_tune_schema),
    RECORDS(dg_advice, rulings, "ruling", ruling),
    OPTIONAL_RECORD(dg_advice, trial, "trial", trial));

static const struct dg_schema rank_profile = SCHEMA(dg_rank_profile,
    NUMBER(dg_rank_profile, rank),
    TEXT(dg_rank_profile, slave),
    NUMBER(dg_rank_profile, compute_us),
    NUMBER(dg_rank_profile, wait_us),
    SPARSE_NUMBER(dg_rank_profile, iterations),
    SPARSE_NUMBER(dg_rank_profile, item_ps),
    RECORDS(dg_rank_profile, flows, "flow", dg_flow_schema),
    RECORDS(dg_rank_profile, tunables, "tunable", tunable),
    RECORDS(dg_rank_profile, metrics, "metric", named_value),
    RECORDS(dg_rank_profile, history, "point", point));

const struct dg_schema dg_profile_schema = SCHEMA(dg_profile,
    NUMBER(dg_profile, job),
    NUMBER(dg_profile, attempt),
    OPTIONAL_TEXT(dg_profile, slowest_slave),
    RECORDS(dg_profile, hosts, "host", host),
    RECORDS(dg_profile, ranks, "rank-profile", rank_profile),
    RECORDS(dg_profile, pins, "pin", named_value),
    RECORDS(dg_profile, decisions, "decision", decision));
/* clang-format on */

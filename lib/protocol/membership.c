#include "protocol/membership.h"

#include "protocol/schema_table.h"

/* clang-format off */
const struct dg_schema dg_machine_schema = SCHEMA(dg_machine,
    OPTIONAL_TEXT(dg_machine, os),
    OPTIONAL_TEXT(dg_machine, arch),
    OPTIONAL_TEXT(dg_machine, release),
    OPTIONAL_TEXT(dg_machine, sandbox),
    SPARSE_NUMBER(dg_machine, memory),
    SPARSE_NUMBER(dg_machine, speed),
    FLAG(dg_machine, examinable),
    TEXTS(dg_machine, labels, "label"));

const struct dg_schema dg_condition_schema = SCHEMA(dg_condition,
    OPTIONAL_TEXT(dg_condition, owner_sign),
    SPARSE_NUMBER(dg_condition, disk),
    SPARSE_NUMBER(dg_condition, load),
    OPTIONAL_TEXT(dg_condition, software));

static const struct dg_schema held_job = SCHEMA(dg_held_job,
    NUMBER(dg_held_job, job),
    SPARSE_NUMBER(dg_held_job, attempt),
    SPARSE_NUMBER(dg_held_job, seats),
    RECORDS(dg_held_job, units, "unit", dg_unit_schema));

const struct dg_schema dg_hello_schema = SCHEMA(dg_hello,
    OPTIONAL_TEXT(dg_hello, secret),
    OPTIONAL_TEXT(dg_hello, name),
    TEXT(dg_hello, host),
    TEXT(dg_hello, card),
    NUMBER(dg_hello, slots),
    FLAG(dg_hello, dedicated),
    SPARSE_NUMBER(dg_hello, level),
    SPARSE_NUMBER(dg_hello, revision),
    FLAG(dg_hello, temporary),
    FLAG(dg_hello, returning),
    OPTIONAL_RECORD(dg_hello, machine, "machine", dg_machine_schema),
    OPTIONAL_RECORD(dg_hello, condition, "condition", dg_condition_schema),
    RECORDS(dg_hello, held, "held", held_job));

const struct dg_schema dg_welcome_schema = SCHEMA(dg_welcome,
    TEXT(dg_welcome, name),
    OPTIONAL_TEXT(dg_welcome, relay_pass),
    SPARSE_NUMBER(dg_welcome, level),
    SPARSE_NUMBER(dg_welcome, revision),
    FLAG(dg_welcome, afresh));

const struct dg_schema dg_measure_schema = SCHEMA(dg_measure,
    NUMBER(dg_measure, slave),
    TEXT(dg_measure, card),
    FLAG(dg_measure, lead),
    FLAG(dg_measure, ballast));

const struct dg_schema dg_measured_schema = SCHEMA(dg_measured,
    NUMBER(dg_measured, slave),
    NUMBER(dg_measured, rtt_ns),
    NUMBER(dg_measured, samples),
    FLAG(dg_measured, done),
    SPARSE_NUMBER(dg_measured, kb_per_s));

const struct dg_schema dg_ballast_schema = SCHEMA(dg_ballast,
    NUMBER(dg_ballast, size));

const struct dg_schema dg_probe_schema = SCHEMA(dg_probe,
    NUMBER(dg_probe, step),
    NUMBER(dg_probe, round),
    SPARSE_NUMBER(dg_probe, held_ns),
    FLAG(dg_probe, warm_up));
/* clang-format on */

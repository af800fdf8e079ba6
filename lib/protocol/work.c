#include "protocol/work.h"

#include "protocol/schema_table.h"

static const char *const signal_names[] = {"interrupt", "terminate", NULL};
static const char *const stage_names[] = {"plain", "initialized", "finalized", NULL};
static const char *const outcome_names[] = {"exited", "failed",     "returned", "stopped",
                                            "fault",  "unloadable", NULL};

/* clang-format off */
const struct dg_schema dg_signalling_schema = SCHEMA(dg_signalling,
    CHOICE(dg_signalling, signal, signal_names));

const struct dg_schema dg_input_schema = SCHEMA(dg_input,
    SPARSE_NUMBER(dg_input, end));

const struct dg_schema dg_output_schema = SCHEMA(dg_output,
    FLAG(dg_output, is_stderr),
    SPARSE_NUMBER(dg_output, offset),
    SPARSE_NUMBER(dg_output, receipt));

const struct dg_schema dg_receipt_schema = SCHEMA(dg_receipt,
    NUMBER(dg_receipt, bytes),
    FLAG(dg_receipt, is_stderr),
    SPARSE_NUMBER(dg_receipt, end));

const struct dg_schema dg_waiting_schema = SCHEMA(dg_waiting,
    OPTIONAL_TEXT(dg_waiting, need));

const struct dg_schema dg_skipped_schema = SCHEMA(dg_skipped,
    TEXT(dg_skipped, problem));

const struct dg_schema dg_checkpoint_schema = SCHEMA(dg_checkpoint,
    NUMBER(dg_checkpoint, task),
    NUMBER(dg_checkpoint, number),
    OPTIONAL_TEXT(dg_checkpoint, problem),
    RECORDS(dg_checkpoint, files, "file", dg_file_schema));

const struct dg_schema dg_unit_schema = SCHEMA(dg_unit,
    NUMBER(dg_unit, task),
    NUMBER(dg_unit, attempt));

const struct dg_schema dg_grant_schema = SCHEMA(dg_grant,
    NUMBER(dg_grant, seats),
    SPARSE_NUMBER(dg_grant, limit_ms),
    RECORDS(dg_grant, units, "unit", dg_unit_schema),
    RECORDS(dg_grant, files, "file", dg_file_schema),
    RECORDS(dg_grant, checkpoints, "checkpoint", dg_checkpoint_schema));

const struct dg_schema dg_recall_schema = SCHEMA(dg_recall,
    FLAG(dg_recall, unstarted),
    FLAG(dg_recall, all),
    RECORDS(dg_recall, units, "unit", dg_unit_schema));

static const struct dg_schema result = SCHEMA(dg_result,
    NUMBER(dg_result, task),
    NUMBER(dg_result, attempt),
    SPARSE_CHOICE(dg_result, outcome, outcome_names),
    SPARSE_NUMBER(dg_result, status),
    SPARSE_NUMBER(dg_result, signal),
    OPTIONAL_TEXT(dg_result, problem),
    SPARSE_NUMBER(dg_result, run_us),
    SPARSE_NUMBER(dg_result, cpu_us),
    EXCERPT(dg_result, out, "stdout"),
    EXCERPT(dg_result, err, "stderr"),
    RECORDS(dg_result, outputs, "file", dg_file_schema));

const struct dg_schema dg_results_schema = SCHEMA(dg_results,
    NUMBER(dg_results, batch),
    RECORDS(dg_results, results, "result", result));

const struct dg_schema dg_stored_schema = SCHEMA(dg_stored,
    NUMBER(dg_stored, batch));

const struct dg_schema dg_launch_schema = SCHEMA(dg_launch,
    OPTIONAL_TEXT(dg_launch, relay_pass),
    FLAG(dg_launch, detached),
    RECORD(dg_launch, spec, "job", dg_job_spec_schema),
    RECORDS(dg_launch, ranks, "rank", dg_rank_view_schema),
    RECORDS(dg_launch, checkpoints, "checkpoint", dg_checkpoint_schema));

const struct dg_schema dg_hold_schema = SCHEMA(dg_hold,
    FLAG(dg_hold, held));

const struct dg_schema dg_stop_schema = SCHEMA(dg_stop,
    FLAG(dg_stop, discard),
    FLAG(dg_stop, warn));

const struct dg_schema dg_exited_schema = SCHEMA(dg_exited,
    NUMBER(dg_exited, status),
    SPARSE_NUMBER(dg_exited, signal),
    CHOICE(dg_exited, stage, stage_names));

const struct dg_schema dg_finished_schema = SCHEMA(dg_finished,
    NUMBER(dg_finished, exits),
    OPTIONAL_TEXT(dg_finished, problem),
    SPARSE_NUMBER(dg_finished, run_us),
    SPARSE_NUMBER(dg_finished, cpu_us),
    RECORDS(dg_finished, outputs, "file", dg_file_schema));

const struct dg_schema dg_address_card_schema = SCHEMA(dg_address_card,
    TEXT(dg_address_card, card));

const struct dg_schema dg_cards_schema = SCHEMA(dg_cards,
    SPARSE_NUMBER(dg_cards, hosts),
    OPTIONAL_TEXT(dg_cards, host_of),
    OPTIONAL_TEXT(dg_cards, rtt_us),
    OPTIONAL_TEXT(dg_cards, kb_per_s),
    TEXTS(dg_cards, cards, "card"));

const struct dg_schema dg_aborted_schema = SCHEMA(dg_aborted,
    NUMBER(dg_aborted, status),
    TEXT(dg_aborted, cause),
    FLAG(dg_aborted, unloadable));

const struct dg_schema dg_silence_schema = SCHEMA(dg_silence,
    NUMBER(dg_silence, peer));

const struct dg_schema dg_flow_schema = SCHEMA(dg_flow,
    NUMBER(dg_flow, peer),
    NUMBER(dg_flow, messages),
    NUMBER(dg_flow, bytes));

const struct dg_schema dg_finalizing_schema = SCHEMA(dg_finalizing,
    RECORDS(dg_finalizing, flows, "flow", dg_flow_schema));

const struct dg_schema dg_connections_schema = SCHEMA(dg_connections,
    RECORDS(dg_connections, flows, "flow", dg_flow_schema),
    RECORDS(dg_connections, connections, "connection", dg_connection_view_schema));
/* clang-format on */

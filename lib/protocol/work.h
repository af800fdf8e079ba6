/* The messages about a job that go to, or come from, its slaves. */
#ifndef DESKGRID_PROTOCOL_WORK_H
#define DESKGRID_PROTOCOL_WORK_H

#include "protocol/views.h"

/* Streams. */

enum dg_signal {
    DG_SIGNAL_INTERRUPT,
    DG_SIGNAL_TERMINATE,
};

struct dg_signalling {
    enum dg_signal signal;
};

struct dg_input {
    uint64_t end; /* the offset after the payload; 0 from a client that does not count */
};

struct dg_output {
    bool is_stderr;
    uint64_t offset;  /* of the payload in its stream */
    unsigned receipt; /* if not 0, it is sent back once the payload is written */
};

/* With `end`, it also says that the stream is safe up to that offset. */
struct dg_receipt {
    unsigned bytes;
    bool is_stderr;
    uint64_t end;
};

struct dg_waiting {
    const char *need; /* continues "it is waiting for"; NULL for slots */
};

struct dg_skipped {
    const char *problem; /* names an output that cannot be brought back */
};

/* Checkpoints. */

struct dg_checkpoint {
    unsigned task;   /* or rank */
    unsigned number; /* counts its commits, on from the checkpoint that the attempt began with */
    const char *problem; /* in <kept>: why it was not */
    struct dg_files files;
};

struct dg_checkpoints {
    DG_ITEMS(struct dg_checkpoint);
};

/* Bags. */

/* One attempt at one task. */
struct dg_unit {
    unsigned task, attempt;
};

struct dg_units {
    DG_ITEMS(struct dg_unit);
};

struct dg_grant {
    unsigned seats;    /* how many of the job's units may run at once, from now on */
    uint64_t limit_ms; /* if not 0, the time limit from now on, also for units that run */
    struct dg_units units;
    struct dg_files files; /* of single units */
    struct dg_checkpoints checkpoints;
};

struct dg_recall {
    bool unstarted; /* give back all units that have not started */
    bool all;       /* stop all units */
    struct dg_units units;
};

enum dg_outcome {
    DG_OUTCOME_EXITED,     /* by itself, or of a signal */
    DG_OUTCOME_FAILED,     /* by its own fault, such as a limit, as `problem` says */
    DG_OUTCOME_RETURNED,   /* it never started; with a `problem`, the job cannot start here now */
    DG_OUTCOME_STOPPED,    /* it was recalled or evicted */
    DG_OUTCOME_FAULT,      /* the machine failed it, as with a full disk */
    DG_OUTCOME_UNLOADABLE, /* the program is missing here, or cannot be loaded */
};

struct dg_result {
    unsigned task, attempt;
    enum dg_outcome outcome;
    unsigned status, signal;
    const char *problem; /* continues "task 3 on slave elm ..." */
    uint64_t run_us, cpu_us;
    struct dg_excerpt out, err; /* what <output> has not carried */
    struct dg_files outputs;
};

struct dg_result_list {
    DG_ITEMS(struct dg_result);
};

struct dg_results {
    uint64_t batch;
    struct dg_result_list results;
};

struct dg_stored {
    uint64_t batch;
};

/* Gangs. */

/* How far a rank has come. */
enum dg_stage {
    DG_STAGE_PLAIN,
    DG_STAGE_INITIALIZED,
    DG_STAGE_FINALIZED,
};

struct dg_launch {
    const char *relay_pass;
    bool
        detached; /* no client waits for it: rank 0 has no input, and the master keeps the output */
    struct dg_job_spec spec;
    struct dg_rank_views ranks; /* those that this slave is to run */
    struct dg_checkpoints checkpoints;
};

struct dg_hold {
    bool held; /* another of the job's slaves is frozen for its owner */
};

struct dg_stop {
    bool discard; /* nobody is left to want the outputs */
    bool warn;    /* it is an eviction */
};

struct dg_exited {
    unsigned status;
    unsigned signal; /* that killed it, or 0 */
    enum dg_stage stage;
};

struct dg_finished {
    unsigned exits;      /* how many <exited> were sent; they travel on another lane */
    const char *problem; /* what went wrong on the slave itself */
    uint64_t run_us, cpu_us;
    struct dg_files outputs;
};

struct dg_address_card {
    const char *card;
};

/* The three tables are numbers, each followed by a space. See struct dg_rank_network. */
struct dg_cards {
    struct dg_texts cards;
    unsigned hosts;
    const char *host_of, *rtt_us, *kb_per_s;
};

struct dg_aborted {
    unsigned status;
    const char *cause; /* continues "rank 3 on slave a ..." */
    bool unloadable;   /* as DG_OUTCOME_UNLOADABLE */
};

struct dg_silence {
    unsigned peer;
};

/* What a rank's program has sent to another since it started. */
struct dg_flow {
    unsigned peer;
    uint64_t messages, bytes;
};

/* The busiest first. */
struct dg_flows {
    DG_ITEMS(struct dg_flow);
};

struct dg_finalizing {
    struct dg_flows flows;
};

struct dg_connections {
    struct dg_connection_views connections;
    struct dg_flows flows;
};

extern const struct dg_schema dg_flow_schema, dg_signalling_schema, dg_input_schema,
    dg_output_schema, dg_receipt_schema, dg_waiting_schema, dg_skipped_schema, dg_checkpoint_schema,
    dg_unit_schema, dg_grant_schema, dg_recall_schema, dg_results_schema, dg_stored_schema,
    dg_launch_schema, dg_hold_schema, dg_stop_schema, dg_exited_schema, dg_finished_schema,
    dg_address_card_schema, dg_cards_schema, dg_aborted_schema, dg_silence_schema,
    dg_connections_schema, dg_finalizing_schema;

#endif

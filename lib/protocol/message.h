/* The control messages. docs/control-protocol.md says who sends each, and when. */
#ifndef DESKGRID_PROTOCOL_MESSAGE_H
#define DESKGRID_PROTOCOL_MESSAGE_H

#include "protocol/membership.h"
#include "protocol/requests.h"
#include "protocol/work.h"

enum {
    /* Goes up only for a change that an older peer could not safely ignore. */
    DG_PROTOCOL_VERSION = 1,
    /* Goes up when a slave or master learns new work. Each tells the other its level. */
    DG_LEVEL = 2,
    DG_MESSAGE_LIMIT = 16 * 1024 * 1024,
    /* A client reads no more input while this much is unconfirmed. */
    DG_INPUT_WINDOW = 256 * 1024,
};

#define DG_MESSAGE_LIMITS                                                                          \
    "16 MiB, or about 262,000 arguments, variables and files: pack files in an archive, or split " \
    "the job"

enum dg_message_type {
    /* Requests to the master, and their answers. */
    DG_MSG_LOGIN,
    DG_MSG_INVITE,
    DG_MSG_MEMBERS,
    DG_MSG_REVOKE,
    DG_MSG_SLAVES,
    DG_MSG_LATENCY,
    DG_MSG_JOBS,
    DG_MSG_STATUS,
    DG_MSG_CANCEL,
    DG_MSG_SUBMIT,
    DG_MSG_WAIT,
    DG_MSG_WHY,
    DG_MSG_RETRY,
    DG_MSG_REMOVE,
    DG_MSG_TASKS,
    DG_MSG_LOGS,
    DG_MSG_USAGE,
    DG_MSG_DASHBOARD,
    DG_MSG_DRY_RUN,
    DG_MSG_TUNE, /* also from the master to a slave */
    DG_MSG_DOCTOR,
    DG_MSG_EXAMINING,
    DG_MSG_REPLY,
    DG_MSG_ERROR,
    /* A job, between its client and the master. */
    DG_MSG_RUN,
    DG_MSG_ATTACH,
    DG_MSG_ACCEPTED,
    DG_MSG_WAITING,
    DG_MSG_STARTED,
    DG_MSG_FAILING,
    DG_MSG_RESTARTING,
    DG_MSG_ENDED,
    /* A job, between its client and its slaves, by way of the master. */
    DG_MSG_SIGNAL,
    DG_MSG_INPUT,
    DG_MSG_INPUT_RECEIPT,
    DG_MSG_OUTPUT,
    DG_MSG_OUTPUT_RECEIPT,
    DG_MSG_SKIPPED,
    /* A bag of tasks, between the master and a slave. */
    DG_MSG_BRIEF,
    DG_MSG_GRANT,
    DG_MSG_RECALL,
    DG_MSG_RESULTS,
    DG_MSG_STORED,
    DG_MSG_CLOSE,
    /* A task or a rank, between its slave and the master. */
    DG_MSG_CHECKPOINT,
    DG_MSG_KEPT,
    /* A gang, between the master and its slaves. */
    DG_MSG_LAUNCH,
    DG_MSG_EXITED,
    DG_MSG_HOLD,
    DG_MSG_EVICTED,
    DG_MSG_REPLAY,
    DG_MSG_STOP,
    DG_MSG_FINISHED,
    DG_MSG_RELEASE,
    /* A job, between its ranks and the master, by way of their slaves. */
    DG_MSG_JOINED,
    DG_MSG_CARDS,
    DG_MSG_FINALIZING,
    DG_MSG_FINALIZED,
    DG_MSG_ABORTED,
    DG_MSG_SILENCE,
    DG_MSG_CONNECTIONS,
    /* Performance agents: from a rank to its slave, on to the master, and back to the rank. */
    DG_MSG_SUMMARY,
    DG_MSG_DIGEST,
    DG_MSG_ADVICE,
    /* Files. */
    DG_MSG_FETCH,
    DG_MSG_CHUNK,
    DG_MSG_MISMATCH,
    /* A slave's life. */
    DG_MSG_HELLO,
    DG_MSG_WELCOME,
    DG_MSG_CONDITION,
    DG_MSG_MOVED,
    DG_MSG_MEASURE,
    DG_MSG_MEASURED,
    DG_MSG_PROBE,
    DG_MSG_BALLAST,
    /* An examination of the pool. */
    DG_MSG_TRIAL,
    DG_MSG_PING,
    DG_MSG_PONG,
    DG_MSG_FILLER,
    DG_MSG_TRIED,
    /* Within one slave. */
    DG_MSG_SITE,
    DG_MSG_GO,
    DG_MSG_INIT,
    DG_MSG_SETUP,

    DG_MESSAGE_TYPES,
};

/* Part of a file. */
struct dg_extent {
    const char *hash;
    uint64_t offset;
    unsigned size;
    const char *problem; /* in a chunk: why it has no payload */
};

/* What a job's keeper and its ranks must know of their slave. */
struct dg_site {
    const char *slave;
    const char *folder, *cache; /* NULL to run in the slave's own folder and environment */
    const char *listen, *relay_card;
    unsigned first_port, last_port;
    const char *sandbox; /* the text of the plan, or NULL */
    unsigned keeper;     /* its number among the job's */
};

struct dg_seated_rank {
    unsigned rank, bell_fd;
};

struct dg_seats {
    DG_ITEMS(struct dg_seated_rank);
};

struct dg_setup {
    unsigned size;
    const char *slave, *realm, *listen, *relay_card, *relay_pass;
    unsigned first_port, last_port, patience_ms, memory_fd;
    enum dg_transport transport;
    enum dg_compression compression;
    struct dg_seats seats;
};

struct dg_message {
    union {
        struct dg_login login;
        struct dg_invite invite;
        struct dg_revoke revoke;
        struct dg_wait wait;
        struct dg_remove remove;
        struct dg_job_query jobs;
        struct dg_task_query tasks;
        struct dg_log_query logs;
        struct dg_reply reply;
        struct dg_refusal error;
        struct dg_run run, submit, dry_run, brief;
        struct dg_waiting waiting;
        struct dg_started started;
        struct dg_ended failing, restarting, ended;
        struct dg_signalling signal;
        struct dg_input input;
        struct dg_output output;
        struct dg_receipt receipt;
        struct dg_skipped skipped;
        struct dg_grant grant;
        struct dg_recall recall;
        struct dg_results results;
        struct dg_stored stored;
        struct dg_checkpoint checkpoint, kept;
        struct dg_launch launch;
        struct dg_hold hold;
        struct dg_stop stop, cancel;
        struct dg_exited exited;
        struct dg_finished finished;
        struct dg_address_card joined, moved;
        struct dg_cards cards;
        struct dg_aborted aborted;
        struct dg_silence silence;
        struct dg_connections connections;
        struct dg_finalizing finalizing;
        struct dg_tune tune;
        struct dg_summary summary;
        struct dg_digest digest;
        struct dg_advice advice;
        struct dg_extent fetch, chunk, mismatch;
        struct dg_hello hello;
        struct dg_welcome welcome;
        struct dg_condition condition;
        struct dg_measure measure;
        struct dg_measured measured;
        struct dg_probe probe;
        struct dg_ballast ballast;
        struct dg_doctor doctor;
        struct dg_examining examining;
        struct dg_link_trial link_trial;
        struct dg_ping ping;
        struct dg_pong pong;
        struct dg_tried tried;
        struct dg_site site;
        struct dg_setup setup;
    };
    enum dg_message_type type;
    unsigned version; /* set by the encoder */
    /* What the message is about, where that applies. */
    uint64_t job;
    unsigned attempt, rank; /* in a bag, `rank` is the task's index */
    /* Raw bytes that follow the XML. In a decoded message they point into the input. */
    const void *payload;
    size_t payload_size;
    /* Owns a decoded message's texts and lists. Free it, or take it to keep them. */
    struct dg_arena arena;
};

const char *dg_message_name(enum dg_message_type type);
const struct dg_schema *dg_message_schema(enum dg_message_type type);
unsigned dg_message_lane(enum dg_message_type type);

/* Appends the XML and, if there is a payload, a NUL and the payload. -ENOMEM or -EMSGSIZE. */
int dg_message_encode(const struct dg_message *message, struct dg_buffer *out);

/* After a failure there is nothing to free.
 *   -ENOMSG           a kind of message that this version does not know
 *   -EPROTONOSUPPORT  a later version of the protocol
 *   -EINVAL, -ENOMEM */
int dg_message_decode(struct dg_message *message, const void *data, size_t size,
                      struct dg_error *error);
int dg_message_from_xml(struct dg_message *message, const struct dg_xml *root,
                        struct dg_error *error);

#endif

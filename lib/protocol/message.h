/* The control messages. docs/control-protocol.md says who sends each, and when. */
#ifndef DESKGRID_PROTOCOL_MESSAGE_H
#define DESKGRID_PROTOCOL_MESSAGE_H

#include "protocol/records.h"

enum {
    /* Goes up only for a change that an older peer could not safely ignore. */
    DG_PROTOCOL_VERSION = 1,
    DG_MESSAGE_LIMIT = 16 * 1024 * 1024,
    /* A client reads no more input while this much is unconfirmed. */
    DG_INPUT_WINDOW = 256 * 1024,
};

#define DG_MESSAGE_LIMITS "16 MiB, or about 262,000 arguments, variables and files"

enum dg_message_type {
    /* Requests to the master, and their answers. */
    DG_MSG_LOGIN,
    DG_MSG_INVITE,
    DG_MSG_SLAVES,
    DG_MSG_LATENCY,
    DG_MSG_JOBS,
    DG_MSG_STATUS,
    DG_MSG_CANCEL,
    DG_MSG_REPLY,
    DG_MSG_ERROR,
    /* A job, between its client and the master. */
    DG_MSG_RUN,
    DG_MSG_ACCEPTED,
    DG_MSG_WAITING,
    DG_MSG_STARTED,
    DG_MSG_FAILING,
    DG_MSG_ENDED,
    /* A job, between its client and its slaves, by way of the master. */
    DG_MSG_SIGNAL,
    DG_MSG_INPUT,
    DG_MSG_INPUT_RECEIPT,
    DG_MSG_OUTPUT,
    DG_MSG_OUTPUT_RECEIPT,
    DG_MSG_SKIPPED,
    /* A job, between the master and its slaves. */
    DG_MSG_LAUNCH,
    DG_MSG_EXITED,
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
    /* Files. */
    DG_MSG_FETCH,
    DG_MSG_CHUNK,
    DG_MSG_MISMATCH,
    /* A slave's life. */
    DG_MSG_HELLO,
    DG_MSG_WELCOME,
    DG_MSG_MOVED,
    DG_MSG_MEASURE,
    DG_MSG_MEASURED,
    DG_MSG_PROBE,
    /* Within one slave. */
    DG_MSG_SITE,
    DG_MSG_GO,
    DG_MSG_INIT,
    DG_MSG_SETUP,

    DG_MESSAGE_TYPES,
};

enum dg_signal {
    DG_SIGNAL_INTERRUPT,
    DG_SIGNAL_TERMINATE,
};

/* How far a rank has come. */
enum dg_stage {
    DG_STAGE_PLAIN,
    DG_STAGE_INITIALIZED,
    DG_STAGE_FINALIZED,
};

struct dg_login {
    const char *secret;
};

struct dg_invite {
    enum dg_role role;
    const char *name;
};

struct dg_reply {
    const char *token, *user;
    struct dg_slave_views slaves;
    struct dg_latency_views latencies;
    struct dg_job_views jobs;
};

struct dg_refusal {
    const char *text;
    bool bad_input; /* the request itself is at fault */
};

struct dg_run {
    struct dg_job_spec spec;
};

struct dg_started {
    struct dg_rank_views ranks;
};

struct dg_ended {
    enum dg_job_state state;
    unsigned exit_status;
    const char *reason;
    struct dg_files outputs;
};

struct dg_signalling {
    enum dg_signal signal;
};

struct dg_output {
    bool is_stderr;
    unsigned receipt; /* if not 0, the client sends it back once it has written the payload */
};

struct dg_receipt {
    unsigned bytes;
};

struct dg_skipped {
    const char *problem; /* names an output that cannot be brought back */
};

struct dg_stop {
    bool discard; /* nobody is left to want the outputs */
};

struct dg_launch {
    const char *relay_pass;
    struct dg_job_spec spec;
    struct dg_rank_views ranks; /* those that this slave is to run */
};

struct dg_exited {
    unsigned status;
    unsigned signal; /* that killed it, or 0 */
    enum dg_stage stage;
};

struct dg_finished {
    unsigned exits;      /* how many <exited> were sent; they travel on another lane */
    const char *problem; /* what went wrong on the slave itself */
    struct dg_files outputs;
};

struct dg_address_card {
    const char *card;
};

struct dg_cards {
    struct dg_texts cards;
};

struct dg_aborted {
    unsigned status;
    const char *cause; /* continues "rank 3 on slave a ..." */
};

struct dg_silence {
    unsigned peer;
};

struct dg_connections {
    struct dg_connection_views connections;
};

/* Part of a file. */
struct dg_extent {
    const char *hash;
    uint64_t offset;
    unsigned size;
    const char *problem; /* in a chunk: why it has no payload */
};

struct dg_hello {
    const char *secret; /* of a token, to join */
    const char *name;   /* if the owner chose one */
    const char *host, *card;
    unsigned slots;
    bool dedicated;
};

struct dg_welcome {
    const char *name, *relay_pass;
};

struct dg_measure {
    uint64_t slave;
    const char *card;
    bool lead;
};

struct dg_measured {
    uint64_t slave, rtt_ns;
    unsigned samples;
    bool done;
};

struct dg_probe {
    unsigned step; /* 1, 2 or 3 */
    uint64_t round;
    uint64_t held_ns; /* from the arrival of the previous step to the sending of this one */
    bool warm_up;
};

/* What a job's keeper and its ranks must know of their slave. */
struct dg_site {
    const char *slave;
    const char *folder, *cache; /* NULL to run in the slave's own folder and environment */
    const char *listen, *relay_card;
    unsigned first_port, last_port;
    bool low_priority;
};

struct dg_seat {
    unsigned rank, bell_fd;
};

struct dg_seats {
    DG_ITEMS(struct dg_seat);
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
        struct dg_reply reply;
        struct dg_refusal error;
        struct dg_run run;
        struct dg_started started;
        struct dg_ended failing, ended;
        struct dg_signalling signal;
        struct dg_output output;
        struct dg_receipt receipt;
        struct dg_skipped skipped;
        struct dg_launch launch;
        struct dg_stop stop, cancel;
        struct dg_exited exited;
        struct dg_finished finished;
        struct dg_address_card joined, moved;
        struct dg_cards cards;
        struct dg_aborted aborted;
        struct dg_silence silence;
        struct dg_connections connections;
        struct dg_extent fetch, chunk, mismatch;
        struct dg_hello hello;
        struct dg_welcome welcome;
        struct dg_measure measure;
        struct dg_measured measured;
        struct dg_probe probe;
        struct dg_site site;
        struct dg_setup setup;
    };
    enum dg_message_type type;
    unsigned version; /* set by the encoder */
    /* What the message is about, where that applies. */
    uint64_t job;
    unsigned attempt, rank;
    /* Raw bytes that follow the XML. In a decoded message they point into the input. */
    const void *payload;
    size_t payload_size;
    /* Owns a decoded message's texts and lists. Free it, or take it to keep them. */
    struct dg_arena arena;
};

extern const struct dg_schema dg_reply_schema;

const char *dg_message_name(enum dg_message_type type);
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

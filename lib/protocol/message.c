#include "protocol/message.h"

#include <errno.h>
#include <string.h>

#include "postoffice/names.h"
#include "postoffice/xml_reader.h"
#include "protocol/schema_table.h"

enum lane {
    CONTROL_LANE,
    OUTPUT_LANE, /* with whatever must stay in order with the output */
    FILE_LANE,
    PROBE_LANE = DG_FIRST_LOSSY_LANE,
};

static const char *const signal_names[] = {"interrupt", "terminate", NULL};
static const char *const stage_names[] = {"plain", "initialized", "finalized", NULL};

/* clang-format off */
static const struct dg_schema envelope = SCHEMA(dg_message,
    NUMBER(dg_message, version),
    SPARSE_NUMBER(dg_message, job),
    SPARSE_NUMBER(dg_message, attempt),
    SPARSE_NUMBER(dg_message, rank));

static const struct dg_schema empty = {0, (const struct dg_field[]){{0}}};

static const struct dg_schema login = SCHEMA(dg_login,
    TEXT(dg_login, secret));

static const struct dg_schema invite = SCHEMA(dg_invite,
    CHOICE(dg_invite, role, dg_role_names),
    OPTIONAL_TEXT(dg_invite, name));

const struct dg_schema dg_reply_schema = SCHEMA(dg_reply,
    OPTIONAL_TEXT(dg_reply, token),
    OPTIONAL_TEXT(dg_reply, user),
    RECORDS(dg_reply, slaves, "slave", dg_slave_view_schema),
    RECORDS(dg_reply, latencies, "latency", dg_latency_view_schema),
    RECORDS(dg_reply, jobs, "job", dg_job_view_schema));

static const struct dg_schema refusal = SCHEMA(dg_refusal,
    TEXT(dg_refusal, text),
    FLAG(dg_refusal, bad_input));

static const struct dg_schema run = SCHEMA(dg_run,
    RECORD(dg_run, spec, "job", dg_job_spec_schema));

static const struct dg_schema started = SCHEMA(dg_started,
    RECORDS(dg_started, ranks, "rank", dg_rank_view_schema));

static const struct dg_schema ended = SCHEMA(dg_ended,
    CHOICE(dg_ended, state, dg_job_state_names),
    NUMBER(dg_ended, exit_status),
    OPTIONAL_TEXT(dg_ended, reason),
    RECORDS(dg_ended, outputs, "file", dg_file_schema));

static const struct dg_schema signalling = SCHEMA(dg_signalling,
    CHOICE(dg_signalling, signal, signal_names));

static const struct dg_schema output = SCHEMA(dg_output,
    FLAG(dg_output, is_stderr),
    SPARSE_NUMBER(dg_output, receipt));

static const struct dg_schema receipt = SCHEMA(dg_receipt,
    NUMBER(dg_receipt, bytes));

static const struct dg_schema launch = SCHEMA(dg_launch,
    OPTIONAL_TEXT(dg_launch, relay_pass),
    RECORD(dg_launch, spec, "job", dg_job_spec_schema),
    RECORDS(dg_launch, ranks, "rank", dg_rank_view_schema));

static const struct dg_schema exited = SCHEMA(dg_exited,
    NUMBER(dg_exited, status),
    SPARSE_NUMBER(dg_exited, signal),
    CHOICE(dg_exited, stage, stage_names));

static const struct dg_schema skipped = SCHEMA(dg_skipped,
    TEXT(dg_skipped, problem));

static const struct dg_schema stop = SCHEMA(dg_stop,
    FLAG(dg_stop, discard));

static const struct dg_schema finished = SCHEMA(dg_finished,
    NUMBER(dg_finished, exits),
    OPTIONAL_TEXT(dg_finished, problem),
    RECORDS(dg_finished, outputs, "file", dg_file_schema));

static const struct dg_schema card = SCHEMA(dg_address_card,
    TEXT(dg_address_card, card));

static const struct dg_schema cards = SCHEMA(dg_cards,
    TEXTS(dg_cards, cards, "card"));

static const struct dg_schema aborted = SCHEMA(dg_aborted,
    NUMBER(dg_aborted, status),
    TEXT(dg_aborted, cause));

static const struct dg_schema silence = SCHEMA(dg_silence,
    NUMBER(dg_silence, peer));

static const struct dg_schema connections = SCHEMA(dg_connections,
    RECORDS(dg_connections, connections, "connection", dg_connection_view_schema));

static const struct dg_schema extent = SCHEMA(dg_extent,
    TEXT(dg_extent, hash),
    NUMBER(dg_extent, offset),
    NUMBER(dg_extent, size),
    OPTIONAL_TEXT(dg_extent, problem));

static const struct dg_schema hello = SCHEMA(dg_hello,
    OPTIONAL_TEXT(dg_hello, secret),
    OPTIONAL_TEXT(dg_hello, name),
    TEXT(dg_hello, host),
    TEXT(dg_hello, card),
    NUMBER(dg_hello, slots),
    FLAG(dg_hello, dedicated));

static const struct dg_schema welcome = SCHEMA(dg_welcome,
    TEXT(dg_welcome, name),
    OPTIONAL_TEXT(dg_welcome, relay_pass));

static const struct dg_schema measure = SCHEMA(dg_measure,
    NUMBER(dg_measure, slave),
    TEXT(dg_measure, card),
    FLAG(dg_measure, lead));

static const struct dg_schema measured = SCHEMA(dg_measured,
    NUMBER(dg_measured, slave),
    NUMBER(dg_measured, rtt_ns),
    NUMBER(dg_measured, samples),
    FLAG(dg_measured, done));

static const struct dg_schema probe = SCHEMA(dg_probe,
    NUMBER(dg_probe, step),
    NUMBER(dg_probe, round),
    SPARSE_NUMBER(dg_probe, held_ns),
    FLAG(dg_probe, warm_up));

static const struct dg_schema site = SCHEMA(dg_site,
    TEXT(dg_site, slave),
    OPTIONAL_TEXT(dg_site, folder),
    OPTIONAL_TEXT(dg_site, cache),
    OPTIONAL_TEXT(dg_site, listen),
    TEXT(dg_site, relay_card),
    SPARSE_NUMBER(dg_site, first_port),
    SPARSE_NUMBER(dg_site, last_port),
    FLAG(dg_site, low_priority));

static const struct dg_schema seat = SCHEMA(dg_seat,
    NUMBER(dg_seat, rank),
    NUMBER(dg_seat, bell_fd));

static const struct dg_schema setup = SCHEMA(dg_setup,
    NUMBER(dg_setup, size),
    TEXT(dg_setup, slave),
    TEXT(dg_setup, realm),
    OPTIONAL_TEXT(dg_setup, listen),
    OPTIONAL_TEXT(dg_setup, relay_card),
    OPTIONAL_TEXT(dg_setup, relay_pass),
    SPARSE_NUMBER(dg_setup, first_port),
    SPARSE_NUMBER(dg_setup, last_port),
    NUMBER(dg_setup, patience_ms),
    SPARSE_NUMBER(dg_setup, memory_fd),
    CHOICE(dg_setup, transport, dg_transport_names),
    CHOICE(dg_setup, compression, dg_compression_names),
    RECORDS(dg_setup, seats, "seat", seat));
/* clang-format on */

/* Each schema describes a member of the union, which is at the start of the message. */
static const struct {
    const char *name;
    const struct dg_schema *schema;
    enum lane lane;
} kinds[DG_MESSAGE_TYPES] = {
    [DG_MSG_LOGIN] = {"login", &login, CONTROL_LANE},
    [DG_MSG_INVITE] = {"invite", &invite, CONTROL_LANE},
    [DG_MSG_SLAVES] = {"slaves", &empty, CONTROL_LANE},
    [DG_MSG_LATENCY] = {"latency", &empty, CONTROL_LANE},
    [DG_MSG_JOBS] = {"jobs", &empty, CONTROL_LANE},
    [DG_MSG_STATUS] = {"status", &empty, CONTROL_LANE},
    [DG_MSG_CANCEL] = {"cancel", &stop, CONTROL_LANE},
    [DG_MSG_REPLY] = {"reply", &dg_reply_schema, CONTROL_LANE},
    [DG_MSG_ERROR] = {"error", &refusal, CONTROL_LANE},
    [DG_MSG_RUN] = {"run", &run, CONTROL_LANE},
    [DG_MSG_ACCEPTED] = {"accepted", &empty, OUTPUT_LANE},
    [DG_MSG_WAITING] = {"waiting", &empty, OUTPUT_LANE},
    [DG_MSG_STARTED] = {"started", &started, OUTPUT_LANE},
    [DG_MSG_FAILING] = {"failing", &ended, OUTPUT_LANE},
    [DG_MSG_ENDED] = {"ended", &ended, OUTPUT_LANE},
    [DG_MSG_SIGNAL] = {"signal", &signalling, CONTROL_LANE},
    [DG_MSG_INPUT] = {"input", &empty, CONTROL_LANE},
    [DG_MSG_INPUT_RECEIPT] = {"input-receipt", &receipt, CONTROL_LANE},
    [DG_MSG_OUTPUT] = {"output", &output, OUTPUT_LANE},
    [DG_MSG_OUTPUT_RECEIPT] = {"output-receipt", &receipt, CONTROL_LANE},
    [DG_MSG_SKIPPED] = {"skipped", &skipped, OUTPUT_LANE},
    [DG_MSG_LAUNCH] = {"launch", &launch, CONTROL_LANE},
    [DG_MSG_EXITED] = {"exited", &exited, CONTROL_LANE},
    [DG_MSG_STOP] = {"stop", &stop, CONTROL_LANE},
    [DG_MSG_FINISHED] = {"finished", &finished, OUTPUT_LANE},
    [DG_MSG_RELEASE] = {"release", &empty, CONTROL_LANE},
    [DG_MSG_JOINED] = {"joined", &card, CONTROL_LANE},
    [DG_MSG_CARDS] = {"cards", &cards, CONTROL_LANE},
    [DG_MSG_FINALIZING] = {"finalizing", &empty, CONTROL_LANE},
    [DG_MSG_FINALIZED] = {"finalized", &empty, CONTROL_LANE},
    [DG_MSG_ABORTED] = {"aborted", &aborted, CONTROL_LANE},
    [DG_MSG_SILENCE] = {"silence", &silence, CONTROL_LANE},
    [DG_MSG_CONNECTIONS] = {"connections", &connections, CONTROL_LANE},
    [DG_MSG_FETCH] = {"fetch", &extent, CONTROL_LANE},
    [DG_MSG_MISMATCH] = {"mismatch", &extent, CONTROL_LANE},
    [DG_MSG_CHUNK] = {"chunk", &extent, FILE_LANE},
    [DG_MSG_HELLO] = {"hello", &hello, CONTROL_LANE},
    [DG_MSG_WELCOME] = {"welcome", &welcome, CONTROL_LANE},
    [DG_MSG_MOVED] = {"moved", &card, CONTROL_LANE},
    [DG_MSG_MEASURE] = {"measure", &measure, CONTROL_LANE},
    [DG_MSG_MEASURED] = {"measured", &measured, CONTROL_LANE},
    [DG_MSG_PROBE] = {"probe", &probe, PROBE_LANE},
    [DG_MSG_SITE] = {"site", &site, CONTROL_LANE},
    [DG_MSG_GO] = {"go", &empty, CONTROL_LANE},
    [DG_MSG_INIT] = {"init", &empty, CONTROL_LANE},
    [DG_MSG_SETUP] = {"setup", &setup, CONTROL_LANE},
};

const char *dg_message_name(enum dg_message_type type)
{
    return kinds[type].name;
}

unsigned dg_message_lane(enum dg_message_type type)
{
    return kinds[type].lane;
}

int dg_message_encode(const struct dg_message *message, struct dg_buffer *out)
{
    const size_t start = out->size;
    struct dg_message stamped = *message;

    stamped.version = DG_PROTOCOL_VERSION;
    dg_record_write_xml(out, kinds[message->type].name, kinds[message->type].schema, &envelope,
                        &stamped);
    if (message->payload_size > 0) {
        dg_buffer_append(out, "", 1);
        dg_buffer_append(out, message->payload, message->payload_size);
    }
    if (out->failed)
        return -ENOMEM;
    return out->size - start > DG_MESSAGE_LIMIT ? -EMSGSIZE : 0;
}

int dg_message_from_xml(struct dg_message *message, const struct dg_xml *root,
                        struct dg_error *error)
{
    memset(message, 0, sizeof *message);

    int rc = dg_record_read(&envelope, root, message, &message->arena, error);
    if (rc < 0)
        return rc;
    if (message->version > DG_PROTOCOL_VERSION)
        return dg_error_set(error, -EPROTONOSUPPORT,
                            "version %u of the control protocol met version %d: upgrade the older "
                            "deskgrid",
                            message->version, DG_PROTOCOL_VERSION);

    while (strcmp(kinds[message->type].name, dg_xml_name(root)) != 0)
        if (++message->type == DG_MESSAGE_TYPES)
            return dg_error_set(error, -ENOMSG, "<%.40s> is unknown to deskgrid " DG_VERSION,
                                dg_xml_name(root));
    rc = dg_record_read(kinds[message->type].schema, root, message, &message->arena, error);
    if (rc < 0)
        dg_arena_free(&message->arena);
    return rc;
}

int dg_message_decode(struct dg_message *message, const void *data, size_t size,
                      struct dg_error *error)
{
    const size_t xml_size = strnlen(data, size);
    struct dg_xml *root;

    int rc = dg_xml_parse(&root, data, xml_size, error);
    if (rc < 0)
        return rc;
    rc = dg_message_from_xml(message, root, error);
    dg_xml_free(root);
    if (rc == 0 && xml_size < size) {
        message->payload = (const char *)data + xml_size + 1;
        message->payload_size = size - xml_size - 1;
    }
    return rc;
}

#include "protocol/message.h"

#include <errno.h>
#include <string.h>

#include "postoffice/names.h"
#include "postoffice/xml_reader.h"
#include "protocol/schema_table.h"

enum {
    ELEMENT_LIMIT = 262144, /* of <deskgrid/xml.h> */
};

enum lane {
    CONTROL_LANE,
    OUTPUT_LANE, /* with whatever must stay in order with the output */
    FILE_LANE,
    PROBE_LANE = DG_FIRST_LOSSY_LANE,
};

/* clang-format off */
static const struct dg_schema envelope = SCHEMA(dg_message,
    NUMBER(dg_message, version),
    SPARSE_NUMBER(dg_message, job),
    SPARSE_NUMBER(dg_message, attempt),
    SPARSE_NUMBER(dg_message, rank));

static const struct dg_schema empty = {0, (const struct dg_field[]){{0}}};

static const struct dg_schema extent = SCHEMA(dg_extent,
    TEXT(dg_extent, hash),
    NUMBER(dg_extent, offset),
    NUMBER(dg_extent, size),
    OPTIONAL_TEXT(dg_extent, problem));

static const struct dg_schema site = SCHEMA(dg_site,
    TEXT(dg_site, slave),
    OPTIONAL_TEXT(dg_site, folder),
    OPTIONAL_TEXT(dg_site, cache),
    OPTIONAL_TEXT(dg_site, listen),
    TEXT(dg_site, relay_card),
    SPARSE_NUMBER(dg_site, first_port),
    SPARSE_NUMBER(dg_site, last_port),
    OPTIONAL_TEXT(dg_site, sandbox),
    NUMBER(dg_site, keeper));

static const struct dg_schema seat = SCHEMA(dg_seated_rank,
    NUMBER(dg_seated_rank, rank),
    NUMBER(dg_seated_rank, bell_fd));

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
    [DG_MSG_LOGIN] = {"login", &dg_login_schema, CONTROL_LANE},
    [DG_MSG_INVITE] = {"invite", &dg_invite_schema, CONTROL_LANE},
    [DG_MSG_MEMBERS] = {"members", &empty, CONTROL_LANE},
    [DG_MSG_REVOKE] = {"revoke", &dg_revoke_schema, CONTROL_LANE},
    [DG_MSG_SLAVES] = {"slaves", &empty, CONTROL_LANE},
    [DG_MSG_LATENCY] = {"latency", &empty, CONTROL_LANE},
    [DG_MSG_JOBS] = {"jobs", &dg_job_query_schema, CONTROL_LANE},
    [DG_MSG_STATUS] = {"status", &empty, CONTROL_LANE},
    [DG_MSG_CANCEL] = {"cancel", &dg_stop_schema, CONTROL_LANE},
    [DG_MSG_SUBMIT] = {"submit", &dg_run_schema, CONTROL_LANE},
    [DG_MSG_WAIT] = {"wait", &dg_wait_schema, CONTROL_LANE},
    [DG_MSG_WHY] = {"why", &empty, CONTROL_LANE},
    [DG_MSG_RETRY] = {"retry", &empty, CONTROL_LANE},
    [DG_MSG_REMOVE] = {"remove", &dg_remove_schema, CONTROL_LANE},
    [DG_MSG_TASKS] = {"tasks", &dg_task_query_schema, CONTROL_LANE},
    [DG_MSG_LOGS] = {"logs", &dg_log_query_schema, CONTROL_LANE},
    [DG_MSG_USAGE] = {"usage", &empty, CONTROL_LANE},
    [DG_MSG_DASHBOARD] = {"dashboard", &empty, CONTROL_LANE},
    [DG_MSG_DRY_RUN] = {"dry-run", &dg_run_schema, CONTROL_LANE},
    [DG_MSG_TUNE] = {"tune", &dg_tune_schema, CONTROL_LANE},
    [DG_MSG_DOCTOR] = {"doctor", &dg_doctor_schema, CONTROL_LANE},
    [DG_MSG_EXAMINING] = {"examining", &dg_examining_schema, CONTROL_LANE},
    [DG_MSG_REPLY] = {"reply", &dg_reply_schema, CONTROL_LANE},
    [DG_MSG_ERROR] = {"error", &dg_refusal_schema, CONTROL_LANE},
    [DG_MSG_RUN] = {"run", &dg_run_schema, CONTROL_LANE},
    [DG_MSG_ATTACH] = {"attach", &empty, CONTROL_LANE},
    [DG_MSG_ACCEPTED] = {"accepted", &empty, OUTPUT_LANE},
    [DG_MSG_WAITING] = {"waiting", &dg_waiting_schema, OUTPUT_LANE},
    [DG_MSG_STARTED] = {"started", &dg_started_schema, OUTPUT_LANE},
    [DG_MSG_FAILING] = {"failing", &dg_ended_schema, OUTPUT_LANE},
    [DG_MSG_RESTARTING] = {"restarting", &dg_ended_schema, OUTPUT_LANE},
    [DG_MSG_ENDED] = {"ended", &dg_ended_schema, OUTPUT_LANE},
    [DG_MSG_SIGNAL] = {"signal", &dg_signalling_schema, CONTROL_LANE},
    [DG_MSG_INPUT] = {"input", &dg_input_schema, CONTROL_LANE},
    [DG_MSG_INPUT_RECEIPT] = {"input-receipt", &dg_receipt_schema, CONTROL_LANE},
    [DG_MSG_OUTPUT] = {"output", &dg_output_schema, OUTPUT_LANE},
    [DG_MSG_OUTPUT_RECEIPT] = {"output-receipt", &dg_receipt_schema, CONTROL_LANE},
    [DG_MSG_SKIPPED] = {"skipped", &dg_skipped_schema, OUTPUT_LANE},
    [DG_MSG_BRIEF] = {"brief", &dg_run_schema, CONTROL_LANE},
    [DG_MSG_GRANT] = {"grant", &dg_grant_schema, CONTROL_LANE},
    [DG_MSG_RECALL] = {"recall", &dg_recall_schema, CONTROL_LANE},
    [DG_MSG_RESULTS] = {"results", &dg_results_schema, OUTPUT_LANE},
    [DG_MSG_STORED] = {"stored", &dg_stored_schema, CONTROL_LANE},
    [DG_MSG_CLOSE] = {"close", &empty, CONTROL_LANE},
    [DG_MSG_CHECKPOINT] = {"checkpoint", &dg_checkpoint_schema, OUTPUT_LANE},
    [DG_MSG_KEPT] = {"kept", &dg_checkpoint_schema, CONTROL_LANE},
    [DG_MSG_LAUNCH] = {"launch", &dg_launch_schema, CONTROL_LANE},
    [DG_MSG_EXITED] = {"exited", &dg_exited_schema, CONTROL_LANE},
    [DG_MSG_HOLD] = {"hold", &dg_hold_schema, CONTROL_LANE},
    [DG_MSG_EVICTED] = {"evicted", &empty, CONTROL_LANE},
    [DG_MSG_REPLAY] = {"replay", &empty, CONTROL_LANE},
    [DG_MSG_STOP] = {"stop", &dg_stop_schema, CONTROL_LANE},
    [DG_MSG_FINISHED] = {"finished", &dg_finished_schema, OUTPUT_LANE},
    [DG_MSG_RELEASE] = {"release", &empty, CONTROL_LANE},
    [DG_MSG_JOINED] = {"joined", &dg_address_card_schema, CONTROL_LANE},
    [DG_MSG_CARDS] = {"cards", &dg_cards_schema, CONTROL_LANE},
    [DG_MSG_FINALIZING] = {"finalizing", &dg_finalizing_schema, CONTROL_LANE},
    [DG_MSG_FINALIZED] = {"finalized", &empty, CONTROL_LANE},
    [DG_MSG_ABORTED] = {"aborted", &dg_aborted_schema, CONTROL_LANE},
    [DG_MSG_SILENCE] = {"silence", &dg_silence_schema, CONTROL_LANE},
    [DG_MSG_CONNECTIONS] = {"connections", &dg_connections_schema, CONTROL_LANE},
    [DG_MSG_SUMMARY] = {"summary", &dg_summary_schema, CONTROL_LANE},
    [DG_MSG_DIGEST] = {"digest", &dg_digest_schema, CONTROL_LANE},
    [DG_MSG_ADVICE] = {"advice", &dg_advice_schema, CONTROL_LANE},
    [DG_MSG_FETCH] = {"fetch", &extent, CONTROL_LANE},
    [DG_MSG_MISMATCH] = {"mismatch", &extent, CONTROL_LANE},
    [DG_MSG_CHUNK] = {"chunk", &extent, FILE_LANE},
    [DG_MSG_HELLO] = {"hello", &dg_hello_schema, CONTROL_LANE},
    [DG_MSG_WELCOME] = {"welcome", &dg_welcome_schema, CONTROL_LANE},
    [DG_MSG_CONDITION] = {"condition", &dg_condition_schema, CONTROL_LANE},
    [DG_MSG_MOVED] = {"moved", &dg_address_card_schema, CONTROL_LANE},
    [DG_MSG_MEASURE] = {"measure", &dg_measure_schema, CONTROL_LANE},
    [DG_MSG_MEASURED] = {"measured", &dg_measured_schema, CONTROL_LANE},
    [DG_MSG_PROBE] = {"probe", &dg_probe_schema, PROBE_LANE},
    [DG_MSG_BALLAST] = {"ballast", &dg_ballast_schema, FILE_LANE},
    [DG_MSG_TRIAL] = {"try", &dg_link_trial_schema, CONTROL_LANE},
    [DG_MSG_PING] = {"ping", &dg_ping_schema, PROBE_LANE},
    [DG_MSG_PONG] = {"pong", &dg_pong_schema, PROBE_LANE},
    [DG_MSG_FILLER] = {"filler", &empty, FILE_LANE},
    [DG_MSG_TRIED] = {"tried", &dg_tried_schema, CONTROL_LANE},
    [DG_MSG_SITE] = {"site", &site, CONTROL_LANE},
    [DG_MSG_GO] = {"go", &empty, CONTROL_LANE},
    [DG_MSG_INIT] = {"init", &empty, CONTROL_LANE},
    [DG_MSG_SETUP] = {"setup", &setup, CONTROL_LANE},
};

const char *dg_message_name(enum dg_message_type type)
{
    return kinds[type].name;
}

const struct dg_schema *dg_message_schema(enum dg_message_type type)
{
    return kinds[type].schema;
}

unsigned dg_message_lane(enum dg_message_type type)
{
    return kinds[type].lane;
}

/* In XML that we wrote, every '<' starts a tag. */
static size_t count_elements(const char *xml)
{
    size_t count = 0;

    for (; (xml = strchr(xml, '<')); xml++)
        count += xml[1] != '/';
    return count;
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

    const size_t size = out->size - start;
    const bool is_too_large =
        size > DG_MESSAGE_LIMIT ||
        (size > ELEMENT_LIMIT && count_elements(out->data + start) > ELEMENT_LIMIT);
    return is_too_large ? -EMSGSIZE : 0;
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

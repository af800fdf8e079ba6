#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "commands/commands.h"
#include "commands/common.h"
#include "commands/own_diagnosis.h"
#include "views/status_line.h"
#include "views/views.h"

#define LOG_INTERVAL_NS (5 * DG_SECOND) /* of progress, where no line can be redrawn */

struct doctor {
    bool as_json, as_xml, is_quiet;
    uint64_t time_ms;

    struct dg_client *client;
    struct dg_message reply;
    struct dg_status_line line;
    uint64_t next_log_ns;
};

static void show_progress(struct doctor *doctor, const struct dg_examining *progress)
{
    char text[80];

    snprintf(text, sizeof text, "trying links: %" PRIu64 " of %" PRIu64, progress->done,
             progress->total);
    if (dg_is_screen(STDERR_FILENO)) {
        dg_status_line_show(&doctor->line, text);
    } else if (progress->total > 0 && dg_now_ns() >= doctor->next_log_ns) {
        dg_log("%s", text);
        doctor->next_log_ns = dg_now_ns() + LOG_INTERVAL_NS;
    }
}

static void hear(void *context, struct dg_message *message)
{
    struct doctor *doctor = context;

    if (message->type == DG_MSG_EXAMINING)
        show_progress(doctor, &message->examining);
    if (message->type != DG_MSG_REPLY)
        return;
    doctor->reply.reply = message->reply;
    doctor->reply.arena = dg_arena_take(&message->arena);
    dg_loop_stop(&doctor->client->loop);
}

static int print_diagnosis(const struct doctor *doctor, struct dg_error *error)
{
    const struct dg_diagnosis *diagnosis = &doctor->reply.reply.diagnosis;
    struct dg_buffer text = {0};

    if (doctor->as_xml) {
        dg_message_encode(&doctor->reply, &text);
    } else if (doctor->as_json) {
        dg_record_write_json(&text, &dg_diagnosis_schema, diagnosis);
        dg_buffer_printf(&text, "\n");
    } else {
        dg_write_diagnosis(&text, diagnosis);
    }

    const int rc = dg_print(&text, error);
    return rc == 0 && diagnosis->problems > 0 ? dg_error_told(error, -ECANCELED) : rc;
}

static int examine(struct dg_client *client, void *context, struct dg_error *error)
{
    struct doctor *doctor = context;
    const struct dg_message request = {.type = DG_MSG_DOCTOR,
                                       .doctor = {(unsigned)doctor->time_ms, !doctor->is_quiet}};
    const struct dg_conversation conversation = {
        .request = &request, .hear = hear, .context = doctor, .outage_ns = DG_SHORT_OUTAGE_NS};

    doctor->client = client;
    dg_client_on_notice(client, dg_status_line_log, &doctor->line);

    int rc = dg_client_converse(client, &conversation, error);
    dg_status_line_erase(&doctor->line);
    if (rc == 0 ||
        dg_diagnose_failure(client, error, &doctor->reply.reply.diagnosis, &doctor->reply.arena))
        rc = print_diagnosis(doctor, error);
    dg_arena_free(&doctor->reply.arena);
    return rc;
}

int dg_command_doctor(char **words)
{
    struct doctor doctor = {.reply = {.type = DG_MSG_REPLY, .reply = {0}}};
    const struct dg_option options[] = {
        dg_duration_option("--time", "begin no more pairs after this (default: 30s; at most 10m)",
                           &doctor.time_ms),
        {"--quiet", "-q", .help = "(or -q) show no progress", .flag = &doctor.is_quiet},
        {"--json", .help = "print JSON", .flag = &doctor.as_json},
        {"--xml", .help = "print the master's XML reply", .flag = &doctor.as_xml},
        {0},
    };
    const struct dg_usage usage = {
        "deskgrid doctor", "[OPTION]...",
        "Tries each slave's link to the master and every pair of slaves, and names what is wrong\n"
        "and the remedy. The status is 1 if there is a problem, and 0 if there are only warnings.",
        options, .operands = 0};
    const int status = dg_options_parse(&usage, words);

    if (status != DG_OPTIONS_GO_ON)
        return status;
    if (doctor.as_json && doctor.as_xml)
        return dg_usage_error(&usage, "choose --json or --xml, not both");
    if (doctor.time_ms > DG_DOCTOR_LIMIT_MS)
        return dg_usage_error(&usage, "--time is at most 10m");
    return dg_perform(examine, &doctor);
}

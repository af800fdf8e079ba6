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

struct visit {
    bool as_json, as_xml, is_quiet;
    uint64_t time_ms;

    struct dg_client *client;
    struct dg_message reply;
    struct dg_status_line line;
    uint64_t next_log_ns;
};

static void show_progress(struct visit *visit, const struct dg_examining *progress)
{
    char text[80];

    snprintf(text, sizeof text, "trying links: %" PRIu64 " of %" PRIu64, progress->done,
             progress->total);
    if (dg_is_screen(STDERR_FILENO)) {
        dg_status_line_show(&visit->line, text);
    } else if (progress->total > 0 && dg_now_ns() >= visit->next_log_ns) {
        dg_log("%s", text);
        visit->next_log_ns = dg_now_ns() + LOG_INTERVAL_NS;
    }
}

static void hear(void *context, struct dg_message *message)
{
    struct visit *visit = context;

    if (message->type == DG_MSG_EXAMINING)
        show_progress(visit, &message->examining);
    if (message->type != DG_MSG_REPLY)
        return;
    visit->reply.reply = message->reply;
    visit->reply.arena = dg_arena_take(&message->arena);
    dg_loop_stop(&visit->client->loop);
}

static int print_diagnosis(const struct visit *visit, struct dg_error *error)
{
    const struct dg_diagnosis *diagnosis = &visit->reply.reply.diagnosis;
    struct dg_buffer text = {0};

    if (visit->as_xml) {
        dg_message_encode(&visit->reply, &text);
    } else if (visit->as_json) {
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
    struct visit *visit = context;
    const struct dg_message request = {.type = DG_MSG_DOCTOR,
                                       .doctor = {(unsigned)visit->time_ms, !visit->is_quiet}};
    const struct dg_conversation conversation = {
        .request = &request, .hear = hear, .context = visit, .outage_ns = DG_SHORT_OUTAGE_NS};

    visit->client = client;
    dg_client_on_notice(client, dg_status_line_log, &visit->line);

    int rc = dg_client_converse(client, &conversation, error);
    dg_status_line_erase(&visit->line);
    if (rc == 0 ||
        dg_diagnose_failure(client, error, &visit->reply.reply.diagnosis, &visit->reply.arena))
        rc = print_diagnosis(visit, error);
    dg_arena_free(&visit->reply.arena);
    return rc;
}

int dg_command_doctor(char **words)
{
    struct visit visit = {.reply = {.type = DG_MSG_REPLY, .reply = {0}}};
    const struct dg_option options[] = {
        dg_duration_option("--time", "begin no more pairs after this (default: 30s; at most 10m)",
                           &visit.time_ms),
        {"--quiet", "-q", .help = "(or -q) show no progress", .flag = &visit.is_quiet},
        {"--json", .help = "print JSON", .flag = &visit.as_json},
        {"--xml", .help = "print the master's XML reply", .flag = &visit.as_xml},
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
    if (visit.as_json && visit.as_xml)
        return dg_usage_error(&usage, "choose --json or --xml, not both");
    if (visit.time_ms > DG_DOCTOR_LIMIT_MS)
        return dg_usage_error(&usage, "--time is at most 10m");
    return dg_perform(examine, &visit);
}

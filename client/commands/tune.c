#include <errno.h>
#include <string.h>

#include "client/ask.h"
#include "client/xml_request.h"
#include "commands/commands.h"
#include "commands/common.h"
#include "views/views.h"

struct tuning {
    struct dg_message request;
    struct dg_named_value pins[DG_TUNABLE_LIMIT];
    bool as_json, as_xml;
};

static void write_reply(const struct tuning *tuning, const struct dg_reply *reply,
                        struct dg_buffer *text)
{
    if (reply->warning)
        dg_log("%s", reply->warning);
    if (tuning->as_json) {
        dg_record_write_json(text, &dg_profile_schema, reply->profiles.items);
        dg_buffer_printf(text, "\n");
    } else if (tuning->request.tune.pins.count == 0) {
        dg_write_profile(text, reply->profiles.items);
    }
}

static int tune(struct dg_client *client, void *context, struct dg_error *error)
{
    const struct tuning *tuning = context;
    struct dg_buffer text = {0};
    struct dg_message reply;
    int rc;

    if (tuning->as_xml) {
        rc = dg_request_write_reply(client, &tuning->request, &text, error);
    } else if ((rc = dg_client_ask(client, &tuning->request, &reply, error)) == 0) {
        if (reply.reply.profiles.count == 1)
            write_reply(tuning, &reply.reply, &text);
        else
            rc = dg_error_set(error, -EPROTO, "the master's reply has no profile");
        dg_arena_free(&reply.arena);
    }
    if (rc == 0)
        return dg_print(&text, error);
    dg_buffer_free(&text);
    return rc;
}

static int read_pins(const struct dg_usage *usage, char **words, struct dg_named_values *pins)
{
    for (; *words; words++) {
        char *equals = strchr(*words, '=');

        if (!equals || equals == *words || !equals[1])
            return dg_usage_error(usage, "'%.80s' is not NAME=VALUE", *words);
        if (pins->count == DG_TUNABLE_LIMIT)
            return dg_usage_error(usage, "a job has at most %d tunables", DG_TUNABLE_LIMIT);
        *equals = '\0';
        pins->items[pins->count++] = (struct dg_named_value){*words, equals + 1};
    }
    return DG_OPTIONS_GO_ON;
}

int dg_command_tune(char **words)
{
    struct tuning tuning = {.request = {.type = DG_MSG_TUNE, .tune = {.pins = {tuning.pins, 0}}}};
    const struct dg_option options[] = {
        {"--json", .help = "print JSON, with each rank's history", .flag = &tuning.as_json},
        {"--xml", .help = "print the master's XML reply", .flag = &tuning.as_xml},
        {0},
    };
    const struct dg_usage usage = {
        "deskgrid tune",
        "JOB [NAME=VALUE]... [OPTION]...",
        "Shows where an MPI job's time goes, and what its agents have decided.\n"
        "NAME=VALUE pins a tunable, and NAME=auto gives it back to them. A partition takes\n"
        "even, the count of each rank (1500,548), or paper for the rule by load and memory.",
        options,
        .operands = 1,
        .takes_rest = true};
    int status = dg_parse_anywhere(&usage, words);

    if (status == DG_OPTIONS_GO_ON)
        status = dg_parse_job(&usage, words[0], &tuning.request.job);
    if (status == DG_OPTIONS_GO_ON)
        status = read_pins(&usage, words + 1, &tuning.request.tune.pins);
    if (status == DG_OPTIONS_GO_ON && tuning.as_json && tuning.as_xml)
        status = dg_usage_error(&usage, "choose --json or --xml, not both");
    return status == DG_OPTIONS_GO_ON ? dg_perform(tune, &tuning) : status;
}

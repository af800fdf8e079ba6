/* The commands that show a reply as a table, as JSON or as XML. */
#include "client/ask.h"
#include "client/xml_request.h"
#include "commands/commands.h"
#include "commands/common.h"
#include "commands/latency_csv.h"
#include "views/views.h"

struct listing {
    const char *command, *about;
    struct dg_message request;
    bool is_about_a_job;
    const char *member; /* of the reply, for --json; NULL for its one job */
    void (*write)(struct dg_buffer *out, const struct dg_reply *reply);

    bool as_json, as_xml, as_csv, of_bandwidths;
    struct dg_buffer text;
    struct dg_table tasks;
};

static void write_json(struct listing *listing, const struct dg_reply *reply)
{
    if (listing->member)
        dg_member_write_json(&listing->text, &dg_reply_schema, listing->member, reply);
    else if (reply->jobs.count > 0)
        dg_record_write_json(&listing->text, &dg_job_view_schema, reply->jobs.items);
    dg_buffer_printf(&listing->text, "\n");
}

static int write_reply(struct dg_client *client, struct listing *listing, struct dg_error *error)
{
    struct dg_message reply;
    const int rc = dg_client_ask(client, &listing->request, &reply, error);

    if (rc < 0)
        return rc;
    if (reply.reply.warning)
        dg_client_notice(client, "warning: %s", reply.reply.warning);
    if (listing->as_json)
        write_json(listing, &reply.reply);
    else if (listing->of_bandwidths)
        dg_write_bandwidths(&listing->text, &reply.reply);
    else
        listing->write(&listing->text, &reply.reply);
    dg_arena_free(&reply.arena);
    return 0;
}

static int take_tasks(void *context, const struct dg_reply *page, struct dg_error *error)
{
    struct listing *listing = context;

    for (size_t i = 0; i < page->tasks.count; i++) {
        if (listing->as_json) {
            dg_buffer_printf(&listing->text, "%s", listing->text.size > 0 ? ", " : "[");
            dg_record_write_json(&listing->text, &dg_task_view_schema, &page->tasks.items[i]);
        } else {
            dg_task_table_add(&listing->tasks, &page->tasks.items[i]);
        }
    }
    return listing->text.failed || listing->tasks.cells.failed ? dg_error_no_memory(error) : 0;
}

static int write_tasks(struct dg_client *client, struct listing *listing, struct dg_error *error)
{
    if (!listing->as_json)
        listing->tasks = dg_task_table();

    const int rc = dg_client_page(client, &listing->request, take_tasks, listing, error);
    if (listing->as_json)
        dg_buffer_printf(&listing->text, "%s]\n", listing->text.size > 0 ? "" : "[");
    else
        dg_table_write(&listing->tasks, &listing->text);
    return rc;
}

static int show(struct dg_client *client, void *context, struct dg_error *error)
{
    struct listing *listing = context;
    int rc;

    if (listing->as_xml)
        rc = dg_request_write_reply(client, &listing->request, &listing->text, error);
    else if (listing->as_csv)
        rc = dg_write_latency_csv(client, listing->of_bandwidths, &listing->text, error);
    else if (listing->request.type == DG_MSG_TASKS)
        rc = write_tasks(client, listing, error);
    else
        rc = write_reply(client, listing, error);
    if (rc == 0)
        return dg_print(&listing->text, error);
    dg_buffer_free(&listing->text);
    return rc;
}

static int list(struct listing *listing, char **words)
{
    struct dg_option options[5] = {
        {"--json", .help = "print JSON", .flag = &listing->as_json},
        {"--xml", .help = "print the master's XML reply", .flag = &listing->as_xml},
    };

    if (listing->request.type == DG_MSG_TASKS)
        options[2] = (struct dg_option){"--failed", .help = "only the tasks that have failed",
                                        .flag = &listing->request.tasks.failed};
    if (listing->request.type == DG_MSG_LATENCY) {
        options[2] = (struct dg_option){
            "--csv", .help = "print the table that 'deskgrid place' reads, in microseconds",
            .flag = &listing->as_csv};
        options[3] =
            (struct dg_option){"--bandwidth", .help = "show the bandwidths instead, in Mbit/s",
                               .flag = &listing->of_bandwidths};
    }

    const struct dg_usage usage = {listing->command,
                                   listing->is_about_a_job ? "JOB [OPTION]..." : "[--json | --xml]",
                                   listing->about, options, .operands = listing->is_about_a_job};
    int status = dg_options_parse(&usage, words);

    if (status == DG_OPTIONS_GO_ON && listing->is_about_a_job)
        status = dg_parse_job(&usage, words[0], &listing->request.job);
    if (status == DG_OPTIONS_GO_ON && listing->as_json && listing->as_xml)
        status = dg_usage_error(&usage, "choose --json or --xml, not both");
    if (status == DG_OPTIONS_GO_ON && listing->as_csv && (listing->as_json || listing->as_xml))
        status = dg_usage_error(&usage, "choose one of --csv, --json and --xml");
    return status == DG_OPTIONS_GO_ON ? dg_perform(show, listing) : status;
}

int dg_command_slaves(char **words)
{
    struct listing listing = {"deskgrid slaves", "Lists the pool's slaves.",
                              .request = {.type = DG_MSG_SLAVES}, .member = "slaves",
                              .write = dg_write_slaves};

    return list(&listing, words);
}

int dg_command_latency(char **words)
{
    struct listing listing = {
        "deskgrid latency", "Shows the round trips between slaves, each the mean of the last five.",
        .request = {.type = DG_MSG_LATENCY}, .member = "latencies", .write = dg_write_latencies};

    return list(&listing, words);
}

int dg_command_usage(char **words)
{
    struct listing listing = {
        "deskgrid usage",
        "Shows the hours that you have had of each slave; for the admin, everyone's.",
        .request = {.type = DG_MSG_USAGE}, .member = "usage", .write = dg_write_usage};

    return list(&listing, words);
}

int dg_command_members(char **words)
{
    struct listing listing = {
        "deskgrid members", "Lists the keys of the pool's users and slaves. Only the admin may.",
        .request = {.type = DG_MSG_MEMBERS}, .member = "members", .write = dg_write_members};

    return list(&listing, words);
}

int dg_command_jobs(char **words)
{
    struct listing listing = {
        "deskgrid jobs", "Lists your running and recent jobs; for the admin, everyone's.",
        .request = {.type = DG_MSG_JOBS}, .member = "jobs", .write = dg_write_jobs};

    return list(&listing, words);
}

int dg_command_status(char **words)
{
    struct listing listing = {
        "deskgrid status",
        "Shows how far a job is, what holds it up, why tasks failed, and where ranks run.",
        .request = {.type = DG_MSG_STATUS}, .is_about_a_job = true, .write = dg_write_status};

    return list(&listing, words);
}

int dg_command_tasks(char **words)
{
    struct listing listing = {
        "deskgrid tasks", "Lists those of a job's tasks that have been started.",
        .request = {.type = DG_MSG_TASKS, .tasks = {0}}, .is_about_a_job = true};

    return list(&listing, words);
}

int dg_command_why(char **words)
{
    struct listing listing = {"deskgrid why",
                              "Says what a job is waiting for.",
                              .request = {.type = DG_MSG_WHY},
                              .is_about_a_job = true,
                              .member = "reasons",
                              .write = dg_write_reasons};

    return list(&listing, words);
}

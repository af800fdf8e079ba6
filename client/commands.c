/* The commands that are one request and its reply. */
#include "client/commands.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/options.h"
#include "base/text.h"
#include "client/client.h"
#include "client/tables.h"
#include "protocol/home.h"
#include "protocol/rules.h"
#include "protocol/token.h"

static int ask(const struct dg_message *request, struct dg_message *reply, struct dg_error *error)
{
    char home[PATH_MAX];
    const int rc = dg_client_find_home(home, error);

    return rc < 0 ? rc : dg_client_ask(home, NULL, request, reply, error);
}

static int print(struct dg_buffer *text)
{
    struct dg_error error;
    int rc = text->failed ? dg_error_no_memory(&error) : 0;

    if (rc == 0 && dg_write_all(STDOUT_FILENO, text->data, text->size) < 0 && errno != EPIPE)
        rc = dg_error_errno(&error, "cannot write the result");
    dg_buffer_free(text);
    return rc < 0 ? dg_log_error(&error) : DG_EXIT_SUCCESS;
}

int dg_command_invite(char **words)
{
    const struct dg_usage usage = {"deskgrid invite", "slave | user NAME",
                                   "Prints a token that lets one slave, or one user's home, into "
                                   "the pool. Only the admin may.",
                                   .operands = 1, .takes_rest = true};
    struct dg_message request = {.type = DG_MSG_INVITE};
    struct dg_buffer text = {0};
    struct dg_message reply;
    struct dg_error error;
    const int status = dg_options_parse(&usage, words);

    if (status != DG_OPTIONS_GO_ON)
        return status;
    if (strcmp(words[0], "slave") == 0 && !words[1])
        request.invite = (struct dg_invite){.role = DG_ROLE_SLAVE};
    else if (strcmp(words[0], "user") == 0 && words[1] && !words[2])
        request.invite = (struct dg_invite){.role = DG_ROLE_USER, .name = words[1]};
    else
        return dg_usage_error(&usage, "say 'invite slave' or 'invite user NAME'");
    if (ask(&request, &reply, &error) < 0)
        return dg_log_error(&error);
    dg_buffer_printf(&text, "%s\n", reply.reply.token ? reply.reply.token : "");
    dg_arena_free(&reply.arena);
    return print(&text);
}

/* A home has room for one pool, and would lose the one that it has. */
static int check_home(const char *home, const char *card, struct dg_error *error)
{
    char known[DG_CARD_SIZE];

    if (dg_home_read_master(home, known, NULL) < 0 || dg_card_has_key(card, known))
        return 0;
    return dg_error_set(error, -EINVAL,
                        "%s is logged in to another pool, at %s: set DESKGRID_HOME to a new folder "
                        "for this one",
                        home, dg_card_addresses(known));
}

static int log_in(const char *text, struct dg_error *error)
{
    struct dg_message reply;
    struct dg_token token;
    char home[PATH_MAX];
    int rc = dg_token_parse(&token, text, error);

    if (rc < 0)
        return rc;
    if (token.role != DG_ROLE_USER)
        return dg_error_set(error, -EINVAL,
                            "that token is for 'deskgrid-slave --join': get one from 'deskgrid "
                            "invite user NAME'");

    const struct dg_message request = {.type = DG_MSG_LOGIN, .login = {token.secret}};
    if ((rc = dg_client_find_home(home, error)) < 0 ||
        (rc = check_home(home, token.card, error)) < 0 ||
        (rc = dg_folder_make(home, 0700, error)) < 0 ||
        (rc = dg_client_ask(home, token.card, &request, &reply, error)) < 0)
        return rc;
    rc = dg_home_write_master(home, token.card, error);
    if (rc == 0)
        dg_log("logged in to the pool at %s as %s", dg_card_addresses(token.card),
               reply.reply.user ? reply.reply.user : "a user");
    dg_arena_free(&reply.arena);
    return rc;
}

int dg_command_login(char **words)
{
    const struct dg_usage usage = {"deskgrid login", "TOKEN",
                                   "Joins a pool, with a token from 'deskgrid invite user NAME'.",
                                   .operands = 1};
    const int status = dg_options_parse(&usage, words);
    struct dg_error error;

    if (status != DG_OPTIONS_GO_ON)
        return status;
    return log_in(words[0], &error) < 0 ? dg_log_error(&error) : DG_EXIT_SUCCESS;
}

/* Takes the options, and the job's id if the command has one. */
static int read_request(const struct dg_usage *usage, char **words, struct dg_message *request)
{
    const int status = dg_options_parse(usage, words);

    if (status == DG_OPTIONS_GO_ON && usage->operands > 0 &&
        !dg_parse_whole(words[0], INT64_MAX, &request->job))
        return dg_usage_error(usage, "\"%.80s\" is not a job's number", words[0]);
    return status;
}

int dg_command_cancel(char **words)
{
    const struct dg_usage usage = {"deskgrid cancel", "JOB", "Stops a job.", .operands = 1};
    struct dg_message request = {.type = DG_MSG_CANCEL};
    struct dg_message reply;
    struct dg_error error;
    const int status = read_request(&usage, words, &request);

    if (status != DG_OPTIONS_GO_ON)
        return status;
    if (ask(&request, &reply, &error) < 0)
        return dg_log_error(&error);
    dg_arena_free(&reply.arena);
    return DG_EXIT_SUCCESS;
}

struct listing {
    const char *command, *about;
    enum dg_message_type request;
    const char *member; /* of the reply, for --json; NULL for its one job */
    void (*write_table)(struct dg_buffer *out, const struct dg_reply *reply);
};

static void write_json(struct dg_buffer *out, const struct listing *listing,
                       const struct dg_reply *reply)
{
    if (listing->member)
        dg_member_write_json(out, &dg_reply_schema, listing->member, reply);
    else if (reply->jobs.count > 0)
        dg_record_write_json(out, &dg_job_view_schema, reply->jobs.items);
    dg_buffer_printf(out, "\n");
}

static int list(const struct listing *listing, char **words)
{
    bool as_json = false;
    bool as_xml = false;
    const struct dg_option table[] = {
        {"--json", .help = "print JSON", .flag = &as_json},
        {"--xml", .help = "print the master's XML reply", .flag = &as_xml},
        {0},
    };
    const struct dg_usage usage = {listing->command,
                                   listing->member ? "[--json | --xml]" : "JOB [--json | --xml]",
                                   listing->about, table, .operands = !listing->member};
    struct dg_message request = {.type = listing->request};
    struct dg_buffer text = {0};
    struct dg_message reply;
    struct dg_error error;
    const int status = read_request(&usage, words, &request);

    if (status != DG_OPTIONS_GO_ON)
        return status;
    if (as_json && as_xml)
        return dg_usage_error(&usage, "choose --json or --xml, not both");
    if (ask(&request, &reply, &error) < 0)
        return dg_log_error(&error);
    if (as_xml)
        dg_message_encode(&reply, &text);
    else if (as_json)
        write_json(&text, listing, &reply.reply);
    else
        listing->write_table(&text, &reply.reply);
    dg_arena_free(&reply.arena);
    return print(&text);
}

int dg_command_slaves(char **words)
{
    return list(&(struct listing){"deskgrid slaves", "Lists the pool's slaves.", DG_MSG_SLAVES,
                                  "slaves", dg_write_slaves},
                words);
}

int dg_command_latency(char **words)
{
    return list(
        &(struct listing){"deskgrid latency",
                          "Shows the round trips between slaves, each the mean of the last five.",
                          DG_MSG_LATENCY, "latencies", dg_write_latencies},
        words);
}

int dg_command_jobs(char **words)
{
    return list(&(struct listing){"deskgrid jobs",
                                  "Lists your running and recent jobs; for the admin, everyone's.",
                                  DG_MSG_JOBS, "jobs", dg_write_jobs},
                words);
}

int dg_command_status(char **words)
{
    return list(
        &(struct listing){"deskgrid status",
                          "Shows where a job's ranks run, and the counters of their connections.",
                          DG_MSG_STATUS, NULL, dg_write_status},
        words);
}

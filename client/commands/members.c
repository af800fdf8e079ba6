/* The commands that let keys into a pool, and out again. */
#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "client/ask.h"
#include "commands/commands.h"
#include "commands/common.h"

enum {
    USE_LIMIT = 100000,
};

static int invite(struct dg_client *client, void *request, struct dg_error *error)
{
    struct dg_buffer text = {0};
    struct dg_message reply;
    const int rc = dg_client_ask(client, request, &reply, error);

    if (rc < 0)
        return rc;
    dg_buffer_printf(&text, "%s\n", reply.reply.token ? reply.reply.token : "");
    dg_arena_free(&reply.arena);
    return dg_print(&text, error);
}

int dg_command_invite(char **words)
{
    struct dg_message request = {.type = DG_MSG_INVITE, .invite = {0}};
    uint64_t lifetime_ms = 0;
    const struct dg_option options[] = {
        {"--uses", .value = "N",
         .help = "let in up to N keys, as for a room of desktops (default 1)",
         .number = &request.invite.uses, .limit = USE_LIMIT},
        dg_duration_option("--expires", "refuse it after 30m, 2h, 7d, ... (default: never)",
                           &lifetime_ms),
        {0},
    };
    const struct dg_usage usage = {
        "deskgrid invite",
        "slave | user NAME [OPTION]...",
        "Prints a token that lets a slave, or a user's home, into the pool. Only the admin may.",
        options,
        .operands = 1,
        .takes_rest = true};
    const int status = dg_parse_anywhere(&usage, words);

    if (status != DG_OPTIONS_GO_ON)
        return status;
    if (strcmp(words[0], "slave") == 0 && !words[1])
        request.invite.role = DG_ROLE_SLAVE;
    else if (strcmp(words[0], "user") == 0 && words[1] && !words[2])
        request.invite.name = words[1];
    else
        return dg_usage_error(&usage, "say 'invite slave' or 'invite user NAME'");
    request.invite.lifetime_s = (lifetime_ms + 999) / 1000;
    return dg_perform(invite, &request);
}

static int log_in(struct dg_client *client, void *token, struct dg_error *error)
{
    return dg_client_login(client, token, error);
}

int dg_command_login(char **words)
{
    const struct dg_usage usage = {"deskgrid login", "TOKEN",
                                   "Joins a pool, with a token from 'deskgrid invite user NAME'.",
                                   .operands = 1};
    const int status = dg_options_parse(&usage, words);

    return status == DG_OPTIONS_GO_ON ? dg_perform(log_in, words[0]) : status;
}

static int revoke_keys(struct dg_client *client, void *context, struct dg_error *error)
{
    const struct dg_message *request = context;
    struct dg_message reply;
    const int rc = dg_client_ask(client, request, &reply, error);

    if (rc < 0)
        return rc;
    dg_arena_free(&reply.arena);
    if (reply.reply.count > 0)
        dg_log("revoked %u key%s", reply.reply.count, dg_plural(reply.reply.count));
    else if (request->revoke.key)
        return dg_error_set(error, -ENOENT, "no member has that key: see 'deskgrid members'");
    else
        dg_log(
            "no member has that name (see 'deskgrid members'), so only unused tokens are revoked");
    return 0;
}

int dg_command_revoke(char **words)
{
    const struct dg_usage usage = {
        "deskgrid revoke", "user NAME | slave NAME | key KEY",
        "Shuts a member out: all keys and unused tokens of that name, or one key as 'deskgrid\n"
        "members' shows it. Only the admin may.",
        .operands = 2, .takes_rest = true};
    struct dg_message request = {.type = DG_MSG_REVOKE};
    const int status = dg_options_parse(&usage, words);

    if (status != DG_OPTIONS_GO_ON)
        return status;

    const int role = dg_text_find(dg_role_names, words[0]);
    if (strcmp(words[0], "key") == 0 && !words[2])
        request.revoke = (struct dg_revoke){.key = words[1]};
    else if ((role == DG_ROLE_USER || role == DG_ROLE_SLAVE) && !words[2])
        request.revoke = (struct dg_revoke){.role = (enum dg_role)role, .name = words[1]};
    else
        return dg_usage_error(&usage,
                              "say 'revoke user NAME', 'revoke slave NAME' or 'revoke key KEY'");
    return dg_perform(revoke_keys, &request);
}

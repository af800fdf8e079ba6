#include <string.h>

#include "base/prose.h"
#include "commands/commands.h"
#include "commands/common.h"

static int send_request(struct dg_client *client, void *context, struct dg_error *error)
{
    const char *path = context;
    struct dg_answer *answer = NULL;
    struct dg_buffer request = {0};
    struct dg_buffer text = {0};
    int rc = dg_prose_read(path, DG_MESSAGE_LIMIT, &request, error);

    if (rc == 0)
        rc = dg_client_request(client, request.data, request.size,
                               strcmp(path, "-") == 0 ? NULL : path, &answer, error);
    if (answer)
        dg_buffer_printf(&text, "%s", dg_answer_text(answer));
    else
        dg_message_encode(&(struct dg_message){.type = DG_MSG_ERROR, .error = {error->text, true}},
                          &text);
    dg_answer_free(answer);
    dg_buffer_free(&request);

    const int print_rc = dg_print(&text, rc < 0 ? NULL : error);
    return rc < 0 ? rc : print_rc;
}

int dg_command_xml(char **words)
{
    const struct dg_usage usage = {
        "deskgrid xml", "[FILE]",
        "Sends one XML request, from FILE or standard input, and prints the <reply> or <error>. A\n"
        "<job> is submitted with the files that it names. Other requests are named like the\n"
        "commands: <slaves/>, <status job=\"7\"/>, <fetch job=\"7\" to=\"results\"/>.",
        .takes_rest = true};
    const int status = dg_parse_anywhere(&usage, words);

    if (status != DG_OPTIONS_GO_ON)
        return status;
    if (words[0] && words[1])
        return dg_usage_error(&usage, "\"%.80s\" is one word too many", words[1]);
    return dg_perform(send_request, words[0] ? words[0] : "-");
}

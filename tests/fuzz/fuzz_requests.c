/* XML requests and job files, up to where the client would dial. A separator may follow
 * the request, and then the content of the file "text", for a job to name as its plan or its lines.
 * The answer is always well-formed, and a master must accept any job that the client does. */

#include "base/tree.h"
#include "client/client.h"
#include "fuzz.h"
#include "order/order.h"
#include "protocol/rules.h"

WRAP(int, dg_client_converse, struct dg_client *client, const struct dg_conversation *conversation,
     struct dg_error *error)
{
    struct dg_buffer bytes = {0};
    struct dg_message again;

    (void)client;
    if (conversation->request) {
        require(dg_message_encode(conversation->request, &bytes) == 0);
        require(dg_message_decode(&again, bytes.data, bytes.size, NULL) == 0);
        require(again.type != DG_MSG_SUBMIT || dg_check_job(&again.submit.spec, NULL) == 0);
        dg_arena_free(&again.arena);
        dg_buffer_free(&bytes);
    }
    return dg_error_set(error, -EHOSTUNREACH, "there is no master");
}

WRAP(int, dg_client_login, struct dg_client *client, const char *token, struct dg_error *error)
{
    (void)client, (void)token, (void)error;
    return 0;
}

WRAP(int, dg_client_fetch, struct dg_client *client, uint64_t job, int task, const char *folder,
     struct dg_error *error)
{
    (void)client, (void)job, (void)task, (void)folder, (void)error;
    return 0;
}

/* Whether it names nothing outside the current folder, even with a line of "text" put in. */
static bool stays_here(const char *path)
{
    return !path || ((*path == '.' || dg_path_is_confined(path)) && !strstr(path, "..") &&
                     !strchr("-{", *path) && !strstr(path, DG_LINE_MARK));
}

static bool all_stay_here(const struct dg_sources *sources)
{
    for (size_t i = 0; i < sources->count; i++)
        if (!stays_here(sources->items[i].path))
            return false;
    return true;
}

WRAP(int, dg_order_complete, struct dg_order *order, bool is_gang, struct dg_error *error)
{
    if (all_stay_here(&order->inputs) && all_stay_here(&order->programs) &&
        stays_here(order->plan.path) && stays_here(order->lines.path))
        return __real_dg_order_complete(order, is_gang, error);
    return dg_error_set(error, -EINVAL, "it names a file elsewhere");
}

static struct dg_client *open_client(void)
{
    static const char script[] = "#!/bin/sh\n";
    struct dg_client *client;

    require(dg_folder_make("data", 0700, NULL) == 0 && dg_client_new(&client, "home", NULL) == 0);
    fuzz_write_file("program", script, strlen(script));
    fuzz_write_file("data/1", "1", 1);
    fuzz_write_file("data/2", "2", 1);
    return client;
}

void fuzz(struct dg_reader *input)
{
    static struct dg_client *client;
    const struct dg_reader request = fuzz_until_separator(input);
    struct dg_answer *answer = NULL;
    struct dg_error error = {0};

    if (!client)
        client = open_client();
    fuzz_write_file("text", input->at, dg_reader_left(input));

    const bool is_done = fuzz_succeeds(
        dg_client_request(client, request.at, dg_reader_left(&request), "job.xml", &answer, &error),
        &error);
    require(answer && dg_answer_xml(answer));
    require(strcmp(dg_xml_name(dg_answer_xml(answer)), is_done ? "reply" : "error") == 0);
    dg_answer_free(answer);
}

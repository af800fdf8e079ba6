/* Submits an array through the client library, waits for it, and prints what its tasks printed.
 * It uses the pool that `deskgrid` is logged in to. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <deskgrid/client.h>

static const char job_text[] = "<job name='squares'>"
                               "  <command program='sh'>"
                               "    <arg>-c</arg><arg>echo $(({task} * {task}))</arg>"
                               "  </command>"
                               "  <array tasks='1-10'/>"
                               "</job>";

/* Sends a request whose <reply> has a <job>, and notes that job's id and whether it is done. */
static int ask(struct dg_client *client, const char *request, uint64_t *id, int *is_done,
               struct dg_error *error)
{
    struct dg_answer *answer;
    const int rc = dg_client_request(client, request, strlen(request), NULL, &answer, error);

    if (rc == 0) {
        const struct dg_xml *job = dg_xml_child(dg_answer_xml(answer), "job");

        *id = strtoull(dg_xml_attribute(job, "id"), NULL, 10);
        *is_done = strcmp(dg_xml_attribute(job, "state"), "done") == 0;
    }
    dg_answer_free(answer);
    return rc;
}

int main(void)
{
    struct dg_client *client = NULL;
    struct dg_error error;
    char wait[64];
    uint64_t id = 0;
    int is_done = 0;
    int rc = dg_client_new(&client, NULL, &error);

    if (rc == 0)
        rc = ask(client, job_text, &id, &is_done, &error);
    snprintf(wait, sizeof wait, "<wait job='%" PRIu64 "'/>", id);
    if (rc == 0)
        rc = ask(client, wait, &id, &is_done, &error);
    if (rc == 0)
        rc = dg_client_logs(client, id, DG_ALL_TASKS, 0, STDOUT_FILENO, &error);
    if (rc < 0)
        fprintf(stderr, "squares: %s\n", error.text);
    dg_client_free(client);
    return rc == 0 && is_done ? 0 : 1;
}

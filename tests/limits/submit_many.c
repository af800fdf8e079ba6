/* Submits each line of its input as a job, all over one connection. Stops at the first refusal. */
#include <stdio.h>
#include <stdlib.h>

#include <deskgrid/client.h>

int main(void)
{
    struct dg_client *client = NULL;
    struct dg_error error;
    char *line = NULL;
    size_t capacity = 0;
    int rc = dg_client_new(&client, NULL, &error);

    for (ssize_t size; rc == 0 && (size = getline(&line, &capacity, stdin)) > 0;)
        rc = dg_client_request(client, line, (size_t)size, NULL, NULL, &error);
    if (rc < 0)
        fprintf(stderr, "%s\n", error.text);
    free(line);
    dg_client_free(client);
    return rc < 0;
}

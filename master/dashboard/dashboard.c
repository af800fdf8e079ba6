#include "dashboard/dashboard.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/prose.h"
#include "base/tree.h"
#include "dashboard/internal.h"
#include "udpsocket/address.h"

#define TOKEN_FILE "metrics.token"
#define WHITE_SPACE " \t\r\n"

enum {
    SHORTEST_TOKEN = 16,
};

static int parse_token(const char *path, const char *text, struct dg_guard *guard,
                       struct dg_error *error)
{
    text += strspn(text, WHITE_SPACE);

    const size_t size = strcspn(text, WHITE_SPACE);
    if (size < SHORTEST_TOKEN || size >= sizeof guard->metrics_token ||
        text[size + strspn(text + size, WHITE_SPACE)])
        return dg_error_set(error, -EINVAL,
                            "%s must hold one word of %d to %zu characters: remove it, and a new "
                            "one is made",
                            path, SHORTEST_TOKEN, sizeof guard->metrics_token - 1);
    snprintf(guard->metrics_token, sizeof guard->metrics_token, "%.*s", (int)size, text);
    return 0;
}

static int load_metrics_token(struct dg_guard *guard, const char *state, struct dg_error *error)
{
    char fresh[DG_SECRET_TEXT_SIZE];
    char path[PATH_MAX];
    struct dg_buffer file = {0};
    int rc = dg_path_join(path, state, TOKEN_FILE, error);

    dg_secret_make(fresh);
    if (rc == 0 && access(path, F_OK) < 0)
        rc = dg_file_create(path, fresh, strlen(fresh), 0600, error);
    if (rc == 0 && (rc = dg_file_read(path, 4 * DG_KIB, &file, error)) == 0 &&
        (rc = dg_prose_decode(&file, error)) >= 0)
        rc = parse_token(path, file.data ? file.data : "", guard, error);
    dg_buffer_free(&file);
    return rc;
}

static int start(struct dg_dashboard *dashboard, const char *state, const char *asked,
                 struct dg_error *error)
{
    struct dg_master *master = dashboard->master;
    struct dg_guard *guard = &dashboard->guard;
    struct dg_address address;
    char text[DG_ADDRESS_TEXT_SIZE];
    const int fd = dg_listener_open(dg_master_store(master), asked, &address, error);
    int rc = fd;

    if (rc < 0 || (rc = dg_http_open(&dashboard->server, dg_master_loop(master), fd,
                                     dg_dashboard_serve, dashboard, error)) < 0)
        return rc;
    if (asked)
        snprintf(guard->asked_name, sizeof guard->asked_name, "%.*s", (int)strcspn(asked, ":"),
                 asked);
    if (!dg_address_is_loopback(&address)) {
        gethostname(guard->machine_name, sizeof guard->machine_name - 1);
        if ((rc = load_metrics_token(guard, state, error)) < 0)
            return rc;
        dg_log("the dashboard is plain HTTP, so others on the network could read or take over its "
               "sessions; /metrics needs the token in %s/" TOKEN_FILE,
               state);
    }
    dg_master_set_http(master, dg_address_format(&address, text));
    dg_log("the dashboard is at http://%s: 'deskgrid dashboard' prints a login link", text);
    return 0;
}

int dg_dashboard_open(struct dg_dashboard **out, struct dg_master *master, const char *state,
                      const char *asked, struct dg_error *error)
{
    *out = NULL;
    if (asked && strcasecmp(asked, "none") == 0)
        return 0;

    struct dg_dashboard *dashboard = malloc(sizeof *dashboard);
    if (!dashboard)
        return dg_error_no_memory(error);
    *dashboard = (struct dg_dashboard){.master = master, .started_at = dg_wall_clock()};

    const int rc = start(dashboard, state, asked, error);
    if (rc < 0)
        dg_dashboard_close(dashboard);
    else
        *out = dashboard;
    return rc;
}

void dg_dashboard_close(struct dg_dashboard *dashboard)
{
    if (!dashboard)
        return;
    dg_master_set_http(dashboard->master, "");
    dg_http_close(dashboard->server);
    free(dashboard);
}

/* What is served where, and to whom. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "dashboard/internal.h"
#include "dashboard/page.h"

#define API "/api/v1/"

static int serve_page_file(struct dg_visit *visit, struct dg_error *error)
{
    const char *path = visit->request->path;
    const char *name = strcmp(path, "/") == 0 ? "index.html" : path + (*path == '/');

    for (const struct dg_page_file *file = dg_page_files; file->name; file++) {
        if (strcmp(file->name, name) == 0) {
            visit->response->type = file->type;
            return dg_buffer_append(&visit->response->body, file->data, file->size);
        }
    }
    return dg_error_set(error, -ENOENT, "there is no such page");
}

static const struct route {
    const char *method, *path;
    dg_route *serve;
    bool is_public;
} routes[] = {
    {"POST", API "session", dg_route_log_in, .is_public = true},
    {"GET", API "session", .serve = dg_route_session},
    {"DELETE", API "session", .serve = dg_route_log_out},
    {"GET", API "slaves", .serve = dg_route_question},
    {"GET", API "jobs", .serve = dg_route_question},
    {"GET", API "status", .serve = dg_route_question},
    {"GET", API "why", .serve = dg_route_question},
    {"GET", API "tasks", .serve = dg_route_question},
    {"GET", API "logs", .serve = dg_route_question},
    {"GET", API "tune", .serve = dg_route_question},
    {"GET", API "heat-map", .serve = dg_route_heat_map},
    {"GET", "/metrics", dg_route_metrics, .is_public = true},
};

/* NULL if the path takes only other methods, which are then in the response. */
static const struct route *find_route(const struct dg_visit *visit)
{
    static const struct route page = {"GET", NULL, serve_page_file, .is_public = true};
    const struct dg_http_request *request = visit->request;
    const char *method = strcmp(request->method, "HEAD") == 0 ? "GET" : request->method;
    char others[sizeof visit->response->allow] = "";

    for (const struct route *route = routes; route < routes + DG_LENGTH(routes); route++) {
        const size_t used = strlen(others);

        if (strcmp(route->path, request->path) != 0)
            continue;
        if (strcmp(route->method, method) == 0)
            return route;
        snprintf(others + used, sizeof others - used, "%s%s", used ? ", " : "", route->method);
    }
    if (!*others && strcmp(method, page.method) == 0)
        return &page;
    snprintf(visit->response->allow, sizeof others, "%s", *others ? others : page.method);
    return NULL;
}

static int serve(struct dg_visit *visit, struct dg_error *error)
{
    int rc = dg_guard_check_site(&visit->dashboard->guard, visit->request, error);

    if (rc < 0)
        return rc;

    const struct route *route = find_route(visit);
    if (!route)
        return dg_error_set(error, -ENOSYS, "that path takes only %s", visit->response->allow);
    if (!route->is_public && (rc = dg_visit_identify(visit, error)) < 0)
        return rc;
    return route->serve(visit, error);
}

static unsigned status_of(int code)
{
    switch (code) {
    case -EINVAL:
        return 400;
    case -ENOKEY:
        return 401;
    case -EACCES:
        return 403;
    case -ENOENT:
        return 404;
    case -ENOSYS:
        return 405;
    default:
        return 500;
    }
}

void dg_dashboard_serve(void *context, const struct dg_http_request *request,
                        struct dg_http_response *response)
{
    struct dg_visit visit = {context, request, response, {0}};
    struct dg_error error;

    dg_error_no_memory(&error); /* for routes that only pass on a buffer's failure */

    const int rc = serve(&visit, &error);
    if (rc >= 0)
        return;
    response->status = status_of(rc);
    response->type = "text/plain; charset=utf-8";
    dg_buffer_free(&response->body);
    dg_buffer_printf(&response->body, "%s\n", error.text);
}

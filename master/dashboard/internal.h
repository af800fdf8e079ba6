/* What the dashboard's files share. */
#ifndef DESKGRID_DASHBOARD_INTERNAL_H
#define DESKGRID_DASHBOARD_INTERNAL_H

#include "dashboard/guard.h"
#include "dashboard/http.h"
#include "master/insight.h"

#define DG_JSON_TYPE "application/json"

struct dg_dashboard {
    struct dg_master *master;
    struct dg_http_server *server;
    struct dg_guard guard;
    uint64_t started_at;
};

/* One request, and its answer in the making. */
struct dg_visit {
    struct dg_dashboard *dashboard;
    const struct dg_http_request *request;
    struct dg_http_response *response;
    struct dg_member member; /* on a route that needs a login */
};

/* Fills in the response. The code of a failure chooses the status: -EINVAL 400, -ENOKEY 401,
 * -EACCES 403, -ENOENT 404, and any other 500. */
typedef int dg_route(struct dg_visit *visit, struct dg_error *error);

/* routes.c */
dg_http_handler dg_dashboard_serve;

/* listener.c: the socket. Returns a descriptor that listens on *address. */
int dg_listener_open(struct dg_store *store, const char *asked, struct dg_address *address,
                     struct dg_error *error);

/* logins.c */
dg_route dg_visit_identify, dg_route_log_in, dg_route_log_out, dg_route_session;

/* questions.c */
/* Passes the XML request that the path's last part names to the master. */
dg_route dg_route_question;
/* Reads the query's parameters as that request's attributes. Free the message's arena. */
int dg_visit_read_query(const struct dg_visit *visit, const char *name, struct dg_message *message,
                        struct dg_error *error);

/* heat_map.c */
dg_route dg_route_heat_map;

/* metrics.c */
dg_route dg_route_metrics;

#endif

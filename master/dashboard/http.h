/* An HTTP server on an event loop, for requests without bodies. */
#ifndef DESKGRID_DASHBOARD_HTTP_H
#define DESKGRID_DASHBOARD_HTTP_H

#include <deskgrid/udpsocket.h>

#include "base/error.h"
#include "base/loop.h"

enum {
    DG_HTTP_CONNECTION_LIMIT = 128, /* further ones wait */
    DG_HTTP_PARAMETER_LIMIT = 16,
    DG_HTTP_HEAD_LIMIT = 32 * 1024, /* the request line and the headers, with some overhead */
    DG_HTTP_IDLE_S = 10,
    DG_HTTP_EXCHANGE_S = 60,   /* for a request and its answer, however they trickle */
    DG_HTTP_LOOP_PERCENT = 10, /* of the loop's time, in the long run */
};

struct dg_http_server;

/* A header that is absent is NULL. */
struct dg_http_request {
    const char *method, *path;
    const char *host, *origin;
    const char *bearer; /* from "Authorization: Bearer ..." */
    struct dg_address peer;
    struct dg_http_parameter {
        const char *name, *value;
    } parameters[DG_HTTP_PARAMETER_LIMIT];
    size_t parameter_count;
    void *connection;
};

struct dg_http_response {
    unsigned status; /* 200 at first */
    const char *type;
    struct dg_buffer body;
    char cookie[160]; /* for Set-Cookie, unless it is "" */
    char allow[32];   /* for Allow, likewise */
};

typedef void dg_http_handler(void *context, const struct dg_http_request *request,
                             struct dg_http_response *response);

/* Takes over the listening socket, also if it fails. */
int dg_http_open(struct dg_http_server **out, struct dg_loop *loop, int listener,
                 dg_http_handler *handle, void *context, struct dg_error *error);
/* Accepts NULL. */
void dg_http_close(struct dg_http_server *server);

/* NULL if there is none. */
const char *dg_http_cookie(const struct dg_http_request *request, const char *name);

#endif

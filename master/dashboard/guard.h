/* Which requests are heard at all. It does no I/O. */
#ifndef DESKGRID_DASHBOARD_GUARD_H
#define DESKGRID_DASHBOARD_GUARD_H

#include "dashboard/http.h"

enum {
    DG_HOST_NAME_SIZE = 256,
    DG_METRICS_TOKEN_SIZE = 256,
};

/* A text that is "" matches nothing. */
struct dg_guard {
    char asked_name[DG_HOST_NAME_SIZE], machine_name[DG_HOST_NAME_SIZE];
    char metrics_token[DG_METRICS_TOKEN_SIZE];
};

/* Keeps other sites out: -EACCES for one that has pointed its own name at this address, or that
 * asks from its own page. Host may have any port, since a tunnel changes that. */
int dg_guard_check_site(const struct dg_guard *guard, const struct dg_http_request *request,
                        struct dg_error *error);

/* -ENOKEY unless the request comes from loopback, or has the token. */
int dg_guard_check_scraper(const struct dg_guard *guard, const struct dg_http_request *request,
                           struct dg_error *error);

#endif

/* Requests that the master answers with a <reply>. */
#ifndef DESKGRID_CLIENT_ASK_H
#define DESKGRID_CLIENT_ASK_H

#include "client/client.h"
#include "order/bundle.h"

/* The reply's arena is the caller's to free. After a failure there is nothing to free. */
int dg_client_ask(struct dg_client *client, const struct dg_message *request,
                  struct dg_message *reply, struct dg_error *error);

/* The same, for a <status> or <wait>, whose reply then has exactly one job. */
int dg_client_ask_about(struct dg_client *client, const struct dg_message *request,
                        struct dg_message *reply, struct dg_error *error);

/* The same, for a <submit>. The master may fetch the files meanwhile. */
int dg_client_offer(struct dg_client *client, const struct dg_message *request,
                    const struct dg_bundle *files, struct dg_message *reply,
                    struct dg_error *error);

/* Asks for <tasks> or <logs> until the master has no more, or until `take` fails. */
int dg_client_page(struct dg_client *client, const struct dg_message *request,
                   int (*take)(void *context, const struct dg_reply *page, struct dg_error *error),
                   void *context, struct dg_error *error);

/* Fails if the master is of the first release, which ignores the attributes that came after it. */
int dg_client_require_new_master(struct dg_client *client, struct dg_error *error);

#endif

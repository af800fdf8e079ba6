/* A connection to a master, with an event loop of its own. */
#ifndef DESKGRID_CLIENT_CLIENT_H
#define DESKGRID_CLIENT_CLIENT_H

#include "base/tree.h"
#include "protocol/courier.h"

struct dg_client {
    struct dg_loop loop;
    struct dg_courier courier;
    struct dg_timer first_contact;
    dg_peer master;
    bool has_heard;
    char card[DG_CARD_SIZE];
    void (*hear)(void *context, struct dg_message *message);
    void *context;
    struct dg_error failure;
};

/* $DESKGRID_HOME, else deskgrid/ in the XDG config folder. */
int dg_client_find_home(char home[PATH_MAX], struct dg_error *error);

/* With a NULL `card` it goes to the home's master. With a NULL `home` it has a fresh key, for a
 * private master. Close it also after a failure. */
int dg_client_open(struct dg_client *client, const char *home, const char *card,
                   struct dg_error *error);
void dg_client_close(struct dg_client *client);

/* Takes the client as a void pointer, so that it serves as an outlet. */
void dg_client_send(void *context, const struct dg_message *message);

/* Sends the request, and passes what comes to `hear` until that stops the loop. An <error>, the end
 * of the connection, and dg_client_fail all make it fail. */
int dg_client_converse(struct dg_client *client, const struct dg_message *request,
                       void (*hear)(void *context, struct dg_message *message), void *context,
                       struct dg_error *error);
void dg_client_fail(struct dg_client *client, const struct dg_error *error);

/* Connects, sends one request, and waits for its <reply>, whose arena is the caller's to free. */
int dg_client_ask(const char *home, const char *card, const struct dg_message *request,
                  struct dg_message *reply, struct dg_error *error);

#endif

/* A connection to a master, with an event loop of its own. It outlives a restart of the master. */
#ifndef DESKGRID_CLIENT_CLIENT_H
#define DESKGRID_CLIENT_CLIENT_H

#include <deskgrid/client.h>

#include "base/tree.h"
#include "protocol/search.h"

/* How long a master that was there is tried again. */
#define DG_SHORT_OUTAGE_NS (30 * DG_SECOND)
#define DG_LONG_OUTAGE_NS (600 * DG_SECOND)

/* A request, and what is to be done with all that comes of it. */
struct dg_conversation {
    const struct dg_message *request; /* NULL if `begin` says all that there is to say */
    /* Called for each connection, after the request has been sent on it. May be NULL. */
    void (*begin)(void *context);
    /* Ends the conversation by stopping the client's loop. May take the message's arena. */
    void (*hear)(void *context, struct dg_message *message);
    void *context;
    uint64_t outage_ns; /* 0 to fail with the connection */
};

struct dg_client {
    struct dg_loop loop;
    struct dg_courier courier;
    dg_peer master;
    char home[PATH_MAX]; /* "" for a private master */
    char card[DG_CARD_SIZE];
    const struct dg_conversation *conversation;
    struct dg_timer contact_check; /* runs until the master answers, or is given up */
    uint64_t give_up_ns;
    struct dg_search search;
    bool has_met; /* the master has answered at some time */
    struct dg_error failure;
    void (*notice)(void *context, const char *text);
    void *notice_context;
    int trace_fd;
};

/* With a NULL `card` it goes to the home's master. With a NULL `home` it has a fresh key, for a
 * private master. Close it also after a failure. */
int dg_client_open(struct dg_client *client, const char *home, const char *card,
                   struct dg_error *error);
void dg_client_close(struct dg_client *client);

/* Whether its master is that of minimpiexec, in this same process. */
static inline bool dg_client_is_private(const struct dg_client *client)
{
    return !*client->home;
}

/* From now on it talks to that master; with NULL, to its home's. */
int dg_client_dial(struct dg_client *client, const char *card, struct dg_error *error);

/* Takes the client as a void pointer, so that it serves as an outlet. */
void dg_client_send(void *context, const struct dg_message *message);

/* An <error>, too long an outage and dg_client_fail all make it fail. Nothing that was on its way
 * then reaches the next conversation. */
int dg_client_converse(struct dg_client *client, const struct dg_conversation *conversation,
                       struct dg_error *error);
void dg_client_fail(struct dg_client *client, const struct dg_error *error);

void dg_client_notice(const struct dg_client *client, const char *format, ...) DG_PRINTF(2, 3);

#endif

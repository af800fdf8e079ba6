/* A master that lasts for one run, on a thread of its own, so that the client may wait for the
 * reader of its output. Nothing is written to disk. */
#ifndef DESKGRID_MINIMPIEXEC_POOL_H
#define DESKGRID_MINIMPIEXEC_POOL_H

#include <pthread.h>

#include "client/client.h"
#include "master/master.h"
#include "slave/slave.h"

/* Start from {0}, and close it also after a failure. */
struct dg_private_pool {
    struct dg_loop loop;
    struct dg_master *master;
    struct dg_slave *slave; /* if it shares the master's thread */
    struct dg_token token;
    pthread_t thread;
    int stop_fds[2]; /* closing the second ends the thread */
    bool is_serving;
};

/* With one slave, in this process, and on loopback. */
int dg_private_pool_open_here(struct dg_private_pool *pool, unsigned slots, struct dg_error *error);

/* With no slave: invite them before it serves. `listen` is "ADDRESS", "ADDRESS:PORT" or NULL. */
int dg_private_pool_open_to_hosts(struct dg_private_pool *pool, const char *listen,
                                  struct dg_error *error);

/* Opens the client as its admin, and starts the thread. */
int dg_private_pool_serve(struct dg_private_pool *pool, struct dg_client *client,
                          struct dg_error *error);

void dg_private_pool_close(struct dg_private_pool *pool);

#endif

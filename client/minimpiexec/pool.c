#include "minimpiexec/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/signals.h"

int dg_private_pool_open_here(struct dg_private_pool *pool, unsigned slots, struct dg_error *error)
{
    const struct dg_master_options master = {.listen = "127.0.0.1:0"};
    const struct dg_slave_options slave = {
        .token = &pool->token, .slots = slots, .dedicated = true};
    int rc;

    dg_loop_init(&pool->loop);
    if ((rc = dg_master_open(&pool->master, &pool->loop, &master, error)) < 0 ||
        (rc = dg_master_invite(pool->master, DG_ROLE_SLAVE, NULL, &pool->token, error)) < 0)
        return rc;
    return dg_slave_open(&pool->slave, &pool->loop, &slave, error);
}

int dg_private_pool_open_to_hosts(struct dg_private_pool *pool, const char *listen,
                                  struct dg_error *error)
{
    const char *address = listen ? listen : "";
    const char *colon = strrchr(address, ':');
    const bool is_bare_ipv6 = *address != '[' && colon != strchr(address, ':');
    char with_port[300];

    if (is_bare_ipv6)
        snprintf(with_port, sizeof with_port, "[%s]:0", address);
    else
        snprintf(with_port, sizeof with_port, "%s%s", address,
                 colon && !strchr(colon, ']') ? "" : ":0");
    dg_loop_init(&pool->loop);
    return dg_master_open(&pool->master, &pool->loop,
                          &(struct dg_master_options){.listen = with_port, .spans_hosts = true},
                          error);
}

static void close_parts(struct dg_private_pool *pool)
{
    dg_slave_close(pool->slave);
    dg_master_close(pool->master);
    dg_loop_free(&pool->loop);
}

static void *serve(void *context)
{
    struct dg_private_pool *pool = context;
    struct dg_error error;

    if (dg_loop_run_until(&pool->loop, pool->stop_fds[0], &error) < 0 ||
        dg_master_check(pool->master, &error) < 0)
        dg_log_error(&error);
    else if (pool->slave && dg_slave_failure(pool->slave))
        dg_log_error(dg_slave_failure(pool->slave));
    close_parts(pool);
    return NULL;
}

int dg_private_pool_serve(struct dg_private_pool *pool, struct dg_client *client,
                          struct dg_error *error)
{
    char card[DG_CARD_SIZE];
    int rc;

    dg_master_card(pool->master, card);
    if ((rc = dg_client_open(client, NULL, card, error)) < 0)
        return rc;
    dg_office_card(client->courier.office, card);
    if ((rc = dg_master_appoint_admin(pool->master, card, error)) < 0)
        return rc;
    if (pipe2(pool->stop_fds, O_CLOEXEC) < 0)
        return dg_error_errno(error, "cannot make a pipe");
    errno = pthread_create(&pool->thread, NULL, serve, pool);
    pool->is_serving = errno == 0;
    return pool->is_serving ? 0 : dg_error_errno(error, "cannot start a thread");
}

void dg_private_pool_close(struct dg_private_pool *pool)
{
    if (!pool->is_serving) {
        close_parts(pool);
        return;
    }
    close(pool->stop_fds[1]);
    pthread_join(pool->thread, NULL);
    close(pool->stop_fds[0]);
}

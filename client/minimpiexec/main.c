/* A whole pool in one process: a private master and slave share a thread, and the client has the
 * main one, where it may wait for the reader of its output. Nothing is written to disk, and the
 * job's keeper ends the ranks however this process dies. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/signals.h"
#include "client/launch.h"
#include "master/master.h"
#include "protocol/rules.h"
#include "slave/keeper.h"
#include "slave/slave.h"

#define ONE_MACHINE "runs minimpiexec on one machine only; 'deskgrid run' spans several"

struct private_pool {
    struct dg_loop loop;
    struct dg_master *master;
    struct dg_slave *slave;
    struct dg_token token;
    int stop_fds[2]; /* closing the second stops the pool */
};

static void close_pool(struct private_pool *pool)
{
    dg_slave_close(pool->slave);
    dg_master_close(pool->master);
    dg_loop_free(&pool->loop);
}

static int open_pool(struct private_pool *pool, unsigned slots, struct dg_error *error)
{
    const struct dg_master_options master = {.listen = "127.0.0.1:0"};
    const struct dg_slave_options slave = {
        .token = &pool->token, .slots = slots, .dedicated = true};
    int rc;

    dg_loop_init(&pool->loop);
    if (pipe2(pool->stop_fds, O_CLOEXEC) < 0)
        return dg_error_errno(error, "cannot make a pipe");
    if ((rc = dg_master_open(&pool->master, &pool->loop, &master, error)) < 0 ||
        (rc = dg_master_invite(pool->master, DG_ROLE_SLAVE, NULL, &pool->token, error)) < 0)
        return rc;
    return dg_slave_open(&pool->slave, &pool->loop, &slave, error);
}

static void *serve(void *context)
{
    struct private_pool *pool = context;
    struct dg_error error;

    if (dg_loop_run_until(&pool->loop, pool->stop_fds[0], &error) < 0)
        dg_log_error(&error);
    else if (dg_slave_failure(pool->slave))
        dg_log_error(dg_slave_failure(pool->slave));
    close_pool(pool);
    return NULL;
}

static int start_serving(struct private_pool *pool, struct dg_client *client, pthread_t *thread,
                         struct dg_error *error)
{
    char card[DG_CARD_SIZE];
    int rc = dg_client_open(client, NULL, pool->token.card, error);

    if (rc < 0)
        return rc;
    dg_office_card(client->courier.office, card);
    if ((rc = dg_master_appoint_admin(pool->master, card, error)) < 0)
        return rc;
    errno = pthread_create(thread, NULL, serve, pool);
    return errno ? dg_error_errno(error, "cannot start a thread") : 0;
}

static int run(const struct dg_order *order)
{
    struct private_pool pool = {0};
    struct dg_client client = {0};
    struct dg_error error;
    pthread_t thread = {0};
    int status;
    const int signal_fd = dg_signals_open(0, &error);

    if (signal_fd < 0)
        return dg_log_error(&error);
    if (open_pool(&pool, order->spec.mpi.ranks, &error) < 0 ||
        start_serving(&pool, &client, &thread, &error) < 0) {
        status = dg_log_error(&error);
        close_pool(&pool);
    } else {
        status = dg_launch(&client, order, signal_fd);
        close(pool.stop_fds[1]);
        pthread_join(thread, NULL);
    }
    dg_client_close(&client);
    return status;
}

static bool is_on_path(const char *name)
{
    const char *own = getenv("PATH");
    const char *folders = own ? own : "/bin:/usr/bin";
    char path[PATH_MAX];

    for (; *(folders += strspn(folders, ":")); folders += strcspn(folders, ":")) {
        snprintf(path, sizeof path, "%.*s/%s", (int)strcspn(folders, ":"), folders, name);
        if (dg_check_program(path, NULL) == 0)
            return true;
    }
    return false;
}

/* Like other MPI launchers, it also finds a bare name in the current folder. */
static int find_program(struct dg_command *command, char here[PATH_MAX], struct dg_error *error)
{
    if (strchr(command->program, '/'))
        return dg_check_program(command->program, error);
    if (is_on_path(command->program))
        return 0;
    if (dg_path_join(here, ".", command->program, NULL) < 0 || access(here, F_OK) < 0)
        return dg_error_set(error, -EINVAL,
                            "cannot run %s: there is no such program on the PATH or in this folder",
                            command->program);
    command->program = here;
    return dg_check_program(here, error);
}

int main(int argc, char **argv)
{
    struct dg_order order = {.spec = {.mpi = {1}}, .is_private = true};
    const struct dg_option table[] = {
        dg_ranks_option(&order, DG_SLOT_LIMIT),
        dg_transport_option(&order),
        dg_compression_option(&order),
        {"--hosts", "-hosts", .missing = ONE_MACHINE},
        {"--hostfile", "-hostfile", .missing = ONE_MACHINE},
        {"--ssh", .missing = ONE_MACHINE},
        {0},
    };
    const struct dg_usage usage = {
        "minimpiexec",
        "[-n N] [OPTION]... PROGRAM [ARG]...",
        "Runs N ranks of an MPI program on this machine, in this folder and environment, with no\n"
        "set-up. N may be more than there are cores. In ARG, {task} becomes the rank's number.",
        table,
        .operands = 1,
        .takes_rest = true};
    char **words = argv + (argc > 0);
    struct dg_error error;
    char here[PATH_MAX];

    if (dg_is_keeper(argv))
        return dg_keeper_main();
    dg_process_prepare();

    const int status = dg_options_parse(&usage, words);
    if (status != DG_OPTIONS_GO_ON)
        return status;
    dg_order_set_command(&order, words);
    return find_program(&order.spec.command, here, &error) < 0 ? dg_log_error(&error) : run(&order);
}

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "master/internal.h"
#include "postoffice/identity.h"
#include "protocol/home.h"

#define DEFAULT_LISTEN ":7411"
#define LISTEN_SETTING "listen"
/* Time enough for a slave to notice that its master has restarted, or to restart itself, and to
 * come back. */
#define ROLL_CALL_NS (15 * DG_SECOND)
#define DROP_LOG_NS (600 * DG_SECOND)

static void end_roll_call(void *context)
{
    struct dg_master *master = context;
    const uint64_t now = dg_now_ns();
    uint64_t next = UINT64_MAX;

    for (size_t i = 0; i < master->pool.count; i++) {
        struct dg_pool_slave *slave = master->pool.slaves[i];

        if (slave->presence == DG_AWAITED && slave->awaited_until_ns <= now)
            slave->presence = DG_LOST;
        else if (slave->presence == DG_AWAITED)
            next = DG_MIN(next, slave->awaited_until_ns);
    }
    if (next != UINT64_MAX)
        dg_timer_start(master->loop, &master->roll_call, next - now, end_roll_call, master);
    dg_queue_review(master);
}

void dg_master_await(struct dg_master *master, struct dg_pool_slave *slave)
{
    slave->presence = DG_AWAITED;
    slave->awaited_until_ns = dg_now_ns() + ROLL_CALL_NS;
    if (!dg_timer_is_started(&master->roll_call))
        dg_timer_start(master->loop, &master->roll_call, ROLL_CALL_NS, end_roll_call, master);
}

static void log_drops(struct dg_master *master)
{
    struct dg_office_stats drops = {0};

    dg_office_stats(master->courier.office, &drops);
    if (memcmp(&drops, &master->logged_drops, sizeof drops) == 0)
        return;
    master->logged_drops = drops;
    dg_log("dropped so far: %" PRIu64 " stray, %" PRIu64 " damaged and %" PRIu64
           " replayed datagrams, %" PRIu64 " handshakes, %" PRIu64 " malformed letters",
           drops.stray_datagrams, drops.damaged_datagrams, drops.replayed_datagrams,
           drops.refused_handshakes, drops.malformed_letters);
}

static void watch_drops(void *context)
{
    struct dg_master *master = context;

    log_drops(master);
    dg_timer_start(master->loop, &master->drop_timer, DROP_LOG_NS, watch_drops, master);
}

static int open_state(struct dg_master *master, const struct dg_master_options *options,
                      struct dg_error *error)
{
    char path[PATH_MAX];
    int rc;

    if (!options->state)
        return dg_database_open(&master->database, NULL, error);
    if ((rc = dg_folder_claim(options->state, &master->lock_fd, error)) < 0 ||
        (rc = dg_path_join(path, options->state, "master.db", error)) < 0 ||
        (rc = dg_database_open(&master->database, path, error)) < 0 ||
        (rc = dg_database_load_slaves(master->database, &master->pool, error)) < 0)
        return rc;
    return dg_cache_open(&master->cache, options->state, options->cache_mib * DG_MIB, error);
}

/* Members know the master by its port, so that changes only when another is asked for. */
static int choose_address(struct dg_master *master, const char *asked, char listen[DG_SETTING_SIZE],
                          struct dg_error *error)
{
    char kept[DG_SETTING_SIZE] = "";
    const int rc = dg_database_get_setting(master->database, LISTEN_SETTING, kept, error);
    const char *kept_port = strrchr(kept, ':');

    if (!asked)
        asked = kept_port ? kept : DEFAULT_LISTEN;

    const char *port = strrchr(asked, ':');
    if (!port)
        return dg_error_set(error, -EINVAL, "cannot listen on \"%s\": give ADDRESS:PORT", asked);
    snprintf(listen, DG_SETTING_SIZE, "%.*s%.16s", (int)DG_MIN(port - asked, 300), asked,
             kept_port && strcmp(port, ":0") == 0 ? kept_port : port);
    return rc;
}

static int open_office(struct dg_master *master, const struct dg_master_options *options,
                       struct dg_error *error)
{
    char listen[DG_SETTING_SIZE] = "";
    char key_file[PATH_MAX];
    const struct dg_office_options office = {
        .key_file = options->state ? key_file : NULL,
        .listen = listen,
        .accept_guests = true,
        .patience_ms = options->state ? DG_POOL_PATIENCE_MS : DG_PRIVATE_PATIENCE_MS,
    };
    int rc = choose_address(master, options->listen, listen, error);

    if (rc < 0 || (options->state && (rc = dg_home_key_path(options->state, key_file, error)) < 0))
        return rc;
    rc = dg_courier_open(&master->courier, master->loop, &office, &dg_session_handler, master,
                         error);
    if (rc == -EADDRINUSE)
        return dg_error_set(error, rc, "%s: choose another with --listen ADDRESS:PORT",
                            error->text);
    if (rc < 0)
        return rc;

    const size_t port_at = (size_t)(strrchr(listen, ':') - listen);
    snprintf(listen + port_at, sizeof listen - port_at, ":%u",
             dg_office_port(master->courier.office));
    return dg_database_set_setting(master->database, LISTEN_SETTING, listen, error);
}

/* Done at every start, since the addresses may have changed or the folder may have been lost. */
static int make_admin_home(struct dg_master *master, const char *state, struct dg_error *error)
{
    struct dg_identity identity;
    char key[DG_KEY_TEXT_SIZE];
    char card[DG_CARD_SIZE];
    char key_file[PATH_MAX];
    char home[PATH_MAX];
    int rc;

    if ((rc = dg_path_join(home, state, DG_ADMIN_NAME, error)) < 0 ||
        (rc = dg_folder_make(home, 0700, error)) < 0 ||
        (rc = dg_home_key_path(home, key_file, error)) < 0 ||
        (rc = dg_identity_load(&identity, key_file, error)) < 0)
        return rc;
    dg_key_format(identity.public_key, key);
    dg_master_card(master, card);
    rc = dg_master_appoint_admin(master, key, error);
    return rc < 0 ? rc : dg_home_write_master(home, card, error);
}

int dg_master_open(struct dg_master **out, struct dg_loop *loop,
                   const struct dg_master_options *options, struct dg_error *error)
{
    struct dg_master *master = malloc(sizeof *master);
    int rc;

    if (!master)
        return dg_error_no_memory(error);
    *master = (struct dg_master){.loop = loop, .lock_fd = -1, .is_private = !options->state};
    dg_list_init(&master->runs);
    dg_survey_init(&master->survey, &master->pool);
    if ((rc = open_state(master, options, error)) < 0 ||
        (rc = open_office(master, options, error)) < 0 ||
        (options->state && (rc = make_admin_home(master, options->state, error)) < 0)) {
        dg_master_close(master);
        return rc;
    }
    dg_timer_start(loop, &master->roll_call, ROLL_CALL_NS, end_roll_call, master);
    if (options->state)
        watch_drops(master);
    *out = master;
    return 0;
}

void dg_master_close(struct dg_master *master)
{
    if (!master)
        return;
    if (dg_timer_is_started(&master->drop_timer))
        log_drops(master);
    dg_placer_abandon(master->placer);
    dg_timer_stop(&master->drop_timer);
    dg_timer_stop(&master->roll_call);
    dg_timer_stop(&master->survey_timer);
    dg_timer_stop(&master->schedule_timer);
    dg_courier_close(&master->courier);
    dg_runs_free(master);
    dg_sessions_free(master);
    dg_survey_free(&master->survey);
    dg_pool_free(&master->pool);
    dg_cache_close(master->cache);
    dg_database_close(master->database);
    if (master->lock_fd >= 0)
        close(master->lock_fd);
    free(master);
}

void dg_master_card(const struct dg_master *master, char card[DG_CARD_SIZE])
{
    dg_office_card(master->courier.office, card);
}

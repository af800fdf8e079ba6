#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "backup/backup.h"
#include "base/log.h"
#include "master/advertise.h"
#include "master/internal.h"
#include "postoffice/crypto/identity.h"
#include "protocol/cards.h"
#include "protocol/home.h"
#include "protocol/reach.h"

#define LISTEN_SETTING "listen"

void dg_master_log_drops(struct dg_master *master)
{
    struct dg_office_stats drops = {0};

    dg_office_stats(master->courier.office, &drops);
    if (master->is_private || memcmp(&drops, &master->logged_drops, sizeof drops) == 0)
        return;
    master->logged_drops = drops;
    dg_log("dropped so far: %" PRIu64 " stray, %" PRIu64 " damaged and %" PRIu64
           " replayed datagrams, %" PRIu64 " handshakes, %" PRIu64 " malformed letters",
           drops.stray_datagrams, drops.damaged_datagrams, drops.replayed_datagrams,
           drops.refused_handshakes, drops.malformed_letters);
}

/* A member on TCP takes a descriptor, and so does each file that is on its way. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static int open_state(struct dg_master *master, const struct dg_master_options *options,
                      struct dg_error *error)
{
    const char *state = options->state;
    int rc = state ? dg_folder_claim(state, &master->lock_fd, error) : 0;

    if (rc < 0 || (state && (rc = dg_restore_check_finished(state, error)) < 0) ||
        (rc = dg_store_open(&master->store, state, dg_jobs_save_changed, master, error)) < 0 ||
        !state)
        return rc;
    raise_descriptor_limit();
    if ((rc = dg_cache_open(&master->cache, state, options->cache_mib * DG_MIB, error)) < 0 ||
        (rc = dg_vault_open(&master->vault, master->loop, state, error)) < 0 ||
        (rc = dg_store_load_slaves(master->store, &master->scheduler.pool, error)) < 0)
        return rc;
    return dg_jobs_restore(master, error);
}

/* Members know the master by its port, so that changes only when another is asked for. */
static int choose_address(struct dg_master *master, const char *asked, char listen[DG_SETTING_SIZE],
                          struct dg_error *error)
{
    char usual[8];
    char kept[DG_SETTING_SIZE] = "";
    const int rc = dg_store_get_setting(master->store, LISTEN_SETTING, kept, error);
    const char *kept_port = strrchr(kept, ':');

    snprintf(usual, sizeof usual, ":%d", DG_MASTER_PORT);
    if (!asked)
        asked = kept_port ? kept : usual;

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
    char card[DG_CARD_SIZE];
    const struct dg_office_options office = {
        .key_file = options->state ? key_file : NULL,
        .listen = listen,
        .patience_ms =
            options->state || options->spans_hosts ? DG_POOL_PATIENCE_MS : DG_PRIVATE_PATIENCE_MS,
    };
    int rc = choose_address(master, options->listen, listen, error);

    if (rc < 0 || (options->state && (rc = dg_home_key_path(options->state, key_file, error)) < 0))
        return rc;
    rc = dg_courier_open(&master->courier, master->loop, &office, &dg_session_handler, master,
                         error);
    if (rc == -EADDRINUSE)
        return dg_error_set(error, rc,
                            "%s. Another master may have the port: stop that, or choose another "
                            "with --listen ADDRESS:PORT",
                            error->text);
    if (rc == -EADDRNOTAVAIL)
        return dg_error_set(error, rc,
                            "%s. This machine does not have that address: give one that it has, "
                            "or all with --listen %s",
                            error->text, strrchr(listen, ':'));
    if (rc < 0)
        return rc;

    const size_t port_at = (size_t)(strrchr(listen, ':') - listen);
    snprintf(listen + port_at, sizeof listen - port_at, ":%u",
             dg_office_port(master->courier.office));
    dg_office_card(master->courier.office, card);
    if (options->state && !dg_beacon_open(&master->beacon, master->loop, card, listen))
        dg_log("warning: UDP port %d is taken, so members cannot find a new address on the LAN",
               DG_HAIL_PORT);
    dg_store_set_setting(master->store, LISTEN_SETTING, listen);
    return dg_store_commit(master->store, true, error);
}

/* Done at every start, since the addresses may have changed or the folder may have been lost. */
static int make_admin_home(struct dg_master *master, const char *state, struct dg_error *error)
{
    struct dg_identity identity;
    char key[DG_KEY_TEXT_SIZE];
    char card[DG_CARD_SIZE];
    char kept[DG_CARD_SIZE];
    char key_file[PATH_MAX];
    char home[PATH_MAX];
    int rc;

    if ((rc = dg_path_join(home, state, DG_ADMIN_NAME, error)) < 0 ||
        (rc = dg_folder_make(home, 0700, error)) < 0 ||
        (rc = dg_home_key_path(home, key_file, error)) < 0 ||
        (rc = dg_identity_load(&identity, key_file, error)) < 0)
        return rc;
    dg_key_format(identity.public_key, key);
    dg_office_card(master->courier.office, card);
    rc = dg_master_appoint_admin(master, key, error);
    if (rc < 0 || (dg_home_read_master(home, kept, NULL) == 0 && strcmp(kept, card) == 0))
        return rc; /* so that it starts on a full disk */
    return dg_home_write_master(home, card, error);
}

int dg_master_open(struct dg_master **out, struct dg_loop *loop,
                   const struct dg_master_options *options, struct dg_error *error)
{
    struct dg_master *master = malloc(sizeof *master);
    int rc;

    if (!master)
        return dg_error_no_memory(error);
    *master = (struct dg_master){.loop = loop,
                                 .lock_fd = -1,
                                 .is_private = !options->state,
                                 .relays = options->state || options->spans_hosts};
    dg_list_init(&master->waiters);
    dg_list_init(&master->unsaved);
    dg_list_init(&master->saved);
    dg_list_init(&master->intakes);
    dg_scheduler_init(&master->scheduler, &dg_master_effects, master);
    master->scheduler.now_ns = dg_now_ns();
    master->scheduler.is_growing = master->is_private;
    master->scheduler.policy = options->matchmaking;
    dg_surveyor_init(&master->surveyor, &master->scheduler.pool, &master->courier,
                     !master->is_private);
    if ((rc = open_state(master, options, error)) < 0 ||
        (rc = open_office(master, options, error)) < 0 ||
        (rc = dg_master_admit_members(master, error)) < 0 ||
        (rc = dg_advertise(master->advertised, options->advertise,
                           dg_office_port(master->courier.office), error)) < 0 ||
        (options->state && (rc = make_admin_home(master, options->state, error)) < 0)) {
        dg_master_close(master);
        return rc;
    }
    master->placer_sources = (struct dg_placer_sources){loop, &master->scheduler, &master->surveyor,
                                                        master->store, master->is_private};
    dg_slaves_await(master);
    dg_master_start_ticking(master);
    *out = master;
    return 0;
}

void dg_master_close(struct dg_master *master)
{
    if (!master)
        return;
    if (dg_timer_is_started(&master->tick))
        dg_master_log_drops(master);
    dg_placer_abandon(master->placer);
    dg_examination_free(master->examination);
    dg_sessions_free(master);
    dg_jobs_free(master);
    dg_beacon_close(&master->beacon);
    dg_courier_close(&master->courier);
    dg_timer_stop(&master->turn);
    dg_timer_stop(&master->tick);
    dg_timer_stop(&master->janitor);
    dg_timer_stop(&master->overview_timer);
    dg_mailbag_free(&master->outbox);
    dg_surveyor_close(&master->surveyor);
    dg_scheduler_free(&master->scheduler);
    dg_vault_close(&master->vault);
    dg_cache_close(master->cache);
    dg_store_close(master->store);
    if (master->lock_fd >= 0)
        close(master->lock_fd);
    free(master);
}

void dg_master_card(const struct dg_master *master, char card[DG_CARD_SIZE])
{
    dg_office_card(master->courier.office, card);
    dg_card_add_addresses(card, master->advertised);
}

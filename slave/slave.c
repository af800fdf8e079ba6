#include "slave/slave.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "protocol/home.h"
#include "protocol/rules.h"
#include "slave/neighbours.h"
#include "slave/process.h"
#include "slave/shares.h"

#define REDIAL_NS (250 * DG_MS)
#define ADDRESS_CHECK_NS (5 * DG_SECOND)

struct dg_slave {
    struct dg_slave_options options;
    struct dg_loop *loop;
    struct dg_courier courier;
    struct dg_shares shares;
    struct dg_neighbours neighbours;
    struct dg_timer timer; /* to say hello again or, once welcome, to look at its addresses */
    struct dg_timer first_contact;
    dg_peer master;
    bool is_member; /* the master has known this key */
    bool is_welcome, has_complained;
    int lock_fd;
    struct dg_error failure;
    char name[DG_NAME_LIMIT + 1], relay_pass[DG_PASS_SIZE];
    char master_card[DG_CARD_SIZE], own_card[DG_CARD_SIZE];
    char key_file[PATH_MAX], jobs_folder[PATH_MAX];
};

static void tell_master(void *context, const struct dg_message *message)
{
    struct dg_slave *slave = context;

    if (dg_courier_send(&slave->courier, slave->master, message) == -EMSGSIZE)
        dg_shares_refuse(&slave->shares, message, "the list of outputs is too long");
}

static void say_hello(void *context)
{
    struct dg_slave *slave = context;
    const struct dg_slave_options *options = &slave->options;
    char host[DG_NAME_LIMIT + 1] = "";

    gethostname(host, sizeof host - 1);
    dg_office_card(slave->courier.office, slave->own_card);
    tell_master(slave, &(struct dg_message){
                           .type = DG_MSG_HELLO,
                           .hello = {.secret = options->token ? options->token->secret : NULL,
                                     .name = options->name,
                                     .host = host,
                                     .card = slave->own_card,
                                     .slots = options->slots,
                                     .dedicated = options->dedicated},
                       });
}

static void check_addresses(void *context)
{
    struct dg_slave *slave = context;
    char card[DG_CARD_SIZE];

    dg_office_card(slave->courier.office, card);
    if (strcmp(card, slave->own_card) != 0) {
        memcpy(slave->own_card, card, sizeof card);
        tell_master(slave, &(struct dg_message){.type = DG_MSG_MOVED, .moved = {card}});
    }
    dg_timer_start(slave->loop, &slave->timer, ADDRESS_CHECK_NS, check_addresses, slave);
}

static void on_no_contact(void *context)
{
    struct dg_slave *slave = context;
    struct dg_error error;

    dg_error_unreachable(&error, slave->master_card);
    if (!slave->is_member) {
        slave->failure = error;
        dg_loop_stop(slave->loop);
    } else if (!slave->has_complained) {
        slave->has_complained = true;
        dg_log("%s; still trying", error.text);
    }
}

static void on_welcome(struct dg_slave *slave, const struct dg_welcome *welcome)
{
    const char *state = slave->options.state;
    struct dg_error error;

    if (!slave->options.dedicated && !*slave->name)
        dg_log("this version cannot tell when the owner is at the machine: work runs at the lowest "
               "priority, but is never paused");
    if (state && slave->options.token &&
        dg_home_write_master(state, slave->master_card, &slave->failure) < 0) {
        dg_loop_stop(slave->loop);
        return;
    }
    slave->options.token = NULL;
    slave->is_member = slave->is_welcome = true;
    slave->has_complained = false;
    dg_timer_stop(&slave->first_contact);
    snprintf(slave->name, sizeof slave->name, "%s", welcome->name);
    if (!state)
        return;
    if (welcome->relay_pass && strcmp(welcome->relay_pass, slave->relay_pass) != 0) {
        snprintf(slave->relay_pass, sizeof slave->relay_pass, "%s", welcome->relay_pass);
        if (dg_office_use_relay(slave->courier.office, slave->master_card, slave->relay_pass,
                                &error))
            dg_log("slaves behind NAT may be out of reach: %s", error.text);
    }
    dg_log("joined the pool at %s as %s, with %u slot%s", dg_card_addresses(slave->master_card),
           slave->name, slave->options.slots, dg_plural(slave->options.slots));
    check_addresses(slave);
}

static void on_message(void *context, dg_peer from, struct dg_message *message,
                       const struct dg_letter *letter)
{
    struct dg_slave *slave = context;

    if (from != slave->master) {
        if (message->type == DG_MSG_PROBE)
            dg_neighbours_hear(&slave->neighbours, from, &message->probe,
                               dg_letter_arrival_ns(letter));
    } else if (message->type == DG_MSG_WELCOME) {
        on_welcome(slave, &message->welcome);
    } else if (message->type == DG_MSG_ERROR) {
        dg_error_set(&slave->failure, message->error.bad_input ? -EINVAL : -EACCES, "%s",
                     message->error.text);
        dg_loop_stop(slave->loop);
    } else if (message->type == DG_MSG_MEASURE) {
        dg_neighbours_measure(&slave->neighbours, &message->measure);
    } else if (slave->is_welcome) {
        dg_shares_handle(&slave->shares, message);
    }
}

/* A message that this version cannot read may be one that the master waits for an answer to. */
static void on_garbled(void *context, dg_peer from, const struct dg_error *error,
                       const struct dg_letter *letter)
{
    struct dg_slave *slave = context;

    (void)letter;
    if (from != slave->master || error->code == -ENOMSG)
        return;
    dg_error_set(&slave->failure, -EPROTO, "cannot understand the master: %s", error->text);
    dg_loop_stop(slave->loop);
}

static void on_gone(void *context, dg_peer peer, int code)
{
    struct dg_slave *slave = context;

    if (peer != slave->master)
        return;
    if (slave->is_welcome && slave->options.state) {
        dg_log("the master %s; trying to reach it again", dg_courier_explain(code));
        slave->has_complained = true;
    }
    slave->is_welcome = false;
    dg_shares_abandon(&slave->shares);
    if (dg_office_introduce(slave->courier.office, slave->master_card, &slave->master,
                            &slave->failure) < 0)
        dg_loop_stop(slave->loop);
    slave->neighbours.master = slave->master;
    dg_timer_start(slave->loop, &slave->timer, REDIAL_NS, say_hello, slave);
}

static int find_master(struct dg_slave *slave, struct dg_error *error)
{
    const struct dg_slave_options *options = &slave->options;
    const int rc =
        options->state ? dg_home_read_master(options->state, slave->master_card, error) : -ENOENT;

    if (options->token) {
        slave->is_member = rc == 0 && dg_card_has_key(slave->master_card, options->token->card);
        memcpy(slave->master_card, options->token->card, sizeof slave->master_card);
        return 0;
    }
    slave->is_member = true;
    if (rc == -ENOENT)
        return dg_error_set(error, -EINVAL,
                            "this slave has not joined a pool yet: add --join TOKEN, with a token "
                            "from 'deskgrid invite slave'");
    return rc;
}

static int open_state(struct dg_slave *slave, struct dg_error *error)
{
    char state[PATH_MAX];
    int rc = dg_folder_claim(slave->options.state, &slave->lock_fd, error);

    if (rc < 0)
        return rc;
    /* Ranks start in other folders, so their paths must be absolute. */
    if (!realpath(slave->options.state, state))
        return dg_error_errno(error, "cannot find %s", slave->options.state);
    if (strpbrk(state, ":;"))
        return dg_error_set(error, -EINVAL,
                            "libraries cannot be loaded from %s: choose a path without ':' or ';'",
                            state);
    if ((rc = dg_home_key_path(state, slave->key_file, error)) < 0 ||
        (rc = dg_path_join(slave->jobs_folder, state, "running-jobs", error)) < 0 ||
        (rc = dg_cache_open(&slave->shares.cache, state, slave->options.cache_mib * DG_MIB,
                            error)) < 0)
        return rc;
    dg_tree_remove(slave->jobs_folder); /* what a power cut left */
    slave->shares.site.folder = slave->jobs_folder;
    slave->shares.site.cache = dg_cache_folder(slave->shares.cache);
    return 0;
}

static int open_office(struct dg_slave *slave, struct dg_error *error)
{
    static const struct dg_courier_handler handler = {on_message, on_garbled, on_gone};
    const struct dg_slave_options *options = &slave->options;
    const struct dg_office_options office = {
        .key_file = options->state ? slave->key_file : NULL,
        .listen = options->listen ? options->listen : dg_card_listen_address(slave->master_card),
        .first_port = (uint16_t)options->first_port,
        .last_port = (uint16_t)options->last_port,
        .patience_ms = options->state ? DG_POOL_PATIENCE_MS : DG_PRIVATE_PATIENCE_MS,
    };
    const int rc = dg_courier_open(&slave->courier, slave->loop, &office, &handler, slave, error);

    slave->shares.site.listen = office.listen;
    return rc < 0 ? rc
                  : dg_office_introduce(slave->courier.office, slave->master_card, &slave->master,
                                        error);
}

int dg_slave_open(struct dg_slave **out, struct dg_loop *loop,
                  const struct dg_slave_options *options, struct dg_error *error)
{
    struct dg_slave *slave = calloc(1, sizeof *slave);
    int rc = 0;

    if (!slave)
        return dg_error_no_memory(error);
    slave->options = *options;
    slave->loop = loop;
    slave->lock_fd = -1;
    slave->shares = (struct dg_shares){
        .loop = loop,
        .master = {tell_master, slave},
        .site = {.slave = slave->name,
                 .relay_card = slave->master_card,
                 .first_port = options->first_port,
                 .last_port = options->last_port,
                 .low_priority = !options->dedicated},
    };
    dg_list_init(&slave->shares.list);

    if ((options->state && (rc = open_state(slave, error)) < 0) ||
        (rc = find_master(slave, error)) < 0 || (rc = open_office(slave, error)) < 0) {
        dg_slave_close(slave);
        return rc;
    }
    slave->neighbours = (struct dg_neighbours){.courier = &slave->courier, .master = slave->master};
    dg_adopt_orphans();
    if (options->state)
        dg_timer_start(loop, &slave->first_contact, DG_FIRST_CONTACT_MS * DG_MS, on_no_contact,
                       slave);
    say_hello(slave);
    *out = slave;
    return 0;
}

bool dg_slave_is_welcome(const struct dg_slave *slave)
{
    return slave->is_welcome;
}

const struct dg_error *dg_slave_failure(const struct dg_slave *slave)
{
    return slave->failure.code < 0 ? &slave->failure : NULL;
}

void dg_slave_close(struct dg_slave *slave)
{
    if (!slave)
        return;
    dg_timer_stop(&slave->timer);
    dg_timer_stop(&slave->first_contact);
    dg_shares_close(&slave->shares);
    dg_neighbours_free(&slave->neighbours);
    dg_courier_close(&slave->courier);
    dg_cache_close(slave->shares.cache);
    if (slave->lock_fd >= 0)
        close(slave->lock_fd);
    free(slave);
}

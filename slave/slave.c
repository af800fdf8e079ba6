#include "slave/slave.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/heap.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "links/neighbours.h"
#include "links/trials.h"
#include "machine/gauge.h"
#include "protocol/cards.h"
#include "protocol/home.h"
#include "protocol/reach.h"
#include "protocol/rules.h"
#include "shares/shares.h"
#include "slave/known_master.h"
#include "work/process.h"

#define REDIAL_NS (250 * DG_MS)
#define IDLENESS_CHECK_NS (500 * DG_MS)
#define MACHINE_CHECK_NS (5 * DG_SECOND)

struct dg_slave {
    struct dg_slave_options options;
    struct dg_loop *loop;
    struct dg_courier courier;
    struct dg_shares shares;
    struct dg_neighbours neighbours;
    struct dg_trials trials;
    struct dg_cache *cache;
    struct dg_owner *owner;
    struct dg_machine machine;
    struct dg_survey survey;
    struct dg_gauge gauge;
    struct dg_sandbox_plan sandbox;
    struct dg_timer redial, machine_check, first_contact, idleness;
    uint64_t worked_ns;
    struct dg_known_master known_master;
    dg_peer master;
    bool is_welcome, was_welcome, has_complained;
    bool keeps_work; /* when it loses this master, which also knows of owners */
    int lock_fd;
    struct dg_error failure;
    char name[DG_NAME_LIMIT + 1], relay_pass[DG_PASS_SIZE];
    char own_card[DG_CARD_SIZE];
    char state[PATH_MAX], key_file[PATH_MAX], jobs_folder[PATH_MAX];
};

static void tell_master(void *context, const struct dg_message *message)
{
    struct dg_slave *slave = context;

    if (dg_courier_send(&slave->courier, slave->master, message) != -EMSGSIZE)
        return;
    dg_error_set(&slave->failure, -EMSGSIZE, "a <%s> is too long for the master",
                 dg_message_name(message->type));
    dg_loop_stop(slave->loop);
}

/* Returns whether the survey has news. */
static bool assess(struct dg_slave *slave, struct dg_condition *condition)
{
    *condition =
        (struct dg_condition){.owner_sign = dg_owner_sign(slave->owner), .load = slave->gauge.load};
    return slave->options.state && dg_survey_refresh(&slave->survey, &slave->options.machine,
                                                     dg_cache_folder(slave->cache), condition);
}

static void report_condition(struct dg_slave *slave, bool is_news)
{
    struct dg_message message = {.type = DG_MSG_CONDITION};

    if (slave->is_welcome && slave->keeps_work && (assess(slave, &message.condition) || is_news))
        tell_master(slave, &message);
}

/* The master hears of the owner before it gets units back, so that it does not send them again. */
static void on_owner(void *context)
{
    struct dg_slave *slave = context;

    report_condition(slave, true);
    dg_shares_follow_owner(&slave->shares, dg_owner_sign(slave->owner), slave->options.grace_s);
}

static void describe(void *context, struct dg_buffer *out)
{
    const struct dg_slave *slave = context;
    const char *addresses = dg_card_addresses(slave->known_master.card);
    const unsigned slots = slave->options.slots;

    if (slave->is_welcome)
        dg_buffer_printf(out, "Master:   %s, which knows this slave as %s\n", addresses,
                         slave->name);
    else
        dg_buffer_printf(out, "Master:   trying to reach %s\n", addresses);
    dg_buffer_printf(out, "Lends:    %u slot%s, %s of memory", slots, dg_plural(slots),
                     dg_size_text(slave->machine.memory).text);
    if (slave->options.machine.disk > 0)
        dg_buffer_printf(out, ", %s of disk", dg_size_text(slave->options.machine.disk).text);
    dg_buffer_printf(out, "\nSandbox:  %s\n", slave->sandbox.level);
    dg_shares_describe(&slave->shares, out);
}

static bool has_work(void *context)
{
    const struct dg_slave *slave = context;

    return !dg_list_is_empty(&slave->shares.list);
}

static bool is_idle(void *context)
{
    struct dg_slave *slave = context;

    return !has_work(slave) && slave->shares.presence == DG_OWNER_AWAY;
}

static void say_hello(void *context)
{
    struct dg_slave *slave = context;
    const struct dg_slave_options *options = &slave->options;
    char host[DG_NAME_LIMIT + 1] = "";
    struct dg_message message = {
        .type = DG_MSG_HELLO,
        .hello = {.secret = options->token ? options->token->secret : NULL,
                  .name = options->name,
                  .host = host,
                  .card = slave->own_card,
                  .slots = options->slots,
                  .dedicated = options->dedicated,
                  .level = DG_LEVEL,
                  .revision = DG_REVISION,
                  .temporary = options->leave_after_s > 0,
                  .returning = slave->was_welcome,
                  .machine = slave->machine},
    };

    gethostname(host, sizeof host - 1);
    dg_office_card(slave->courier.office, slave->own_card);
    assess(slave, &message.hello.condition);
    message.hello.condition.software = slave->survey.software.data;
    message.hello.held = dg_shares_list_held(&slave->shares, &message.arena);
    if (message.arena.failed)
        dg_timer_start(slave->loop, &slave->redial, REDIAL_NS, say_hello, slave);
    else
        tell_master(slave, &message);
    dg_arena_free(&message.arena);
}

static void check_machine(void *context)
{
    struct dg_slave *slave = context;
    char card[DG_CARD_SIZE];

    dg_office_card(slave->courier.office, card);
    if (slave->is_welcome && strcmp(card, slave->own_card) != 0) {
        memcpy(slave->own_card, card, sizeof card);
        tell_master(slave, &(struct dg_message){.type = DG_MSG_MOVED, .moved = {card}});
    }
    dg_shares_reap_orphans(&slave->shares);
    dg_heap_trim();
    report_condition(slave, dg_gauge_read_load(&slave->gauge, has_work(slave)));
    dg_timer_start(slave->loop, &slave->machine_check, MACHINE_CHECK_NS, check_machine, slave);
}

/* Results that no master is there to take are no reason to hold on to a batch system's node. */
static void check_idleness(void *context)
{
    struct dg_slave *slave = context;
    const unsigned limit_s = slave->options.leave_after_s;

    if (slave->is_welcome ? has_work(slave) : dg_shares_are_running(&slave->shares))
        slave->worked_ns = dg_now_ns();
    if (dg_now_ns() - slave->worked_ns < limit_s * DG_SECOND) {
        dg_timer_start(slave->loop, &slave->idleness, IDLENESS_CHECK_NS, check_idleness, slave);
        return;
    }
    dg_log("leaving after %s without work", dg_duration_text(limit_s * UINT64_C(1000)).text);
    dg_loop_stop(slave->loop);
}

static void announce(struct dg_slave *slave)
{
    if (slave->options.has_started)
        slave->options.has_started();
    if (slave->options.leave_after_s > 0 && !dg_timer_is_started(&slave->idleness)) {
        slave->worked_ns = dg_now_ns();
        check_idleness(slave);
    }
}

static void on_no_contact(void *context)
{
    struct dg_slave *slave = context;
    struct dg_error error;

    dg_error_unreachable(&error, slave->known_master.card);
    if (!slave->known_master.is_member) {
        slave->failure = error;
        dg_loop_stop(slave->loop);
    } else if (!slave->has_complained) {
        slave->has_complained = true;
        dg_log("%s; still trying", error.text);
        announce(slave);
    }
}

static void on_welcome(struct dg_slave *slave, const struct dg_welcome *welcome)
{
    const char *state = slave->options.state;
    struct dg_error error;

    if (dg_known_master_confirm(&slave->known_master, &slave->failure) < 0) {
        dg_loop_stop(slave->loop);
        return;
    }
    /* The token lets it in again if the master forgets it, as after a restore. */
    if (welcome->revision == 0)
        slave->options.token = NULL;
    if (welcome->revision == 0 && slave->options.leave_after_s > 0 && !slave->was_welcome)
        dg_log("warning: the master is too old to forget a slave that has left: upgrade it");
    slave->is_welcome = slave->was_welcome = true;
    slave->has_complained = false;
    dg_timer_stop(&slave->redial);
    dg_timer_stop(&slave->first_contact);
    snprintf(slave->name, sizeof slave->name, "%s", welcome->name);
    slave->keeps_work = (state || slave->options.spans_hosts) && welcome->level > 0;
    if (!slave->keeps_work || welcome->afresh)
        dg_shares_abandon(&slave->shares);
    report_condition(slave, true); /* it may have changed since the hello */
    dg_shares_connect(&slave->shares, true);
    if (!state && !slave->options.spans_hosts)
        return;
    if (welcome->relay_pass && strcmp(welcome->relay_pass, slave->relay_pass) != 0) {
        snprintf(slave->relay_pass, sizeof slave->relay_pass, "%s", welcome->relay_pass);
        if (dg_office_use_relay(slave->courier.office, slave->known_master.card, slave->relay_pass,
                                &error))
            dg_log("slaves behind NAT may be out of reach: %s", error.text);
    }
    if (!state)
        return;
    dg_log("joined the pool at %s as %s, with %u slot%s",
           dg_card_addresses(slave->known_master.card), slave->name, slave->options.slots,
           dg_plural(slave->options.slots));
    check_machine(slave);
    announce(slave);
}

static void on_message(void *context, dg_peer from, struct dg_message *message,
                       const struct dg_letter *letter)
{
    struct dg_slave *slave = context;

    if (dg_trials_hear(&slave->trials, from, message))
        return;
    if (from != slave->master) {
        dg_neighbours_hear(&slave->neighbours, from, message, dg_letter_arrival_ns(letter));
    } else if (message->type == DG_MSG_WELCOME) {
        on_welcome(slave, &message->welcome);
    } else if (message->type == DG_MSG_ERROR) {
        dg_error_refused(&slave->failure, slave->known_master.card, message->error.text,
                         message->error.bad_input);
        dg_loop_stop(slave->loop);
    } else if (message->type == DG_MSG_MEASURE) {
        dg_neighbours_measure(&slave->neighbours, &message->measure);
    } else if (slave->is_welcome) {
        slave->gauge.has_worked = true;
        slave->worked_ns = dg_now_ns();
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
    dg_error_garbled(&slave->failure, slave->known_master.card, error);
    dg_loop_stop(slave->loop);
}

static void on_gone(void *context, dg_peer peer, int code)
{
    struct dg_slave *slave = context;

    dg_trials_lose(&slave->trials, peer);
    if (peer != slave->master)
        return;
    if (slave->is_welcome && slave->options.state) {
        dg_log("the master %s; trying to reach it again", dg_courier_explain(code));
        slave->has_complained = true;
    }
    slave->is_welcome = false;
    if (!slave->keeps_work)
        dg_shares_abandon(&slave->shares);
    dg_shares_connect(&slave->shares, false);
    if (dg_known_master_dial(&slave->known_master, &slave->courier, slave->options.listen,
                             &slave->master, &slave->failure) < 0)
        dg_loop_stop(slave->loop);
    slave->neighbours.master = slave->master;
    dg_timer_start(slave->loop, &slave->redial, REDIAL_NS, say_hello, slave);
}

static int open_state(struct dg_slave *slave, struct dg_error *error)
{
    char *state = slave->state;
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
        (rc = dg_cache_open(&slave->cache, state, slave->options.cache_mib * DG_MIB, error)) < 0)
        return rc;
    return dg_shares_settle(&slave->shares, slave->jobs_folder, slave->cache, error);
}

/* Before the office has its thread. */
static int borrow_machine(struct dg_slave *slave, struct dg_error *error)
{
    static const struct dg_owner_handler handler = {on_owner, describe, has_work};
    const struct dg_slave_options *options = &slave->options;
    const struct dg_loan loan = {slave->state, slave->machine.memory, options->machine.disk,
                                 options->slots, options->dedicated};
    int rc;

    if ((rc = dg_sandbox_plan(&slave->sandbox, &options->sandbox, &loan, error)) < 0 ||
        (rc = dg_owner_open(&slave->owner, slave->loop, slave->state, options->dedicated,
                            &options->owner, &handler, slave, error)) < 0)
        return rc;
    slave->machine.speed = dg_gauge_speed();
    slave->machine.sandbox = slave->sandbox.level;
    slave->shares.site.sandbox = slave->sandbox.text;
    slave->shares.owner = slave->owner;
    on_owner(slave);
    return 0;
}

static int open_office(struct dg_slave *slave, struct dg_error *error)
{
    static const struct dg_courier_handler handler = {on_message, on_garbled, on_gone};
    const struct dg_slave_options *options = &slave->options;
    const struct dg_office_options office = {
        .key_file = options->state ? slave->key_file : NULL,
        .listen =
            options->listen ? options->listen : dg_card_listen_address(slave->known_master.card),
        .first_port = (uint16_t)options->first_port,
        .last_port = (uint16_t)options->last_port,
        .patience_ms =
            options->state || options->spans_hosts ? DG_POOL_PATIENCE_MS : DG_PRIVATE_PATIENCE_MS,
    };
    const int rc = dg_courier_open(&slave->courier, slave->loop, &office, &handler, slave, error);

    slave->shares.site.listen = office.listen;
    return rc < 0 ? rc
                  : dg_known_master_dial(&slave->known_master, &slave->courier, options->listen,
                                         &slave->master, error);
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
    dg_shares_init(&slave->shares, loop, (struct dg_outlet){tell_master, slave});
    slave->shares.site = (struct dg_site){.slave = slave->name,
                                          .relay_card = slave->known_master.card,
                                          .first_port = options->first_port,
                                          .last_port = options->last_port};
    dg_machine_describe(&slave->machine, &options->machine, options->dedicated);

    if ((rc = dg_keeper_check_system(error)) < 0 ||
        (options->state && (rc = open_state(slave, error)) < 0) ||
        (rc = dg_known_master_open(&slave->known_master, options->state, options->token, error)) <
            0 ||
        (options->state && (rc = borrow_machine(slave, error)) < 0) ||
        (rc = open_office(slave, error)) < 0) {
        dg_slave_close(slave);
        return rc;
    }
    slave->neighbours =
        (struct dg_neighbours){&slave->courier, slave->master, is_idle, .context = slave};
    slave->trials = (struct dg_trials){&slave->neighbours, options->state ? slave->state : NULL,
                                       options->first_port, .last_port = options->last_port};
    dg_adopt_orphans();
    if (options->state) {
        dg_timer_start(loop, &slave->first_contact, DG_FIRST_CONTACT_MS * DG_MS, on_no_contact,
                       slave);
        dg_timer_start(loop, &slave->machine_check, MACHINE_CHECK_NS, check_machine, slave);
    }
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
    if (slave->shares.failure.code < 0)
        return &slave->shares.failure;
    return slave->failure.code < 0 ? &slave->failure : NULL;
}

void dg_slave_close(struct dg_slave *slave)
{
    if (!slave)
        return;
    dg_timer_stop(&slave->redial);
    dg_timer_stop(&slave->machine_check);
    dg_timer_stop(&slave->first_contact);
    dg_timer_stop(&slave->idleness);
    dg_known_master_close(&slave->known_master);
    dg_shares_close(&slave->shares);
    dg_trials_end(&slave->trials);
    dg_neighbours_free(&slave->neighbours);
    dg_courier_close(&slave->courier);
    dg_owner_close(slave->owner);
    dg_survey_close(&slave->survey);
    free(slave->sandbox.text);
    dg_cache_close(slave->cache);
    if (slave->lock_fd >= 0)
        close(slave->lock_fd);
    free(slave);
}

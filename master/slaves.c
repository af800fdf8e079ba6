/* Keeping up with the slaves. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "master/internal.h"
#include "postoffice/guard.h"
#include "protocol/cards.h"

/* Jobs have the circles of their ids, which start at 1. */
#define SLAVES_CIRCLE 0
/* Time enough for a slave to notice that its master has restarted, or to restart itself, and to
 * come back. */
#define RETURN_PATIENCE_NS (15 * DG_SECOND)
/* A private pool is as young as its job, whose ranks wait this long at most for its latencies. */
#define OVERVIEW_NS (400 * DG_MS)

static void stop_awaiting_overview(void *context)
{
    struct dg_master *master = context;

    dg_timer_stop(&master->overview_timer);
    dg_master_note_event(master);
    dg_scheduler_surveyed(&master->scheduler);
}

int dg_on_measured(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    (void)error;
    dg_surveyor_hear(&session->master->surveyor, session->slave, &message->measured);
    if (session->master->scheduler.is_surveying &&
        dg_survey_has_overview(&session->master->surveyor.survey))
        stop_awaiting_overview(session->master);
    return 0;
}

static int check_card(const struct dg_session *session, const char *card, struct dg_error *error)
{
    if (strlen(card) < DG_CARD_SIZE && dg_card_has_key(card, session->key))
        return 0;
    return dg_error_set(error, -EINVAL, "the card is not this slave's own");
}

static void take_card(struct dg_session *session, const char *card)
{
    struct dg_master *master = session->master;

    snprintf(session->slave->card, sizeof session->slave->card, "%s", card);
    dg_surveyor_welcome(&master->surveyor, session->slave);
    if (master->is_private && !dg_survey_has_overview(&master->surveyor.survey)) {
        master->scheduler.is_surveying = true;
        dg_timer_start(master->loop, &master->overview_timer, OVERVIEW_NS, stop_awaiting_overview,
                       master);
    }
}

int dg_on_moved(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    const int rc = check_card(session, message->moved.card, error);

    if (rc == 0)
        take_card(session, message->moved.card);
    return rc;
}

/* A name that the owner chose is taken over from a slave that is not there, as when a machine is
 * set up again. Otherwise the slave keeps its name, or gets its host's with a number if need be. */
static int choose_name(const struct dg_session *session, const struct dg_hello *hello,
                       char name[DG_NAME_LIMIT + 1], struct dg_error *error)
{
    const struct dg_pool *pool = &session->master->scheduler.pool;
    const char *wanted = hello->name ? hello->name : session->member.name;

    if (hello->name && dg_check_name(hello->name, error) < 0)
        return -EINVAL;
    if (*wanted) {
        const struct dg_pool_slave *holder = dg_pool_find_name(pool, wanted);

        if (holder && holder->id != session->member.id && holder->presence == DG_PRESENT)
            return dg_error_set(error, -EEXIST, "another slave is named %s: choose another --name",
                                wanted);
        snprintf(name, DG_NAME_LIMIT + 1, "%s", wanted);
        return 0;
    }

    const char *host = dg_check_name(hello->host, NULL) == 0 ? hello->host : "slave";
    snprintf(name, DG_NAME_LIMIT + 1, "%s", host);
    for (unsigned number = 2; dg_pool_find_name(pool, name); number++)
        snprintf(name, DG_NAME_LIMIT + 1, "%.50s-%u", host, number);
    return 0;
}

/* A token may stay in a slave's config file, so it does not matter to one that is in. Gives the
 * secret if it is good, and otherwise NULL. */
static int check_admission(const struct dg_session *session, const struct dg_hello *hello,
                           const char **secret, struct dg_error *error)
{
    struct dg_member member;
    const bool is_in = session->member.id != 0;

    *secret = NULL;
    if (!hello->secret)
        return is_in ? 0
                     : dg_error_set(error, -EACCES,
                                    "the master does not know this slave: add --join TOKEN, with a "
                                    "token from 'deskgrid invite slave'");

    const int rc = dg_session_check_token(session, hello->secret, DG_ROLE_SLAVE, &member, error);
    if (rc == 0)
        *secret = hello->secret;
    return is_in && rc == -EACCES ? 0 : rc;
}

static int enrol_slave(struct dg_session *session, const struct dg_hello *hello,
                       struct dg_error *error)
{
    struct dg_member member;
    const char *secret;
    int rc = check_admission(session, hello, &secret, error);

    if (rc < 0)
        return rc;
    if (hello->slots < 1 || hello->slots > DG_SLOT_LIMIT)
        return dg_error_set(error, -EINVAL, "a slave has 1 to %d slots", DG_SLOT_LIMIT);

    member = (struct dg_member){.role = DG_ROLE_SLAVE,
                                .slots = hello->slots,
                                .dedicated = hello->dedicated,
                                .temporary = hello->temporary};
    if ((rc = check_card(session, hello->card, error)) < 0 ||
        (rc = choose_name(session, hello, member.name, error)) < 0)
        return rc;
    rc = dg_master_enrol(session->master, session->key, secret, &member, error);
    if (rc == 0)
        session->member = member;
    return rc;
}

void dg_master_retire(struct dg_master *master, struct dg_pool_slave *slave, const char *cause)
{
    slave->presence = DG_LOST;
    dg_scheduler_lose(&master->scheduler, slave, cause);
    dg_survey_forget(&master->surveyor.survey, slave);
    dg_pool_retire(&master->scheduler.pool, slave);
}

/* Returns whether it was one. */
static bool forget_temporary(struct dg_master *master, const struct dg_pool_slave *slave)
{
    char key[DG_KEY_TEXT_SIZE];

    if (!dg_store_forget_temporary(master->store, slave->id, key))
        return false;
    dg_office_remove_member(master->courier.office, key);
    return true;
}

static void make_way_for(struct dg_session *session, struct dg_pool_slave *slave)
{
    struct dg_master *master = session->master;
    struct dg_pool_slave *namesake =
        dg_pool_find_name(&master->scheduler.pool, session->member.name);
    struct dg_session *earlier = dg_map_get(&master->sessions, slave->peer);
    struct dg_error error;

    if (namesake && namesake != slave) {
        forget_temporary(master, namesake);
        dg_master_retire(master, namesake, "was replaced");
    }
    if (earlier == session) { /* it took its connection for lost */
        dg_session_lose_slave(session, "has started afresh", true);
    } else if (earlier) {
        dg_error_set(&error, -EEXIST,
                     "another slave has come with the same key: give each its own --state folder");
        dg_session_dismiss(earlier, &error);
    }
}

static struct dg_job *find_no_job(void *master, uint64_t id)
{
    (void)master, (void)id;
    return NULL;
}

/* What it holds may have come from this master's future, whose logs and attempts a restore has
 * lost. A slave of the first revision has to be told so job by job. */
static void welcome_afresh(struct dg_session *session, struct dg_hello hello)
{
    if (hello.revision > 0)
        hello.held.count = 0;
    dg_scheduler_welcome(&session->master->scheduler, session->slave, &hello, find_no_job);
}

int dg_on_hello(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_master *master = session->master;
    const bool is_afresh = session->member.id == 0 || session->member.predates_restore;
    char pass[DG_PASS_SIZE];
    const int rc = enrol_slave(session, &message->hello, error);
    if (rc < 0)
        return rc;

    struct dg_pool_slave *slave = dg_pool_get(&master->scheduler.pool, session->member.id);
    if (!slave)
        return dg_error_no_memory(error);
    make_way_for(session, slave);
    if (is_afresh)
        dg_scheduler_lose(&master->scheduler, slave, "had it before the master was restored");
    if (dg_slave_describe(slave, &message->hello) < 0)
        return dg_error_no_memory(error);
    session->slave = slave;
    slave->presence = DG_PRESENT;
    slave->peer = session->peer;
    memcpy(slave->name, session->member.name, sizeof slave->name);

    if (master->relays)
        dg_office_grant_relay(master->courier.office, SLAVES_CIRCLE, pass);
    if (!master->is_private)
        dg_log("slave %s has come, with %u slot%s", slave->name, slave->slots,
               dg_plural(slave->slots));
    dg_session_send(session,
                    &(struct dg_message){.type = DG_MSG_WELCOME,
                                         .welcome = {slave->name, master->relays ? pass : NULL,
                                                     DG_LEVEL, DG_REVISION, is_afresh}});
    take_card(session, message->hello.card);
    if (is_afresh)
        welcome_afresh(session, message->hello);
    else
        dg_scheduler_welcome(&master->scheduler, slave, &message->hello, dg_jobs_find);
    return 0;
}

int dg_on_condition(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    if (dg_slave_set_condition(session->slave, &message->condition) < 0)
        return dg_error_no_memory(error);
    dg_scheduler_notice(&session->master->scheduler, session->slave);
    return 0;
}

static void await(struct dg_pool_slave *slave)
{
    slave->presence = DG_AWAITED;
    slave->awaited_until_ns = dg_now_ns() + RETURN_PATIENCE_NS;
}

static void give_up(struct dg_master *master, struct dg_pool_slave *slave, const char *cause)
{
    if (forget_temporary(master, slave))
        dg_master_retire(master, slave, cause);
    else
        dg_scheduler_lose(&master->scheduler, slave, cause);
}

void dg_session_lose_slave(struct dg_session *session, const char *cause, bool may_return)
{
    struct dg_master *master = session->master;
    struct dg_pool_slave *slave = session->slave;

    if (!master->is_private)
        dg_log("slave %s %s", slave->name, cause);
    dg_deliveries_drop_of_session(session);
    session->slave = NULL;
    slave->peer = DG_ANYONE;
    await(slave);
    if (may_return && slave->level >= DG_LEVEL)
        dg_pool_update(&master->scheduler.pool, slave);
    else
        give_up(master, slave, cause);
}

void dg_slaves_await(struct dg_master *master)
{
    const struct dg_pool *pool = &master->scheduler.pool;

    for (size_t i = 0; i < pool->count; i++) {
        struct dg_pool_slave *slave = pool->slaves[i];

        /* One that has lost its name may still have work on record. */
        if (slave->presence == DG_AWAITED || (slave->presence == DG_LOST && slave->used.slots > 0))
            await(slave);
    }
}

void dg_slaves_tick(struct dg_master *master)
{
    const struct dg_pool *pool = &master->scheduler.pool;

    for (size_t i = 0; i < pool->count; i++) {
        struct dg_pool_slave *slave = pool->slaves[i];

        if (slave->presence == DG_AWAITED && slave->awaited_until_ns <= master->scheduler.now_ns) {
            slave->presence = DG_LOST;
            give_up(master, slave, "has not come back");
        }
    }
}

/* Letting users and slaves in, and keeping up with the slaves. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "master/internal.h"
#include "protocol/home.h"

/* Jobs have the circles of their ids, which start at 1. */
#define SLAVES_CIRCLE 0

int dg_master_invite(struct dg_master *master, enum dg_role role, const char *name,
                     struct dg_token *token, struct dg_error *error)
{
    char card[DG_CARD_SIZE];

    dg_master_card(master, card);
    dg_token_make(token, role, card);
    return dg_database_add_token(master->database, token->secret, role, name ? name : "", error);
}

int dg_master_appoint_admin(struct dg_master *master, const char *card, struct dg_error *error)
{
    struct dg_member admin = {.role = DG_ROLE_ADMIN, .name = DG_ADMIN_NAME};
    char key[DG_KEY_TEXT_SIZE];

    snprintf(key, sizeof key, "%.*s", (int)strcspn(card, "@"), card);
    return dg_database_enrol(master->database, key, NULL, &admin, error);
}

int dg_on_invite(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    const enum dg_role role = message->invite.role;
    const char *name = role == DG_ROLE_USER && message->invite.name ? message->invite.name : "";
    char text[DG_TOKEN_TEXT_SIZE];
    struct dg_token token;
    int rc;

    if (role == DG_ROLE_ADMIN || strcmp(name, DG_ADMIN_NAME) == 0)
        return dg_error_set(error, -EINVAL, "there is only one admin: choose another name");
    if ((role == DG_ROLE_USER && (rc = dg_check_name(name, error)) < 0) ||
        (rc = dg_master_invite(session->master, role, name, &token, error)) < 0)
        return rc;
    dg_token_format(&token, text);
    return dg_session_reply(session, (struct dg_reply){.token = text}, error);
}

static int check_token(const struct dg_session *session, const char *secret, enum dg_role role,
                       struct dg_member *member, struct dg_error *error)
{
    const int rc =
        dg_database_check_token(session->master->database, secret, session->key, member, error);

    if (rc == 0 && member->role != role)
        return dg_error_set(error, -EACCES, "the token is for a %s, not for a %s",
                            dg_role_names[member->role], dg_role_names[role]);
    return rc;
}

int dg_on_login(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    const char *secret = message->login.secret;
    struct dg_member member;
    int rc = check_token(session, secret, DG_ROLE_USER, &member, error);

    if (rc < 0 || (rc = dg_database_enrol(session->master->database, session->key, secret, &member,
                                          error)) < 0)
        return rc;
    session->member = member;
    return dg_session_reply(session, (struct dg_reply){.user = member.name}, error);
}

static void ask_to_measure(struct dg_master *master, const struct dg_pool_slave *slave,
                           const struct dg_pool_slave *other, bool lead)
{
    dg_courier_send(
        &master->courier, slave->peer,
        &(struct dg_message){.type = DG_MSG_MEASURE, .measure = {other->id, other->card, lead}});
}

static void survey(void *context)
{
    struct dg_master *master = context;

    for (const struct dg_leg *leg; (leg = dg_survey_next(&master->survey, dg_now_ns()));) {
        ask_to_measure(master, leg->to, leg->from, false);
        ask_to_measure(master, leg->from, leg->to, true);
    }
    if (master->pool.count > 1)
        dg_timer_start(master->loop, &master->survey_timer, DG_SURVEY_TRICKLE_NS, survey, master);
}

int dg_on_measured(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    (void)error;
    dg_survey_record(&session->master->survey, session->slave, &message->measured);
    if (message->measured.done)
        survey(session->master);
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
    snprintf(session->slave->card, sizeof session->slave->card, "%s", card);
    dg_survey_welcome(&session->master->survey, session->slave);
    survey(session->master);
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
    const struct dg_pool *pool = &session->master->pool;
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

static int enrol_slave(struct dg_session *session, const struct dg_hello *hello,
                       struct dg_error *error)
{
    const struct dg_member *known = &session->member;
    struct dg_member member;
    int rc;

    if (!hello->secret && known->id == 0)
        return dg_error_set(error, -EACCES,
                            "the master does not know this slave: add --join TOKEN, with a token "
                            "from 'deskgrid invite slave'");
    if (hello->secret &&
        (rc = check_token(session, hello->secret, DG_ROLE_SLAVE, &member, error)) < 0)
        return rc;
    if (hello->slots < 1 || hello->slots > DG_SLOT_LIMIT)
        return dg_error_set(error, -EINVAL, "a slave has 1 to %d slots", DG_SLOT_LIMIT);

    member = (struct dg_member){
        .role = DG_ROLE_SLAVE, .slots = hello->slots, .dedicated = hello->dedicated};
    if ((rc = check_card(session, hello->card, error)) < 0 ||
        (rc = choose_name(session, hello, member.name, error)) < 0)
        return rc;
    /* After a restart of the master all slaves come at once, and most have nothing new to store. */
    if (!hello->secret && member.slots == known->slots && member.dedicated == known->dedicated &&
        strcmp(member.name, known->name) == 0)
        return 0;
    rc = dg_database_enrol(session->master->database, session->key, hello->secret, &member, error);
    if (rc == 0)
        session->member = member;
    return rc;
}

static void make_way_for(const struct dg_session *session, struct dg_pool_slave *slave)
{
    struct dg_master *master = session->master;
    struct dg_pool_slave *namesake = dg_pool_find_name(&master->pool, session->member.name);
    struct dg_session *earlier = dg_map_get(&master->sessions, slave->peer);
    struct dg_error error;

    if (namesake && namesake != slave) {
        namesake->presence = DG_LOST;
        *namesake->name = '\0';
    }
    if (earlier == session) { /* it took its connection for lost, and has given up its jobs */
        dg_master_lose_slave(master, slave, "has started afresh");
    } else if (earlier) {
        dg_error_set(&error, -EEXIST,
                     "another slave has come with the same key: give each its own --state folder");
        dg_session_dismiss(earlier, &error);
    }
}

int dg_on_hello(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_master *master = session->master;
    char pass[DG_PASS_SIZE];
    const int rc = enrol_slave(session, &message->hello, error);
    if (rc < 0)
        return rc;

    struct dg_pool_slave *slave = dg_pool_get(&master->pool, session->member.id);
    if (!slave)
        return dg_error_no_memory(error);
    make_way_for(session, slave);
    session->slave = slave;
    slave->presence = DG_PRESENT;
    slave->peer = session->peer;
    slave->slots = session->member.slots;
    slave->dedicated = session->member.dedicated;
    memcpy(slave->name, session->member.name, sizeof slave->name);

    if (!master->is_private) {
        dg_office_grant_relay(master->courier.office, SLAVES_CIRCLE, pass);
        dg_log("slave %s has come, with %u slot%s", slave->name, slave->slots,
               dg_plural(slave->slots));
    }
    dg_courier_send(
        &master->courier, session->peer,
        &(struct dg_message){.type = DG_MSG_WELCOME,
                             .welcome = {slave->name, master->is_private ? NULL : pass}});
    take_card(session, message->hello.card);
    dg_queue_review(master);
    return 0;
}

void dg_master_lose_slave(struct dg_master *master, struct dg_pool_slave *slave, const char *cause)
{
    if (!master->is_private)
        dg_log("slave %s %s", slave->name, cause);
    dg_master_await(master, slave);
    slave->peer = DG_ANYONE;
    dg_runs_lose_slave(master, slave, cause);
    dg_queue_review(master);
}

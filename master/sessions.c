/* Who is at the other end of each connection, and what they may ask. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "master/internal.h"

/* Long enough for the last words to arrive. */
#define DISMISSAL_NS (3 * DG_SECOND)

enum who {
    STRANGER = 1 << 0,
    USER = 1 << 1,
    ADMIN = 1 << 2,
    ARRIVING_SLAVE = 1 << 3,
    SLAVE = 1 << 4,
    CLIENT = USER | ADMIN,
};

static const struct {
    unsigned allowed;
    dg_request *handle;
} requests[DG_MESSAGE_TYPES] = {
    [DG_MSG_LOGIN] = {STRANGER | USER, dg_on_login},
    [DG_MSG_INVITE] = {ADMIN, dg_on_invite},
    [DG_MSG_MEMBERS] = {ADMIN, dg_on_members},
    [DG_MSG_REVOKE] = {ADMIN, dg_on_revoke},
    [DG_MSG_SLAVES] = {CLIENT, dg_on_slaves},
    [DG_MSG_LATENCY] = {CLIENT, dg_on_latency},
    [DG_MSG_USAGE] = {CLIENT, dg_on_usage},
    [DG_MSG_DASHBOARD] = {CLIENT, dg_on_dashboard},
    [DG_MSG_JOBS] = {CLIENT, dg_on_jobs},
    [DG_MSG_TASKS] = {CLIENT, dg_on_tasks},
    [DG_MSG_LOGS] = {CLIENT, dg_on_logs},
    [DG_MSG_STATUS] = {CLIENT, dg_on_status},
    [DG_MSG_WHY] = {CLIENT, dg_on_why},
    [DG_MSG_WAIT] = {CLIENT, dg_on_wait},
    [DG_MSG_CANCEL] = {CLIENT, dg_on_cancel},
    [DG_MSG_RETRY] = {CLIENT, dg_on_retry},
    [DG_MSG_REMOVE] = {CLIENT, dg_on_remove},
    [DG_MSG_TUNE] = {CLIENT, dg_on_tune},
    [DG_MSG_DOCTOR] = {CLIENT, dg_on_doctor},
    [DG_MSG_SUBMIT] = {CLIENT, dg_on_submit},
    [DG_MSG_DRY_RUN] = {CLIENT, dg_on_dry_run},
    [DG_MSG_RUN] = {CLIENT, dg_on_run},
    [DG_MSG_ATTACH] = {CLIENT, dg_on_attach},
    [DG_MSG_SIGNAL] = {CLIENT, dg_on_client_message},
    [DG_MSG_INPUT] = {CLIENT, dg_on_client_message},
    [DG_MSG_OUTPUT_RECEIPT] = {CLIENT, dg_on_client_message},
    [DG_MSG_FETCH] = {CLIENT | SLAVE, dg_on_fetch},
    [DG_MSG_CHUNK] = {CLIENT | SLAVE, dg_on_chunk},
    [DG_MSG_MISMATCH] = {CLIENT | SLAVE, dg_on_mismatch},
    [DG_MSG_HELLO] = {STRANGER | ARRIVING_SLAVE | SLAVE, dg_on_hello},
    [DG_MSG_CONDITION] = {SLAVE, dg_on_condition},
    [DG_MSG_MOVED] = {SLAVE, dg_on_moved},
    [DG_MSG_MEASURED] = {SLAVE, dg_on_measured},
    [DG_MSG_PING] = {SLAVE, dg_on_ping},
    [DG_MSG_FILLER] = {SLAVE, dg_on_ping},
    [DG_MSG_TRIED] = {SLAVE, dg_on_tried},
    [DG_MSG_OUTPUT] = {SLAVE, dg_on_output},
    [DG_MSG_RESULTS] = {SLAVE, dg_on_delivery},
    [DG_MSG_CHECKPOINT] = {SLAVE, dg_on_delivery},
    [DG_MSG_FINISHED] = {SLAVE, dg_on_delivery},
    [DG_MSG_INPUT_RECEIPT] = {SLAVE, dg_on_gang_message},
    [DG_MSG_SKIPPED] = {SLAVE, dg_on_gang_message},
    [DG_MSG_EXITED] = {SLAVE, dg_on_gang_message},
    [DG_MSG_EVICTED] = {SLAVE, dg_on_gang_message},
    [DG_MSG_JOINED] = {SLAVE, dg_on_gang_message},
    [DG_MSG_FINALIZING] = {SLAVE, dg_on_gang_message},
    [DG_MSG_ABORTED] = {SLAVE, dg_on_gang_message},
    [DG_MSG_SILENCE] = {SLAVE, dg_on_gang_message},
    [DG_MSG_CONNECTIONS] = {SLAVE, dg_on_gang_message},
    [DG_MSG_DIGEST] = {SLAVE, dg_on_digest},
};

static enum who who_is(const struct dg_session *session)
{
    if (session->member.id == 0)
        return STRANGER;
    if (session->member.role == DG_ROLE_SLAVE)
        return session->slave ? SLAVE : ARRIVING_SLAVE;
    return session->member.role == DG_ROLE_ADMIN ? ADMIN : USER;
}

static int forbid(enum who who, enum dg_message_type type, struct dg_error *error)
{
    const char *name = dg_message_name(type);

    if (who == STRANGER)
        return dg_error_set(
            error, -EACCES,
            "the master does not know this key: get a token from its admin, and use "
            "'deskgrid login TOKEN'");
    if (!(who & CLIENT))
        return dg_error_set(error, -EACCES, "this is a slave's key, which may not ask for <%s>",
                            name);
    if (requests[type].allowed == ADMIN)
        return dg_error_set(error, -EACCES, "only the pool's admin may %s",
                            type == DG_MSG_MEMBERS ? "list its members" : name);
    if (type == DG_MSG_LOGIN)
        return dg_error_set(
            error, -EACCES,
            "this is the admin's home: set DESKGRID_HOME to another folder to log in "
            "as a user");
    return dg_error_set(error, -EACCES, "this is a user's key, which may not send <%s>", name);
}

/* Ends all that the other end has a part in. */
static void release(struct dg_session *session, const char *cause, enum dg_departure departure)
{
    dg_master_note_event(session->master);
    dg_session_stop_waiting(session);
    dg_intakes_lose_client(session);
    dg_session_leave_runs(session, departure);
    if (session->slave)
        dg_session_lose_slave(session, cause, departure == DG_GONE_BRIEFLY);
}

static void free_session(struct dg_session *session)
{
    dg_timer_stop(&session->dismissal);
    dg_session_stop_waiting(session);
    dg_deliveries_drop_of_session(session);
    dg_placer_abandon(session->dry_run.placer);
    dg_buffer_free(&session->runs);
    free(session);
}

static void drop(void *context)
{
    struct dg_session *session = context;

    dg_courier_forget(&session->master->courier, session->peer);
    free_session(dg_map_remove(&session->master->sessions, session->peer));
}

void dg_session_send(void *context, const struct dg_message *message)
{
    const struct dg_session *session = context;

    dg_courier_send(&session->master->courier, session->peer, message);
}

void dg_session_refuse(struct dg_session *session, const struct dg_error *error)
{
    dg_session_send(session, &(struct dg_message){.type = DG_MSG_ERROR,
                                                  .error = {error->text, error->code == -EINVAL}});
}

void dg_session_dismiss(struct dg_session *session, const struct dg_error *error)
{
    const bool is_replaced = error->code == -EEXIST;

    dg_session_refuse(session, error);
    dg_timer_start(session->master->loop, &session->dismissal, DISMISSAL_NS, drop, session);
    release(session, is_replaced ? "has connected anew" : "was dismissed",
            is_replaced ? DG_GONE_BRIEFLY : DG_GONE_FOR_GOOD);
}

void dg_session_hang_up(struct dg_session *session, const char *cause)
{
    dg_timer_start(session->master->loop, &session->dismissal, 0, drop, session);
    release(session, cause, DG_GONE_BRIEFLY);
}

const char *dg_session_user(const struct dg_session *session)
{
    return session->member.role == DG_ROLE_ADMIN ? NULL : session->member.name;
}

static void answer_with_error(struct dg_session *session, const struct dg_error *error)
{
    if (who_is(session) & CLIENT)
        dg_session_refuse(session, error);
    else
        dg_session_dismiss(session, error);
}

int dg_session_reply(struct dg_session *session, struct dg_reply reply, struct dg_error *error)
{
    const struct dg_message message = {.type = DG_MSG_REPLY, .reply = reply};

    if (session->outlet.send)
        session->outlet.send(session->outlet.context, &message);
    else if (dg_courier_send(&session->master->courier, session->peer, &message) < 0)
        return dg_error_set(error, -EMSGSIZE,
                            "the answer is too large for one message: ask for less at a time");
    return 0;
}

int dg_master_answer(struct dg_master *master, const struct dg_member *member,
                     struct dg_message *request, struct dg_outlet outlet, struct dg_error *error)
{
    struct dg_session session = {.master = master, .outlet = outlet, .member = *member};
    const enum who who = who_is(&session);

    if (!(requests[request->type].allowed & who))
        return forbid(who, request->type, error);
    dg_master_note_event(master);
    return requests[request->type].handle(&session, request, error);
}

/* NULL if the letter is not to be heard. */
static struct dg_session *session_for(struct dg_master *master, dg_peer peer,
                                      const struct dg_letter *letter)
{
    struct dg_session *session = dg_map_get(&master->sessions, peer);
    struct dg_error error;

    if (session)
        return dg_timer_is_started(&session->dismissal) ? NULL : session;
    session = calloc(1, sizeof *session);
    if (!session || dg_map_put(&master->sessions, peer, session) < 0) {
        free(session);
        dg_courier_forget(&master->courier, peer);
        return NULL;
    }
    session->master = master;
    session->peer = peer;
    dg_list_init(&session->deliveries);
    dg_list_init(&session->waiting);
    snprintf(session->key, sizeof session->key, "%s", dg_letter_sender_key(letter));

    const int rc = dg_store_find_member(master->store, session->key, &session->member, &error);
    if (rc == 0 || rc == -ENOENT)
        return session;
    dg_session_dismiss(session, &error);
    return NULL;
}

static void on_message(void *master, dg_peer from, struct dg_message *message,
                       const struct dg_letter *letter)
{
    struct dg_session *session = session_for(master, from, letter);
    struct dg_error error;
    int rc;

    if (!session)
        return;

    const enum who who = who_is(session);
    dg_master_note_event(master);
    if (requests[message->type].allowed & who)
        rc = requests[message->type].handle(session, message, &error);
    else if (who == ARRIVING_SLAVE && requests[message->type].allowed & SLAVE)
        rc = 0; /* meant for its last connection, whose end it has yet to notice */
    else
        rc = forbid(who, message->type, &error);
    if (rc < 0)
        answer_with_error(session, &error);
}

static void on_garbled(void *master, dg_peer from, const struct dg_error *error,
                       const struct dg_letter *letter)
{
    struct dg_session *session = session_for(master, from, letter);

    /* A newer slave may report more than this master knows of. */
    if (session && !(session->slave && error->code == -ENOMSG))
        answer_with_error(session, error);
}

static enum dg_departure departure_of(const struct dg_session *session, int code)
{
    if (code == -ESHUTDOWN)
        return DG_GONE_FOR_GOOD;
    /* A slave that has dropped its connection is dialling again. */
    if (dg_master_has_stalled(session->master) || (session->slave && code != -EHOSTUNREACH))
        return DG_GONE_BRIEFLY;
    return DG_GONE_SILENT;
}

static void on_gone(void *context, dg_peer peer, int code)
{
    struct dg_master *master = context;
    struct dg_session *session = dg_map_remove(&master->sessions, peer);

    if (!session)
        return;
    dg_master_note_event(master);
    release(session, dg_courier_explain(code), departure_of(session, code));
    free_session(session);
}

const struct dg_courier_handler dg_session_handler = {on_message, on_garbled, on_gone};

void dg_sessions_free(struct dg_master *master)
{
    size_t cursor = 0;

    for (struct dg_session *session; (session = dg_map_next(&master->sessions, &cursor));)
        free_session(session);
    dg_map_free(&master->sessions);
}

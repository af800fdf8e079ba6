/* Letting users and slaves in, and shutting them out. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "master/internal.h"
#include "postoffice/guard.h"

static int make_token(struct dg_master *master, const struct dg_invite *invite,
                      struct dg_token *token, struct dg_error *error)
{
    char card[DG_CARD_SIZE];

    dg_master_card(master, card);
    dg_token_make(token, invite->role, card);
    return dg_store_add_token(master->store, token->secret, invite, dg_wall_clock(), error);
}

int dg_master_invite(struct dg_master *master, enum dg_role role, const char *name,
                     struct dg_token *token, struct dg_error *error)
{
    return make_token(master, &(struct dg_invite){.role = role, .name = name}, token, error);
}

int dg_master_admit_members(struct dg_master *master, struct dg_error *error)
{
    struct dg_member_views members = {0};
    struct dg_arena arena = {0};
    int rc = dg_store_list_members(master->store, &arena, &members, error);

    for (size_t i = 0; rc == 0 && i < members.count; i++)
        if (dg_office_add_member(master->courier.office, members.items[i].key) == -ENOMEM)
            rc = dg_error_no_memory(error);
    dg_arena_free(&arena);
    dg_office_guard(master->courier.office);
    return rc;
}

int dg_master_enrol(struct dg_master *master, const char *key, const char *secret,
                    struct dg_member *member, struct dg_error *error)
{
    const int rc = dg_store_enrol(master->store, key, secret, member, error);

    if (rc == 0 && dg_office_add_member(master->courier.office, key) == -ENOMEM)
        return dg_error_no_memory(error);
    return rc;
}

int dg_master_appoint_admin(struct dg_master *master, const char *card, struct dg_error *error)
{
    struct dg_member admin = {.role = DG_ROLE_ADMIN, .name = DG_ADMIN_NAME};
    char key[DG_KEY_TEXT_SIZE];

    snprintf(key, sizeof key, "%.*s", (int)strcspn(card, "@"), card);
    return dg_master_enrol(master, key, NULL, &admin, error);
}

int dg_on_invite(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_invite invite = message->invite;
    char text[DG_TOKEN_TEXT_SIZE];
    struct dg_token token;
    int rc;

    invite.name = invite.role == DG_ROLE_USER && invite.name ? invite.name : "";
    if (invite.role == DG_ROLE_ADMIN || strcmp(invite.name, DG_ADMIN_NAME) == 0)
        return dg_error_set(error, -EINVAL, "there is only one admin: choose another name");
    if ((invite.role == DG_ROLE_USER && (rc = dg_check_name(invite.name, error)) < 0) ||
        (rc = make_token(session->master, &invite, &token, error)) < 0)
        return rc;
    dg_token_format(&token, text);
    return dg_session_reply(session, (struct dg_reply){.token = text}, error);
}

int dg_session_check_token(const struct dg_session *session, const char *secret, enum dg_role role,
                           struct dg_member *member, struct dg_error *error)
{
    const int rc = dg_store_check_token(session->master->store, secret, session->key,
                                        dg_wall_clock(), member, error);

    if (rc == 0 && member->role != role)
        return dg_error_set(error, -EACCES, "the token is for a %s, not for a %s",
                            dg_role_names[member->role], dg_role_names[role]);
    return rc;
}

int dg_on_login(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    const char *secret = message->login.secret;
    struct dg_member member;
    int rc = dg_session_check_token(session, secret, DG_ROLE_USER, &member, error);

    if (rc < 0 || (rc = dg_master_enrol(session->master, session->key, secret, &member, error)) < 0)
        return rc;
    session->member = member;
    session->readable_job = 0;
    return dg_session_reply(session, (struct dg_reply){.user = member.name}, error);
}

int dg_on_members(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_reply reply = {0};
    const int rc =
        dg_store_list_members(session->master->store, &message->arena, &reply.members, error);

    return rc < 0 ? rc : dg_session_reply(session, reply, error);
}

static void shut_out_revoked(struct dg_master *master, const struct dg_member_views *former)
{
    const struct dg_pool *pool = &master->scheduler.pool;
    struct dg_member member;
    struct dg_error error;
    size_t cursor = 0;

    dg_error_set(&error, -EACCES, "the admin has revoked this key: ask for a new token");
    for (size_t i = 0; i < former->count; i++)
        if (dg_store_find_member(master->store, former->items[i].key, &member, NULL) == -ENOENT)
            dg_office_remove_member(master->courier.office, former->items[i].key);
    for (struct dg_session *session; (session = dg_map_next(&master->sessions, &cursor));)
        if (session->member.id != 0 && !dg_timer_is_started(&session->dismissal) &&
            dg_store_find_member(master->store, session->key, &member, NULL) == -ENOENT)
            dg_session_dismiss(session, &error);
    for (size_t i = 0; i < pool->count; i++)
        if (dg_slave_is_listed(pool->slaves[i]) &&
            !dg_store_has_member(master->store, pool->slaves[i]->id))
            dg_master_retire(master, pool->slaves[i], "was revoked");
}

int dg_on_revoke(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    const struct dg_revoke *revoke = &message->revoke;

    if (!revoke->key && (!revoke->name || !*revoke->name))
        return dg_error_set(error, -EINVAL, "<revoke> needs a key, or a role and a name");

    struct dg_member_views former = {0};
    const int rc = dg_store_list_members(session->master->store, &message->arena, &former, error);
    const int count = rc < 0 ? rc : dg_store_revoke(session->master->store, revoke, error);
    if (count < 0)
        return count;
    shut_out_revoked(session->master, &former);
    return dg_session_reply(session, (struct dg_reply){.count = (unsigned)count}, error);
}

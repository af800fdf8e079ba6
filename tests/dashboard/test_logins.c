#include <errno.h>
#include <stdio.h>

#include "store/logins.h"
#include "testing.h"

enum {
    NOW = 1000,
    LIFETIME = 300,
};

static struct dg_store *store;
static struct dg_member ann, bob;

static int set_up(void **state)
{
    (void)state;
    ann = (struct dg_member){.role = DG_ROLE_USER, .name = "ann"};
    bob = (struct dg_member){.role = DG_ROLE_USER, .name = "bob"};
    return dg_store_open(&store, NULL, NULL, NULL, NULL) ||
           dg_store_enrol(store, "ann's key", NULL, &ann, NULL) ||
           dg_store_enrol(store, "bob's key", NULL, &bob, NULL);
}

static int tear_down(void **state)
{
    (void)state;
    dg_store_close(store);
    return 0;
}

static void add(enum dg_login_kind kind, const char *text, const struct dg_member *member)
{
    const struct dg_login_secret secret = {kind, text};

    assert_int_equal(dg_store_add_login(store, secret, member->id, NOW, LIFETIME, NULL), 0);
}

/* 0 for nobody. */
static uint64_t owner_of(enum dg_login_kind kind, const char *text, uint64_t now_at)
{
    struct dg_member member = {0};
    const int rc =
        dg_store_find_login(store, (struct dg_login_secret){kind, text}, now_at, &member, NULL);

    assert_true(rc == 0 || rc == -ENOENT);
    return member.id;
}

static void a_link_expires_and_is_no_session(void **state)
{
    (void)state;
    add(DG_LOGIN_LINK, "link", &ann);
    assert_int_equal(owner_of(DG_LOGIN_LINK, "link", NOW + LIFETIME - 1), ann.id);
    assert_int_equal(owner_of(DG_LOGIN_LINK, "link", NOW + LIFETIME), 0);
    assert_int_equal(owner_of(DG_LOGIN_SESSION, "link", NOW), 0);
}

static void too_many_links_end_only_that_members_oldest(void **state)
{
    (void)state;
    add(DG_LOGIN_LINK, "bob's", &bob);
    add(DG_LOGIN_SESSION, "session", &ann);
    for (int i = 0; i <= DG_LOGINS_KEPT; i++) {
        char text[16];

        snprintf(text, sizeof text, "%d", i);
        add(DG_LOGIN_LINK, text, &ann);
    }
    assert_int_equal(owner_of(DG_LOGIN_LINK, "0", NOW), 0);
    assert_int_equal(owner_of(DG_LOGIN_LINK, "1", NOW), ann.id);
    assert_int_equal(owner_of(DG_LOGIN_SESSION, "session", NOW), ann.id);
    assert_int_equal(owner_of(DG_LOGIN_LINK, "bob's", NOW), bob.id);
}

static void a_revoked_key_that_comes_back_has_no_session(void **state)
{
    (void)state;
    add(DG_LOGIN_SESSION, "session", &bob);
    assert_int_equal(dg_store_revoke(store, &(struct dg_revoke){.key = "bob's key"}, NULL), 1);
    assert_int_equal(dg_store_enrol(store, "bob's key", NULL, &bob, NULL), 0);
    assert_int_equal(owner_of(DG_LOGIN_SESSION, "session", NOW), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_link_expires_and_is_no_session, set_up, tear_down),
        cmocka_unit_test_setup_teardown(too_many_links_end_only_that_members_oldest, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_revoked_key_that_comes_back_has_no_session, set_up,
                                        tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

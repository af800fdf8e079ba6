/* Finding a master again, and telling its release from ours. No test here sends anything. */
#include "scratch.h"

#include <errno.h>

#include "base/file.h"
#include "protocol/cards.h"
#include "protocol/home.h"
#include "protocol/reach.h"
#include "protocol/search.h"

#define KEY "AQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"

static void only_an_intact_hail_for_its_key_is_answered(void **state)
{
    const uint8_t key[DG_KEY_SIZE] = {1};
    const uint8_t other_key[DG_KEY_SIZE] = {2};
    uint8_t hail[DG_HAIL_SIZE];
    uint8_t later[DG_HAIL_SIZE];
    uint8_t answer[DG_HAIL_ANSWER_SIZE];

    (void)state;
    dg_hail_write(hail, key);
    dg_hail_write(later, key);
    assert_false(dg_hail_answer(answer, hail, sizeof hail, other_key, 7411));
    assert_false(dg_hail_answer(answer, hail, sizeof hail - 1, key, 7411));
    for (size_t i = 0; i < sizeof hail; i++) {
        hail[i] ^= 1;
        assert_false(dg_hail_answer(answer, hail, sizeof hail, key, 7411));
        hail[i] ^= 1;
    }
    assert_true(dg_hail_answer(answer, hail, sizeof hail, key, 7411));
    assert_int_equal(dg_hail_read_answer(answer, sizeof answer, hail, key), 7411);
    assert_int_equal(dg_hail_read_answer(answer, sizeof answer, later, key), 0);
    for (size_t i = 0; i < sizeof answer; i++) {
        answer[i] ^= 1;
        assert_int_equal(dg_hail_read_answer(answer, sizeof answer, hail, key), 0);
        answer[i] ^= 1;
    }
}

static void a_pool_on_loopback_never_hails(void **state)
{
    uint8_t key[DG_KEY_SIZE];

    (void)state;
    unsetenv("DESKGRID_DISCOVERY");
    assert_false(dg_hail_is_allowed(KEY "@127.0.0.2:1,[::1]:1,localhost:1", key));
    assert_true(dg_hail_is_allowed(KEY "@192.0.2.1:1,127.0.0.1:1", key));
    assert_true(dg_hail_is_allowed(KEY "@127.example.org:1", key));
    setenv("DESKGRID_DISCOVERY", "off", 1);
    assert_false(dg_hail_is_allowed(KEY "@192.0.2.1:1", key));
}

static void a_full_card_drops_old_addresses_and_keeps_names(void **state)
{
    char card[DG_CARD_SIZE] = KEY "@192.0.2.1:1,grid.example.org:1";
    char address[32];

    (void)state;
    dg_card_add_addresses(card, "[2001:db8::1]:1,192.0.2.1:1");
    assert_string_equal(card, KEY "@grid.example.org:1,[2001:db8::1]:1,192.0.2.1:1");
    for (int port = 2; port <= 20; port++) {
        snprintf(address, sizeof address, "192.0.2.1:%d", port);
        dg_card_add_addresses(card, address);
    }
    assert_non_null(strstr(card, "@grid.example.org:1,192.0.2.1:20,"));
    assert_string_equal(strrchr(card, ','), ",192.0.2.1:10");
}

static void the_older_side_is_named(void **state)
{
    static const char *const messages[] = {"<slaves version='999'/>", "<novelty version='1'/>"};
    struct dg_message message;
    struct dg_error cause;
    struct dg_error error;
    char card[DG_CARD_SIZE];

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(messages); i++) {
        assert_true(dg_message_decode(&message, messages[i], strlen(messages[i]), &cause) < 0);
        dg_error_refused(&error, KEY "@a:1", cause.text, false);
        assert_non_null(strstr(error.text, "a:1 is too old for this: upgrade deskgrid-master"));
        dg_error_garbled(&error, KEY "@a:1", &cause);
        assert_non_null(strstr(error.text, "upgrade deskgrid on this machine"));
    }
    assert_int_equal(dg_file_create("master", "deskgrid-master-12 x", 20, 0600, NULL), 0);
    assert_int_equal(dg_home_read_master(".", card, &error), -EINVAL);
    assert_non_null(strstr(error.text, "newer deskgrid: upgrade this one"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_an_intact_hail_for_its_key_is_answered),
        cmocka_unit_test(a_pool_on_loopback_never_hails),
        cmocka_unit_test(a_full_card_drops_old_addresses_and_keeps_names),
        scratch_test(the_older_side_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "protocol/cards.h"
#include "protocol/home.h"
#include "protocol/token.h"
#include "scratch.h"

#define CARD "KEY@192.0.2.1:7411,[2001:db8::1]:7411"

static void a_pasted_token_reads_like_a_clean_one(void **state)
{
    char text[DG_TOKEN_TEXT_SIZE];
    char pasted[2 * DG_TOKEN_TEXT_SIZE];
    struct dg_token made;
    struct dg_token read;

    (void)state;
    dg_token_make(&made, DG_ROLE_SLAVE, CARD);
    dg_token_format(&made, text);
    snprintf(pasted, sizeof pasted, "\xef\xbb\xbf\t%.30s\r\n  %s \n", text, text + 30);
    assert_int_equal(dg_token_parse(&read, pasted, NULL), 0);
    assert_int_equal(read.role, DG_ROLE_SLAVE);
    assert_string_equal(read.secret, made.secret);
    assert_string_equal(read.card, CARD);
}

static void every_typo_and_every_cut_is_noticed(void **state)
{
    const struct dg_token made = {DG_ROLE_USER, "00112233445566778899aabbccddeeff", CARD};
    char text[DG_TOKEN_TEXT_SIZE];
    struct dg_token read;
    struct dg_error error;

    (void)state;
    dg_token_format(&made, text);
    for (size_t at = strlen(text); at-- > strlen("dg1-");) {
        for (const char *wrong = "A_+"; *wrong; wrong++) {
            char typo[DG_TOKEN_TEXT_SIZE];

            dg_token_format(&made, typo);
            typo[at] = *wrong;
            assert_int_equal(dg_token_parse(&read, typo, NULL), text[at] == *wrong ? 0 : -EINVAL);
        }
        text[at] = '\0';
        assert_int_equal(dg_token_parse(&read, text, &error), -EINVAL);
        assert_non_null(strstr(error.text, "cut short"));
    }
    assert_int_equal(dg_token_parse(&read, "dg2-abc", &error), -EINVAL);
    assert_non_null(strstr(error.text, "newer"));
    assert_int_equal(dg_token_parse(&read, "", &error), -EINVAL);
    assert_non_null(strstr(error.text, "no token"));
}

static void a_home_remembers_its_master(void **state)
{
    char card[DG_CARD_SIZE];

    (void)state;
    assert_int_equal(dg_home_read_master(".", card, NULL), -ENOENT);
    assert_int_equal(dg_home_write_master(".", CARD, NULL), 0);
    assert_int_equal(dg_home_read_master(".", card, NULL), 0);
    assert_string_equal(card, CARD);
    assert_int_equal(truncate("master", 0), 0);
    assert_int_equal(dg_home_read_master(".", card, NULL), -EINVAL);
}

static void members_stay_on_loopback_only_if_their_master_does(void **state)
{
    (void)state;
    assert_string_equal(dg_card_listen_address("K@[::1]:1,127.0.1.1:1"), "127.0.0.1:0");
    assert_string_equal(dg_card_listen_address("K@[::1]:1"), "[::1]:0");
    assert_null(dg_card_listen_address("K@127.0.0.1:1,192.0.2.1:1"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pasted_token_reads_like_a_clean_one),
        cmocka_unit_test(every_typo_and_every_cut_is_noticed),
        scratch_test(a_home_remembers_its_master),
        cmocka_unit_test(members_stay_on_loopback_only_if_their_master_does),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A private master on loopback, and requests that deskgrid's own programs would not send. */
#include <errno.h>
#include <string.h>

#include "master/master.h"
#include "protocol/courier.h"
#include "testing.h"

struct visit {
    struct dg_loop loop;
    struct dg_master *master;
    struct dg_courier courier;
    dg_peer peer;
    char card[DG_CARD_SIZE];
    struct dg_message answer;
    int end;
};

static void on_message(void *context, dg_peer from, struct dg_message *message,
                       const struct dg_letter *letter)
{
    struct visit *visit = context;

    (void)from, (void)letter;
    dg_arena_free(&visit->answer.arena);
    visit->answer = *message;
    visit->answer.arena = dg_arena_take(&message->arena);
    dg_loop_stop(&visit->loop);
}

static void on_gone(void *context, dg_peer peer, int code)
{
    struct visit *visit = context;

    (void)peer;
    visit->end = code;
    dg_loop_stop(&visit->loop);
}

static int arrive(void **state)
{
    static const struct dg_courier_handler handler = {.message = on_message, .gone = on_gone};
    struct visit *visit = *state = test_calloc(1, sizeof *visit);
    char card[DG_CARD_SIZE];

    dg_loop_init(&visit->loop);
    if (dg_master_open(&visit->master, &visit->loop,
                       &(struct dg_master_options){.listen = "127.0.0.1:0"}, NULL) ||
        dg_courier_open(&visit->courier, &visit->loop,
                        &(struct dg_office_options){.listen = "127.0.0.1:0"}, &handler, visit,
                        NULL))
        return -1;
    dg_master_card(visit->master, card);
    dg_office_card(visit->courier.office, visit->card);
    return dg_office_introduce(visit->courier.office, card, &visit->peer, NULL);
}

static int leave(void **state)
{
    struct visit *visit = *state;

    dg_courier_close(&visit->courier);
    dg_master_close(visit->master);
    dg_loop_free(&visit->loop);
    dg_arena_free(&visit->answer.arena);
    test_free(visit);
    return 0;
}

static void assert_next_is_refusal(struct visit *visit, const char *words)
{
    assert_int_equal(dg_loop_run(&visit->loop), 0);
    assert_int_equal(visit->answer.type, DG_MSG_ERROR);
    assert_non_null(strstr(visit->answer.error.text, words));
}

static void assert_refused(struct visit *visit, const char *xml, const char *words)
{
    assert_int_equal(
        dg_office_send(visit->courier.office, visit->peer, 0, DG_XML, xml, strlen(xml), 0, NULL),
        0);
    assert_next_is_refusal(visit, words);
}

static void a_wrong_token_gets_one_answer_and_is_dropped(void **state)
{
    struct visit *visit = *state;

    assert_refused(visit, "<login secret='guess'/>", "does not know that token");
    dg_courier_send(&visit->courier, visit->peer, &(struct dg_message){.type = DG_MSG_SLAVES});
    assert_int_equal(dg_loop_run(&visit->loop), 0);
    assert_int_equal(visit->end, -ESHUTDOWN);
}

static void a_slaves_token_makes_no_user(void **state)
{
    struct visit *visit = *state;
    struct dg_token token;

    assert_int_equal(dg_master_invite(visit->master, DG_ROLE_SLAVE, NULL, &token, NULL), 0);
    dg_courier_send(&visit->courier, visit->peer,
                    &(struct dg_message){.type = DG_MSG_LOGIN, .login = {token.secret}});
    assert_next_is_refusal(visit, "is for a slave");
}

#define JOB(part) "<run><job><command program='true'/><mpi ranks='1'/>" part "</job></run>"

static void the_master_checks_requests_itself(void **state)
{
    struct visit *visit = *state;

    assert_int_equal(dg_master_appoint_admin(visit->master, visit->card, NULL), 0);
    assert_refused(visit, JOB("<file path='../x'/>"), "leaves the job's folder");
    assert_refused(visit, JOB("<file path='a/../../x'/>"), "leaves the job's folder");
    assert_refused(visit, JOB("<library path='/x'/>"), "leaves the job's folder");
    assert_refused(visit, JOB("<file path='x' hash='../key'/>"), "malformed hash");
    assert_refused(visit, JOB("<output>..</output>"), "not inside");
    assert_refused(visit, "<invite role='admin'/>", "only one admin");
    assert_refused(visit, "<exited job='1'/>", "may not send");
    assert_refused(visit, "<dance/>", "unknown");
    assert_refused(visit, "<slaves version='2'/>", "upgrade");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_wrong_token_gets_one_answer_and_is_dropped, arrive,
                                        leave),
        cmocka_unit_test_setup_teardown(a_slaves_token_makes_no_user, arrive, leave),
        cmocka_unit_test_setup_teardown(the_master_checks_requests_itself, arrive, leave),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A private master on loopback: requests that deskgrid's own programs would not send, and moments
 * that they would rarely meet. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "master/internal.h"
#include "scratch.h"
#include "store/sql.h"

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

static void say(struct visit *visit, const char *xml)
{
    assert_int_equal(
        dg_office_send(visit->courier.office, visit->peer, 0, DG_XML, xml, strlen(xml), 0, NULL),
        0);
}

/* Passes over other messages, but not over an error. */
static void ask(struct visit *visit, const char *xml, enum dg_message_type answer)
{
    say(visit, xml);
    do {
        assert_int_equal(dg_loop_run(&visit->loop), 0);
        assert_int_equal(visit->end, 0);
        assert_int_not_equal(visit->answer.type, DG_MSG_ERROR);
    } while (visit->answer.type != answer);
}

static void assert_refused(struct visit *visit, const char *xml, const char *words)
{
    say(visit, xml);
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

#define SUBMIT(part) "<submit><job><command program='true'/>" part "</job></submit>"

/* Job 1 is run, and job 2 is to follow it. Then job 1 ends while its client is away. */
static void end_a_run_unheard(struct visit *visit)
{
    assert_int_equal(dg_master_appoint_admin(visit->master, visit->card, NULL), 0);
    ask(visit, JOB(""), DG_MSG_ACCEPTED);
    ask(visit, SUBMIT("<after job='1'/>"), DG_MSG_REPLY);
    dg_live_await_client(dg_map_get(&visit->master->jobs, 1));
    ask(visit, "<cancel job='1'/>", DG_MSG_REPLY);
}

static void a_long_run_is_remembered_until_its_client_knows_its_end(void **state)
{
    struct visit *visit = *state;

    end_a_run_unheard(visit);
    visit->master->last_job += DG_RUNS_KEPT;
    ask(visit, SUBMIT(""), DG_MSG_REPLY);
    ask(visit, "<attach job='1'/>", DG_MSG_ENDED);
    assert_int_equal(visit->answer.ended.state, DG_JOB_CANCELLED);
    ask(visit, "<wait job='2'/>", DG_MSG_REPLY);
    ask(visit, SUBMIT(""), DG_MSG_REPLY);
    assert_refused(visit, "<status job='1'/>", "there is no job 1");
}

static void a_removed_job_stays_removed_and_still_stops_its_followers(void **state)
{
    struct visit *visit = *state;

    end_a_run_unheard(visit);
    ask(visit, "<remove job='1'/>", DG_MSG_REPLY);
    ask(visit, "<attach job='1'/>", DG_MSG_ENDED);
    assert_non_null(strstr(visit->answer.ended.reason, "removed"));
    assert_refused(visit, "<status job='1'/>", "there is no job 1");
    ask(visit, "<status job='2'/>", DG_MSG_REPLY);
    assert_int_equal(visit->answer.reply.jobs.items[0].state, DG_JOB_CANCELLED);
}

/* It has no connection, so what it is sent goes nowhere. */
static void start_temporary_slave(struct dg_session *session, struct dg_master *master,
                                  unsigned number, const char *name)
{
    struct dg_token token;
    char card[DG_CARD_SIZE];
    struct dg_message message = {.type = DG_MSG_HELLO,
                                 .hello = {.secret = token.secret,
                                           .name = name,
                                           .host = "node",
                                           .card = card,
                                           .slots = 1,
                                           .level = DG_LEVEL,
                                           .temporary = true,
                                           .machine = {.memory = 1024 * DG_MIB},
                                           .condition = {.disk = 1024 * DG_MIB}}};

    *session = (struct dg_session){.master = master, .peer = 1000 + number};
    dg_list_init(&session->deliveries);
    snprintf(session->key, sizeof session->key, "key%u", number);
    snprintf(card, sizeof card, "%s@127.0.0.1:1", session->key);
    assert_int_equal(dg_master_invite(master, DG_ROLE_SLAVE, NULL, &token, NULL), 0);
    assert_int_equal(dg_on_hello(session, &message, NULL), 0);
}

static void slaves_that_have_left_cost_no_memory_and_keep_their_names(void **state)
{
    struct visit *visit = *state;
    struct dg_master *master = visit->master;
    const struct dg_reply *reply = &visit->answer.reply;
    struct dg_session slave;

    assert_int_equal(dg_master_appoint_admin(master, visit->card, NULL), 0);
    start_temporary_slave(&slave, master, 0, "elm");
    ask(visit, JOB(""), DG_MSG_STARTED);
    dg_live_await_client(dg_map_get(&master->jobs, 1)); /* so it stays in memory */
    dg_session_lose_slave(&slave, "has left", false);
    /* Two in three are still awaited when the next one takes their name. */
    for (unsigned number = 1; number <= 300; number++) {
        start_temporary_slave(&slave, master, number, number <= 3 ? "elm" : "ash");
        dg_session_lose_slave(&slave, "has left", number % 3 != 0);
    }
    assert_int_equal(master->scheduler.pool.count, 3);
    assert_int_equal(master->scheduler.pool.by_id.count, 3);
    assert_int_equal(master->surveyor.survey.posts.count, 0);

    ask(visit, "<status job='1'/>", DG_MSG_REPLY);
    assert_string_equal(reply->jobs.items[0].ranks.items[0].slave, "elm");
    ask(visit, "<slaves/>", DG_MSG_REPLY);
    assert_int_equal(reply->slaves.count, 0);
    ask(visit, "<members/>", DG_MSG_REPLY);
    assert_int_equal(reply->members.count, 1);
    ask(visit, "<revoke role='slave' name='elm'/>", DG_MSG_REPLY);
    assert_int_equal(reply->count, 1);
    ask(visit, "<tasks job='1'/>", DG_MSG_REPLY);
    assert_string_equal(reply->tasks.items[0].slave, "elm");
    ask(visit, "<usage/>", DG_MSG_REPLY);
    assert_string_equal(reply->usage.items[0].slave, "elm");
    ask(visit, "<attach job='1'/>", DG_MSG_ENDED);
    for (size_t i = 0; i < master->scheduler.pool.count; i++)
        assert_int_equal(master->scheduler.pool.slaves[i]->pins, 0);
}

static void a_master_that_has_lost_a_change_stops_and_confirms_nothing(void **state)
{
    struct visit *visit = *state;
    struct dg_master *master = visit->master;
    struct dg_job_record record;
    struct dg_arena arena = {0};

    assert_int_equal(dg_master_appoint_admin(master, visit->card, NULL), 0);
    ask(visit, JOB(""), DG_MSG_ACCEPTED);
    assert_int_equal(dg_master_check(master, NULL), 0);
    dg_job_cancel(dg_jobs_find(master, 1), "for a test");
    CHANGE(master->store, "SELECT ?", BLOB("", SIZE_MAX / 2));
    dg_master_take_turn(master);
    assert_true(visit->loop.is_stopping);
    assert_int_equal(dg_master_check(master, NULL), -ENOMEM);
    assert_non_null(dg_map_get(&master->jobs, 1)); /* telling of its end would have freed it */
    assert_int_equal(dg_store_load_job(master->store, 1, &arena, &record, NULL), 0);
    assert_int_equal(record.view.state, DG_JOB_QUEUED);
    dg_arena_free(&arena);
}

static void a_master_that_has_lost_a_message_stops(void **state)
{
    struct visit *visit = *state;
    struct dg_master *master = visit->master;

    assert_null(dg_buffer_reserve(&master->outbox.letters, SIZE_MAX / 2));
    dg_master_take_turn(master);
    assert_true(visit->loop.is_stopping);
    assert_int_equal(dg_master_check(master, NULL), -ENOMEM);
}

static void a_job_that_cannot_be_read_back_fails(void **state)
{
    const struct dg_master_options options = {"state", "127.0.0.1:0", .cache_mib = 1};
    struct dg_job_record record = {
        .view = {1, DG_JOB_QUEUED, "", .user = "ann", .tasks = {.total = 3, .queued = 3}}};
    struct dg_arena arena = {0};
    struct dg_master *master;
    struct dg_error error;
    struct dg_loop loop;

    (void)state;
    dg_loop_init(&loop);
    assert_int_equal(dg_master_open(&master, &loop, &options, &error), 0);
    dg_store_save_job(master->store, &record); /* without a spec */
    assert_int_equal(dg_store_commit(master->store, false, NULL), 0);
    dg_master_close(master);

    assert_int_equal(dg_master_open(&master, &loop, &options, &error), 0);
    assert_int_equal(dg_store_load_job(master->store, 1, &arena, &record, NULL), 0);
    assert_int_equal(record.view.state, DG_JOB_FAILED);
    assert_int_equal(record.view.tasks.failed, 3);
    assert_non_null(strstr(record.view.reason, "lacks its description"));
    dg_master_close(master);
    dg_loop_free(&loop);
    dg_arena_free(&arena);
}

#define visit_test(test) cmocka_unit_test_setup_teardown(test, arrive, leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        visit_test(a_wrong_token_gets_one_answer_and_is_dropped),
        visit_test(a_slaves_token_makes_no_user),
        visit_test(the_master_checks_requests_itself),
        visit_test(a_long_run_is_remembered_until_its_client_knows_its_end),
        visit_test(a_removed_job_stays_removed_and_still_stops_its_followers),
        visit_test(slaves_that_have_left_cost_no_memory_and_keep_their_names),
        visit_test(a_master_that_has_lost_a_change_stops_and_confirms_nothing),
        visit_test(a_master_that_has_lost_a_message_stops),
        scratch_test(a_job_that_cannot_be_read_back_fails),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A slave's shares, with keepers that never end and memory that runs out. */
#include <errno.h>
#include <signal.h>
#include <sys/socket.h>

#include "scratch.h"
#include "shares/bag.h"
#include "work/process.h"
#include "wrap.h"

static struct dg_loop loop;
static struct dg_shares shares;
static bool hangs_up, lacks_memory;
static uint64_t clock_speed = 1;
static int last_status; /* of a keeper that has ended in time */

/* It has a task in a session of its own, and heeds nothing. */
static _Noreturn void be_stuck(int channel_fd, int ready_fd)
{
    setsid();
    if (hangs_up)
        shutdown(channel_fd, SHUT_WR);
    if (fork() == 0)
        setsid();
    close(ready_fd);
    for (;;)
        pause();
}

WRAP(int, dg_keeper_spawn, int channel_fd, pid_t *pid, struct dg_error *error)
{
    int ready[2];

    (void)error;
    assert_int_equal(pipe(ready), 0);
    *pid = fork();
    if (*pid == 0)
        be_stuck(channel_fd, ready[1]);
    close(ready[1]);
    assert_int_equal(read(ready[0], &(char){0}, 1), 0);
    close(ready[0]);
    return 0;
}

WRAP(bool, dg_await_child, pid_t pid, uint64_t deadline_ns, int *status)
{
    const uint64_t now_ns = dg_now_ns();
    const uint64_t wait_ns = (DG_MAX(deadline_ns, now_ns) - now_ns) / clock_speed;
    const bool has_ended = __real_dg_await_child(pid, now_ns + wait_ns, status);

    last_status = has_ended ? *status : 0;
    return has_ended;
}

WRAP(void, dg_batch_add, struct dg_batch *batch, const struct dg_result *result)
{
    batch->arena.failed |= lacks_memory;
    __real_dg_batch_add(batch, result);
}

static void tell_master(void *context, const struct dg_message *message)
{
    (void)context;
    if (message->type == DG_MSG_FINISHED)
        dg_loop_stop(&loop);
}

static struct dg_share *open_share(struct dg_message order)
{
    dg_adopt_orphans();
    dg_loop_init(&loop);
    dg_shares_init(&shares, &loop, (struct dg_outlet){.send = tell_master});
    shares.site = (struct dg_site){.slave = "a", .relay_card = "card"};
    shares.is_connected = true;
    dg_shares_handle(&shares, &order);
    return DG_SHARE(shares.list.next);
}

static struct dg_share *open_gang(void)
{
    static struct dg_rank_view rank = {.slave = "a"};
    struct dg_share *share = open_share((struct dg_message){
        .type = DG_MSG_LAUNCH,
        .job = 1,
        .attempt = 1,
        .launch = {.spec = {.command = {.program = "true"}, .mpi = {.ranks = 1}},
                   .ranks = {&rank, 1}},
    });

    assert_false(dg_list_is_empty(&share->tethers));
    return share;
}

static void close_shares(void)
{
    dg_shares_close(&shares);
    dg_loop_free(&loop);
    hangs_up = lacks_memory = false;
    clock_speed = 1;
}

static void a_stuck_keeper_and_its_task_are_killed_at_shutdown(void **state)
{
    (void)state;
    clock_speed = 100;
    open_gang();
    close_shares();
    assert_false(dg_has_children());
}

/* At once: given time, a real one would find its channel closed and remove the job's folder. */
static void a_keeper_that_hangs_up_is_killed_with_its_task(void **state)
{
    (void)state;
    hangs_up = true;

    const struct dg_share *share = open_gang();
    assert_int_equal(dg_loop_run(&loop), 0);
    assert_int_equal(WTERMSIG(last_status), SIGKILL);
    assert_true(dg_list_is_empty(&share->tethers));
    assert_false(dg_has_children());
    close_shares();
}

static void a_parked_result_that_finds_no_memory_stops_the_slave(void **state)
{
    struct dg_share *share = open_share((struct dg_message){
        .type = DG_MSG_BRIEF, .job = 1, .brief = {.spec = {.command = {.program = "true"}}}});
    struct dg_message checkpoint = {
        .type = DG_MSG_CHECKPOINT, .attempt = 1, .checkpoint = {.task = 7, .number = 1}};
    struct dg_granted granted = {.assignment = {.unit = {7, 1}}};

    (void)state;
    DG_BAG(share)->has_checkpoints = true;
    dg_share_post(share, NULL, &checkpoint, 0);
    lacks_memory = true;
    dg_bag_conclude(DG_BAG(share), &granted, &(struct dg_result){.task = 7, .attempt = 1});
    assert_int_equal(shares.failure.code, -ENOMEM);
    assert_true(loop.is_stopping);
    dg_arena_free(&granted.parked.arena);
    close_shares();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stuck_keeper_and_its_task_are_killed_at_shutdown),
        cmocka_unit_test(a_keeper_that_hangs_up_is_killed_with_its_task),
        cmocka_unit_test(a_parked_result_that_finds_no_memory_stops_the_slave),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

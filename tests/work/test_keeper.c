#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/file.h"
#include "mock_tree.h"
#include "work/keeper.h"
#include "work/process.h"

static _Noreturn void become_keeper(int channel_fd)
{
    int death_signal = -1;

    dup2(channel_fd, DG_KEEPER_FD);

    const int status = dg_keeper_run();
    prctl(PR_GET_PDEATHSIG, &death_signal); /* none may come during a leak check at exit */
    _exit(status != 0 || death_signal != 0);
}

/* Runs keeper 0 of a job until it ends. It reads its <site>, `rest`, and the end of the stream. */
static void run_keeper(const char *rest)
{
    const struct dg_message site = {.type = DG_MSG_SITE,
                                    .site = {.slave = "a", .folder = "job", .relay_card = "card"}};
    struct dg_buffer bytes = {0};
    int ends[2];
    int status;

    put("job/0/work/file", "");
    put("job/shelf/result", "");
    assert_int_equal(dg_frame_write(&bytes, &site), 0);
    dg_buffer_printf(&bytes, "%s", rest);
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    assert_int_equal(dg_write_all(ends[0], bytes.data, bytes.size), 0);
    close(ends[0]);
    dg_buffer_free(&bytes);

    const pid_t pid = fork();
    if (pid == 0)
        become_keeper(ends[1]);
    close(ends[1]);
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_int_equal(status, 0);
}

static void a_keeper_without_its_slave_removes_the_job(void **state)
{
    (void)state;
    run_keeper("");
    assert_false(dg_folder_has(".", "job"));
}

static void a_keeper_that_fails_leaves_the_results_of_the_others(void **state)
{
    (void)state;
    run_keeper("this is no frame");
    assert_false(dg_folder_has("job", "0"));
    assert_true(dg_folder_has("job", "shelf/result"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_keeper_without_its_slave_removes_the_job),
        scratch_test(a_keeper_that_fails_leaves_the_results_of_the_others),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

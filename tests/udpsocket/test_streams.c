#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "testing.h"
#include "udpsocket/address.h"
#include "udpsocket/streams.h"

static bool becomes_readable(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 10000) == 1;
}

/* The child holds every descriptor until *leash_fd is closed. */
static pid_t fork_idle_child(int *leash_fd)
{
    int leash[2];

    assert_int_equal(pipe(leash), 0);
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        close(leash[1]);
        _exit(read(leash[0], &(char){0}, 1) < 0);
    }
    close(leash[0]);
    *leash_fd = leash[1];
    return child;
}

static void a_stream_ends_although_a_forked_child_holds_it(void **state)
{
    const struct dg_address loopback =
        dg_address_from_ipv4((struct in_addr){htonl(INADDR_LOOPBACK)});
    struct dg_address remote = loopback;
    struct dg_streams *streams;
    int family, leash_fd;

    (void)state;
    const int listener_fd = dg_address_bind(&remote, SOCK_STREAM, false, &family);
    assert_int_equal(listen(listener_fd, 1), 0);
    assert_int_equal(dg_streams_open(&streams, &loopback, &(struct dg_streams_handler){0}, NULL),
                     0);
    dg_streams_dial(streams, &remote);
    assert_true(becomes_readable(listener_fd));
    const int far_fd = accept(listener_fd, NULL, NULL);

    const pid_t child = fork_idle_child(&leash_fd);
    dg_streams_close(streams);
    const bool has_ended = becomes_readable(far_fd) && read(far_fd, &(char){0}, 1) == 0;
    close(leash_fd);
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_true(has_ended);
    close(far_fd);
    close(listener_fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_ends_although_a_forked_child_holds_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

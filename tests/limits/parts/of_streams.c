/* Datagrams over TCP, on loopback. */
#include <sys/resource.h>
#include <unistd.h>

#include "offices.h"
#include "postoffice/card.h"
#include "trial.h"
#include "udpsocket/streams.h"

static struct dg_streams *streams;
static size_t kept;

static void keep(void *context, const struct dg_address *remote, uint8_t *data, size_t size)
{
    (void)context, (void)size;
    *data = 0;
    dg_streams_keep(streams, remote);
    kept++;
}

static void ignore(void *context)
{
    (void)context;
}

/* Returns where they listen. */
static struct dg_address open_streams(size_t connections)
{
    const struct dg_streams_handler handler = {NULL, keep, ignore};
    const rlim_t needed = 2 * connections + 100;
    struct dg_address address;
    int family;

    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){needed, needed}), 0);
    assert_ok(dg_address_parse(&address, "127.0.0.1:0", &error));
    do {
        address.port = 0;
        close(dg_address_bind(&address, SOCK_STREAM, false, &family));
    } while (dg_streams_open(&streams, &address, &handler, NULL) == -EADDRINUSE);
    return address;
}

static bool is_closed(int fd)
{
    while (streams && dg_streams_poll(streams))
        continue;
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, 0) > 0;
}

static void all_streams(const size_t *limits)
{
    const struct dg_address address = open_streams(limits[0]);

    for (size_t count = 1; count <= 2 * limits[0]; count++) {
        const int fd = dial(&address);

        assert_int_equal(send(fd, "\1\0x", 3, 0), 3);
        assert_eventually(is_closed(fd) || kept == count);
        assert_int_equal(is_closed(fd), count > limits[0]);
        if (count > limits[0])
            close(fd);
    }
    assert_int_equal(kept, limits[0]);
}

/* The stage hides sockets from an office, so this takes real time. */
static void wait_out_a_caller(size_t seconds)
{
    char text[DG_CARD_SIZE];
    struct dg_card card;

    dg_office_card(open_office((struct dg_office_options){0}), text);
    assert_ok(dg_card_parse(&card, text, &error));

    const int fd = dial(card.addresses);
    const time_t start = time(NULL);
    assert_int_equal(poll(&(struct pollfd){fd, POLLIN, 0}, 1, 3000 * (int)seconds), 1);
    assert_true(time(NULL) - start >= (time_t)seconds - 1);
}

static void callers(const size_t *limits)
{
    const struct dg_address address = open_streams(2 * limits[0]);
    int *fds = calloc(limits[0], sizeof *fds);

    assert_non_null(fds);
    for (size_t count = 0; count < 4 * limits[0]; count++) {
        int *oldest = &fds[count % limits[0]];
        const int fd = dial(&address);

        if (count >= limits[0]) {
            assert_eventually(is_closed(*oldest));
            close(*oldest);
        }
        *oldest = fd;
        assert_false(is_closed(fds[count + 1 < limits[0] ? 0 : (count + 1) % limits[0]]));
    }
    free(fds);
    wait_out_a_caller(limits[1]);
}

const struct trial stream_trials[] = {
    {"TCP streams", all_streams, .is_heavy = true},
    {"TCP callers that have not authenticated", callers, .waits = true},
    {0},
};

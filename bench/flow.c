/* One endless bulk flow, over PostOffice or over the kernel's TCP, for bench/fairness.
 *
 *     flow deskgrid|tcp receive ADDRESS:PORT     prints where to send, then "SECONDS BYTES" lines
 *     flow deskgrid|tcp send WHERE
 *
 * SECONDS is on CLOCK_MONOTONIC, and BYTES is the total so far. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <deskgrid/postoffice.h>

#include "base/clock.h"
#include "udpsocket/address.h"

#define REPORT_NS (100 * DG_MS)

static char block[65536];

static void count(size_t bytes)
{
    static uint64_t total, next_ns;
    const uint64_t now_ns = dg_now_ns();

    total += bytes;
    if (now_ns >= next_ns) {
        printf("%.3f %" PRIu64 "\n", (double)now_ns / DG_SECOND, total);
        next_ns = now_ns + REPORT_NS;
    }
}

static void check(int rc, const struct dg_error *error)
{
    if (rc < 0)
        errx(1, "%s", error->text);
}

static void run_office(bool receives, const char *where)
{
    const struct dg_office_options options = {.listen = receives ? where : NULL,
                                              .accept_guests = receives,
                                              .compression = DG_COMPRESSION_NONE,
                                              .transport = DG_TRANSPORT_UDP};
    struct dg_office *office;
    struct dg_error error;
    char card[DG_CARD_SIZE];
    dg_peer peer = DG_ANYONE;

    check(dg_office_open(&office, &options, &error), &error);
    if (!receives) {
        check(dg_office_introduce(office, where, &peer, &error), &error);
        for (;;)
            check(
                dg_office_send(office, peer, 0, DG_BINARY, block, sizeof block, DG_FOREVER, &error),
                &error);
    }
    dg_office_card(office, card);
    puts(card);
    for (;;) {
        struct dg_letter *letter;

        check(dg_office_receive(office, &peer, DG_FOREVER, &letter, &error), &error);
        count(dg_letter_size(letter));
        dg_letter_free(letter);
    }
}

static void run_tcp(bool receives, const char *where)
{
    struct dg_address parsed;
    struct dg_sockaddr address;
    struct dg_error error;

    check(dg_address_parse(&parsed, where, &error), &error);
    if (!dg_address_to_system(&parsed, AF_INET, &address))
        errx(2, "%s is no IPv4 address", where);

    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (!receives) {
        if (connect(fd, &address.any, address.size) == 0)
            while (write(fd, block, sizeof block) > 0)
                continue;
        err(1, "cannot send to %s", where);
    }
    if (bind(fd, &address.any, address.size) < 0 || listen(fd, 1) < 0)
        err(1, "cannot listen on %s", where);
    puts(where);

    const int connection = accept(fd, NULL, NULL);
    for (ssize_t size; (size = read(connection, block, sizeof block)) > 0;)
        count((size_t)size);
}

int main(int argc, char **argv)
{
    if (argc != 4 || (strcmp(argv[1], "deskgrid") != 0 && strcmp(argv[1], "tcp") != 0) ||
        (strcmp(argv[2], "receive") != 0 && strcmp(argv[2], "send") != 0))
        errx(2, "usage: flow deskgrid|tcp receive ADDRESS:PORT, or flow deskgrid|tcp send WHERE");
    setvbuf(stdout, NULL, _IOLBF, 0);
    (strcmp(argv[1], "tcp") == 0 ? run_tcp : run_office)(strcmp(argv[2], "receive") == 0, argv[3]);
    return 0;
}

/* What reads a stream of bytes: datagrams over TCP, a rank's link to its slave with the table of
 * the network, and the replies of a PMI launcher. */
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "fuzz.h"
#include "minimpi/collectives/network.h"
#include "minimpi/launchers/launcher.h"
#include "protocol/frame.h"
#include "udpsocket/address.h"
#include "udpsocket/streams.h"

enum {
    PORT_TRIES = 100,
};

/* What the stream has yet to bring. */
static struct dg_reader expected;

static void on_datagram(void *context, const struct dg_address *remote, uint8_t *data, size_t size)
{
    (void)context, (void)remote;
    require(size > 0 && size <= DG_STREAM_DATAGRAM_LIMIT && dg_get_fixed(&expected, 2) == size);

    const uint8_t *bytes = dg_get_bytes(&expected, size);
    require(bytes && memcmp(bytes, data, size) == 0);
}

static void on_room(void *context)
{
    (void)context;
}

/* Listens on loopback, at a port that was free a moment before. */
static struct dg_streams *listen_here(struct dg_sockaddr *system)
{
    const struct dg_streams_handler handler = {NULL, on_datagram, on_room};
    struct dg_streams *streams = NULL;

    for (int i = 0; i < PORT_TRIES && !streams; i++) {
        struct dg_address address = {.ip = {[10] = 0xff, 0xff, 127, 0, 0, 1}};
        int family;

        close(dg_address_bind(&address, SOCK_STREAM, false, &family));
        dg_address_to_system(&address, family, system);
        dg_streams_open(&streams, &address, &handler, NULL);
    }
    require(streams);
    return streams;
}

static void poll_until_readable(struct dg_streams *streams, int fd)
{
    struct pollfd fds[] = {{fd, POLLIN, 0}, {dg_streams_fd(streams), POLLIN, 0}};

    while (poll(fds, DG_LENGTH(fds), -1) < 0 || !fds[0].revents)
        dg_streams_poll(streams);
}

/* However the bytes are cut, exactly the whole datagrams before the first bad size come out. */
static void read_datagrams(struct dg_reader *input)
{
    static struct dg_streams *streams;
    static struct dg_sockaddr address;
    const size_t cut = 1 + fuzz_amount(input, 12) + dg_reader_left(input) / 32;
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (!streams)
        streams = listen_here(&address);
    require(connect(fd, &address.any, address.size) == 0);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    for (expected = *input; dg_reader_left(input) > 0; dg_streams_poll(streams)) {
        const size_t size = DG_MIN(cut, dg_reader_left(input));

        send(fd, dg_get_bytes(input, size), size, MSG_NOSIGNAL);
    }
    shutdown(fd, SHUT_WR);
    poll_until_readable(streams, fd);
    close(fd);

    const uint64_t size = dg_get_fixed(&expected, 2);
    require(size == 0 || size > DG_STREAM_DATAGRAM_LIMIT || size > dg_reader_left(&expected));
}

/* Names one end of a pair of sockets in the variable, and returns the other. */
static int offer_socket(const char *variable, int type, int *own_end)
{
    char text[16];
    int ends[2];

    require(socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) == 0);
    snprintf(text, sizeof text, "%d", ends[0]);
    setenv(variable, text, true);
    *own_end = ends[0];
    return ends[1];
}

static void join_job(struct dg_rank_link *link, const struct dg_rank_setup *setup)
{
    struct dg_error error = {0};
    const char *const *cards;
    struct dg_message advice;

    if (!fuzz_succeeds(dg_rank_link_exchange(link, "card", &cards, &error), &error))
        return;
    for (int rank = 0; rank < setup->size; rank++)
        mm_host_key(cards[rank]);
    if (dg_rank_link_network(link))
        free(mm_network_new(dg_rank_link_network(link), setup->size, true));
    while (dg_rank_link_take_advice(link, &advice))
        dg_arena_free(&advice.arena);
}

static void read_rank_link(struct dg_reader *input, bool is_framed)
{
    const struct dg_rank_setup *setup;
    struct dg_error error = {0};
    struct dg_rank_link *link;
    struct dg_buffer bytes = {0};
    int rank_end;
    const int fd = offer_socket(DG_LINK_VARIABLE, SOCK_STREAM, &rank_end);

    while (!is_framed && dg_reader_left(input) > 0) {
        const struct dg_reader message = fuzz_until_separator(input);
        uint8_t size[4];

        dg_put_fixed(size, dg_reader_left(&message), sizeof size);
        dg_buffer_append(&bytes, size, sizeof size);
        dg_buffer_append(&bytes, message.at, dg_reader_left(&message));
    }
    dg_buffer_append(&bytes, input->at, dg_reader_left(input));
    dg_write_all(fd, bytes.data, bytes.size);
    dg_buffer_free(&bytes);
    shutdown(fd, SHUT_WR);
    if (fuzz_succeeds(dg_rank_link_open(&link, &setup, &error), &error)) {
        require(setup->rank >= 0 && setup->rank < setup->size);
        join_job(link, setup);
        dg_rank_link_close(link);
    }
    close(fd);
}

static void read_pmi(struct dg_reader *input)
{
    const struct mm_launcher *pmi = &mm_pmi_launcher;
    const struct dg_rank_setup *setup;
    struct dg_error error = {0};
    const char *card;
    int rank_end;
    const int fd = offer_socket("PMI_FD", SOCK_SEQPACKET, &rank_end);

    setenv("PMI_RANK", "0", true);
    setenv("PMI_SIZE", "2", true);
    while (dg_reader_left(input) > 0) {
        const struct dg_reader reply = fuzz_until_separator(input);

        send(fd, reply.at, dg_reader_left(&reply), MSG_DONTWAIT);
    }
    shutdown(fd, SHUT_WR);
    if (fuzz_succeeds(pmi->open(&setup, &error), &error) &&
        fuzz_succeeds(pmi->put("card", &error), &error) &&
        fuzz_succeeds(pmi->fence(&error), &error) &&
        fuzz_succeeds(pmi->get(1, &card, &error), &error)) {
        mm_host_key(card);
        fuzz_succeeds(pmi->finalize(NULL, &error), &error);
    }
    close(rank_end);
    close(fd);
}

void fuzz(struct dg_reader *input)
{
    const unsigned kind = fuzz_below(input, 4);

    if (kind == 0)
        read_datagrams(input);
    else if (kind == 1)
        read_pmi(input);
    else
        read_rank_link(input, kind == 3);
}

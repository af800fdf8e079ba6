/* A box on loopback that passes UDP between one client and one server, as a NAT router does, and
 * that can be told to misbehave. It takes no TCP. */
#ifndef DESKGRID_TESTS_POSTOFFICE_MIDDLEBOX_H
#define DESKGRID_TESTS_POSTOFFICE_MIDDLEBOX_H

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

#include <deskgrid/udpsocket.h>

#include "offices.h"
#include "postoffice/datagram.h"

struct middlebox {
    /* In percent of the datagrams. */
    atomic_uint loss, duplicates, damage;
    atomic_bool only_handshakes;
    atomic_uint requests; /* counted here */
    atomic_bool rebind;   /* set it, and the server sees the client at a new port */

    uint16_t port;
    struct dg_address server, client;
    struct dg_socket *inside, *outside;
    uint64_t random;
    atomic_bool stop;
    pthread_t thread;
};

static inline struct dg_address loopback(uint16_t port)
{
    return (struct dg_address){.ip = {[10] = 0xff, 0xff, 127, 0, 0, 1}, .port = port};
}

static inline struct dg_socket *open_socket(void)
{
    const struct dg_address any_port = loopback(0);
    struct dg_socket *sock = NULL;

    dg_socket_open(&sock, &any_port, NULL);
    return sock;
}

static inline bool middlebox_decides(struct middlebox *box, const atomic_uint *percent)
{
    return dg_prng_below(&box->random, 100) < atomic_load(percent);
}

static inline void middlebox_pass(struct middlebox *box, bool to_server, uint8_t *data, size_t size)
{
    struct dg_socket *exit = to_server ? box->outside : box->inside;
    const struct dg_batch batch = {.remote = to_server ? box->server : box->client,
                                   .data = data,
                                   .size = size,
                                   .segment_size = size};

    atomic_fetch_add(&box->requests, data[0] == DG_DATAGRAM_REQUEST);
    if (middlebox_decides(box, &box->loss) ||
        (atomic_load(&box->only_handshakes) && data[0] == DG_DATAGRAM_SEALED))
        return;
    if (middlebox_decides(box, &box->damage))
        data[dg_prng_below(&box->random, size)] ^= 0x10;
    dg_socket_send(exit, &batch);
    if (middlebox_decides(box, &box->duplicates))
        dg_socket_send(exit, &batch);
}

static inline void middlebox_serve(struct middlebox *box, bool to_server)
{
    struct dg_batch *batches;
    const size_t count = dg_socket_receive(to_server ? box->inside : box->outside, &batches);

    for (struct dg_batch *batch = batches; batch < batches + count; batch++) {
        if (to_server)
            box->client = batch->remote;
        else if (batch->remote.port != box->server.port)
            continue;
        for (size_t at = 0; at < batch->size; at += batch->segment_size)
            middlebox_pass(box, to_server, batch->data + at,
                           DG_MIN(batch->segment_size, batch->size - at));
    }
}

static inline void *middlebox_run(void *context)
{
    struct middlebox *box = context;

    while (!atomic_load(&box->stop)) {
        if (atomic_load(&box->rebind)) {
            struct dg_socket *old = box->outside;

            box->outside = open_socket();
            dg_socket_close(old);
            atomic_store(&box->rebind, false);
        }

        struct pollfd fds[] = {{.fd = dg_socket_fd(box->inside), .events = POLLIN},
                               {.fd = dg_socket_fd(box->outside), .events = POLLIN}};
        poll(fds, 2, 5);
        middlebox_serve(box, true);
        middlebox_serve(box, false);
    }
    return NULL;
}

static inline struct middlebox *middlebox_start(uint16_t server_port)
{
    struct middlebox *box = calloc(1, sizeof *box);

    assert_non_null(box);
    box->server = loopback(server_port);
    box->inside = open_socket();
    box->outside = open_socket();
    box->port = dg_socket_address(box->inside).port;
    assert_int_equal(pthread_create(&box->thread, NULL, middlebox_run, box), 0);
    return box;
}

static inline void middlebox_stop(struct middlebox *box)
{
    atomic_store(&box->stop, true);
    pthread_join(box->thread, NULL);
    dg_socket_close(box->inside);
    dg_socket_close(box->outside);
    free(box);
}

#endif

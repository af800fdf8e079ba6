#include "town.h"

#include <stdio.h>

#include "postoffice/sorter.h"
#include "udpsocket/socket.h"
#include "wrap.h"

enum {
    QUEUE_LIMIT = 256,
    CARD_PORT = 1000, /* plus the office's number */
    OUTSIDE_PORT = 2000,
};

static struct {
    enum town_network network;
    struct dg_office *offices[TOWN_SIZE];
    size_t sent, taken;
} town;

static struct town_datagram queue[QUEUE_LIMIT];

void town_open(void)
{
    memset(&town, 0, sizeof town);
    stage_open();
}

void town_set_network(enum town_network network)
{
    town.network = network;
}

void town_settle(unsigned number, struct dg_office *office, char card[DG_CARD_SIZE])
{
    town.offices[number] = office;
    if (!office)
        return;
    dg_key_format(office->greeter.identity.public_key, card);
    snprintf(card + strlen(card), 32, "@127.0.0.1:%u", CARD_PORT + number);
}

struct dg_path town_path_from(unsigned number, enum dg_carrier carrier)
{
    const bool is_translated = town.network == TOWN_BEHIND_NAT && number != TOWN_RELAY;
    const unsigned port = (is_translated ? OUTSIDE_PORT : CARD_PORT) + number;

    return (struct dg_path){.carrier = carrier,
                            .remote = {{[10] = 0xff, 0xff, 127, 0, 0, 1}, .port = (uint16_t)port}};
}

static bool gets_through(unsigned from, unsigned to, enum dg_carrier carrier, unsigned port)
{
    if (to >= TOWN_SIZE || port != town_path_from(to, carrier).remote.port)
        return false;
    if (from == TOWN_RELAY || to == TOWN_RELAY || town.network == TOWN_OPEN)
        return true;
    return town.network == (carrier == DG_OVER_TCP ? TOWN_ONLY_TCP : TOWN_BEHIND_NAT);
}

static void carry(const void *socket, enum dg_carrier carrier, const struct dg_batch *batch)
{
    const unsigned to = batch->remote.port % CARD_PORT;
    unsigned from = 0;

    for (; from < TOWN_SIZE; from++) {
        const struct dg_office *office = town.offices[from];

        if (office && (socket == office->endpoint->socket || socket == office->endpoint->streams))
            break;
    }
    if (from == TOWN_SIZE || !gets_through(from, to, carrier, batch->remote.port))
        return;
    /* One place is kept for the datagram that was last intercepted. */
    for (size_t at = 0; at < batch->size && town.sent - town.taken < QUEUE_LIMIT - 1;
         at += batch->segment_size) {
        struct town_datagram *datagram = &queue[town.sent++ % QUEUE_LIMIT];

        datagram->to = to;
        datagram->path = town_path_from(from, carrier);
        datagram->size = DG_MIN(batch->segment_size, batch->size - at);
        memcpy(datagram->bytes, batch->data + at, datagram->size);
    }
}

struct town_datagram *town_intercept(void)
{
    return town.taken < town.sent ? &queue[town.taken++ % QUEUE_LIMIT] : NULL;
}

void town_deliver(const struct town_datagram *datagram)
{
    static uint8_t room[DG_STREAM_DATAGRAM_LIMIT];
    struct dg_office *office = town.offices[datagram->to];

    if (!office || datagram->size == 0)
        return;

    /* At the very end, where AddressSanitizer notices a read beyond it. */
    uint8_t *copy = memcpy(room + sizeof room - datagram->size, datagram->bytes, datagram->size);
    dg_engine_lock(office->engine);
    dg_sort_datagram(office, &datagram->path, copy, datagram->size);
    dg_engine_unlock(office->engine);
}

void town_pass(uint64_t ns)
{
    stage_move_clock(ns);
    for (size_t i = 0; i < TOWN_SIZE; i++) {
        if (!town.offices[i])
            continue;
        dg_engine_lock(town.offices[i]->engine);
        dg_engine_poll(town.offices[i]->engine);
        dg_engine_unlock(town.offices[i]->engine);
    }
    for (size_t count = town.sent - town.taken; count > 0; count--)
        town_deliver(town_intercept());
}

WRAP(int, dg_socket_send, struct dg_socket *sock, const struct dg_batch *batch)
{
    if (!stage_is_open())
        return __real_dg_socket_send(sock, batch);
    carry(sock, DG_OVER_UDP, batch);
    return 0;
}

WRAP(void, dg_streams_send, struct dg_streams *streams, const struct dg_batch *batch)
{
    if (stage_is_open())
        carry(streams, DG_OVER_TCP, batch);
    else
        __real_dg_streams_send(streams, batch);
}

WRAP(void, dg_streams_dial, struct dg_streams *streams, const struct dg_address *remote)
{
    if (!stage_is_open())
        __real_dg_streams_dial(streams, remote);
}

WRAP(size_t, dg_socket_receive, struct dg_socket *sock, struct dg_batch **batches)
{
    return stage_is_open() ? 0 : __real_dg_socket_receive(sock, batches);
}

WRAP(bool, dg_streams_poll, struct dg_streams *streams)
{
    return !stage_is_open() && __real_dg_streams_poll(streams);
}

WRAP(struct dg_first_hop, dg_socket_first_hop, const struct dg_address *remote)
{
    return stage_is_open() ? (struct dg_first_hop){.largest_datagram = 1472}
                           : __real_dg_socket_first_hop(remote);
}

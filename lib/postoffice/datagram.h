/* What an office's datagrams start with, and what its signals do. docs/protocol.md has the rest. */
#ifndef DESKGRID_POSTOFFICE_DATAGRAM_H
#define DESKGRID_POSTOFFICE_DATAGRAM_H

#include <deskgrid/udpsocket.h>

#include "base/wire.h"

enum {
    DG_PROTOCOL_VERSION = 1,
    DG_SESSION_ID_SIZE = 8,
    DG_WIRE_ADDRESS_SIZE = 18,
};

enum dg_datagram_kind {
    DG_DATAGRAM_REQUEST = 1,
    DG_DATAGRAM_REPLY = 2,
    DG_DATAGRAM_SEALED = 3,
};

enum dg_signal_kind {
    DG_SIGNAL_CHALLENGE = 1,
    DG_SIGNAL_RESPONSE = 2,
    DG_SIGNAL_REGISTER = 3,
    DG_SIGNAL_REGISTERED = 4,
    DG_SIGNAL_FORWARD = 5,
    DG_SIGNAL_FORWARDED = 6,
};

static inline uint8_t *dg_put_address(uint8_t *out, const struct dg_address *address)
{
    return dg_put_fixed(dg_put_bytes(out, address->ip, sizeof address->ip), address->port, 2);
}

static inline struct dg_address dg_get_address(struct dg_reader *reader)
{
    struct dg_address address = {0};
    const uint8_t *ip = dg_get_bytes(reader, sizeof address.ip);

    if (ip)
        memcpy(address.ip, ip, sizeof address.ip);
    address.port = (uint16_t)dg_get_fixed(reader, 2);
    return address;
}

#endif

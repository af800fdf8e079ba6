/* Datagrams to and from every machine on this one's own links. No router passes them on. */
#ifndef DESKGRID_PROTOCOL_LAN_H
#define DESKGRID_PROTOCOL_LAN_H

#include "base/loop.h"
#include "udpsocket/address.h"

enum {
    DG_LAN_FAMILIES = 2, /* IPv4, and then IPv6 */
    DG_LAN_DATAGRAM_LIMIT = 64,
};

/* These return a descriptor that never blocks, or -1 if the machine lacks the family. */

/* For what is called out to that port, which other processes may listen to as well. */
int dg_lan_listen(unsigned family, uint16_t port);
/* For calling out, and for the answers. */
int dg_lan_open(unsigned family);

/* Calls out on each link; or, unless `own` is any address, on the link that has that address. */
void dg_lan_call(int fd, unsigned family, const struct dg_address *own, uint16_t port,
                 const void *data, size_t size);

/* Reads from a socket of each family. Set `hear` and `context`, and zero the rest.
 *
 * It drops what is too large, what comes from loopback, and what has reached a listener without
 * being called out on the link. */
struct dg_lan_receiver {
    void (*hear)(void *context, const uint8_t *data, size_t size, struct dg_address from);
    void *context;
    struct dg_watch watches[DG_LAN_FAMILIES];
};

/* Takes over the descriptor, for a family that has none yet. */
void dg_lan_receiver_add(struct dg_lan_receiver *receiver, struct dg_loop *loop, unsigned family,
                         int fd);
/* Accepts one that is zeroed. */
void dg_lan_receiver_close(struct dg_lan_receiver *receiver);

/* Sends from `own`, which may be any address; or nothing, if `to` is of another family. */
void dg_lan_answer(struct dg_address own, const struct dg_address *to, const void *data,
                   size_t size);

#endif

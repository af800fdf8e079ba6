/* Datagrams to and from every machine on this one's own links. No router passes them on. */
#ifndef DESKGRID_PROTOCOL_LAN_H
#define DESKGRID_PROTOCOL_LAN_H

#include "udpsocket/address.h"

enum {
    DG_LAN_FAMILIES = 2, /* IPv4, and then IPv6 */
};

/* These return a descriptor that never blocks, or -1 if the machine lacks the family. */

/* For what is called out to that port, which other processes may listen to as well. */
int dg_lan_listen(unsigned family, uint16_t port);
/* For calling out, and for the answers. */
int dg_lan_open(unsigned family);

/* Calls out on each link; or, unless `own` is any address, on the link that has that address. */
void dg_lan_call(int fd, unsigned family, const struct dg_address *own, uint16_t port,
                 const void *data, size_t size);

/* Takes one datagram. Returns its whole size, or -1 if there is none. Returns 0 for one from
 * loopback, and for one that has reached a listener without being called out on the link. */
ssize_t dg_lan_hear(int fd, void *data, size_t capacity, struct dg_address *from);

/* Sends from `own`, which may be any address; or nothing, if `to` is of another family. */
void dg_lan_answer(struct dg_address own, const struct dg_address *to, const void *data,
                   size_t size);

#endif

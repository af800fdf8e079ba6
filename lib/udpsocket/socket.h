/* What the layers above need of a socket beyond <deskgrid/udpsocket.h>.
 *
 * Two environment variables imitate a plainer machine: DESKGRID_SOCKET_BUFFER caps the bytes asked
 * for as buffers, and DESKGRID_OFFLOAD=0 turns GSO and GRO off. */
#ifndef DESKGRID_UDPSOCKET_SOCKET_H
#define DESKGRID_UDPSOCKET_SOCKET_H

#include <deskgrid/udpsocket.h>

/* Opens a twin: a second socket on the same port, which takes over all datagrams from `remote` to
 * the address `local`, and sends only there. The kernel then remembers the route in both
 * directions. NULL if that fails. */
struct dg_socket *dg_socket_open_beside(struct dg_socket *sock, const struct dg_address *remote,
                                        const struct dg_address *local);

/* Whether the system cuts a batch for that address into datagrams. */
bool dg_socket_offloads(const struct dg_socket *sock, const struct dg_address *remote);

/* What the system would do with a datagram for some address. */
struct dg_first_hop {
    size_t largest_datagram;  /* that the interface takes; the path may take less */
    struct dg_address source; /* all zeros if unknown; without a port */
};

struct dg_first_hop dg_socket_first_hop(const struct dg_address *remote);

#endif

/* What the layers above need of a socket beyond <deskgrid/udpsocket.h>.
 *
 * Two environment variables imitate a plainer machine: DESKGRID_SOCKET_BUFFER caps the bytes asked
 * for as buffers, and DESKGRID_OFFLOAD=0 turns GSO and GRO off. */
#ifndef DESKGRID_UDPSOCKET_SOCKET_H
#define DESKGRID_UDPSOCKET_SOCKET_H

#include <deskgrid/udpsocket.h>

/* The largest datagram that the interface towards `remote` takes. The path may take less. */
size_t dg_socket_largest_datagram(const struct dg_address *remote);

#endif

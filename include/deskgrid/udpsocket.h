/* UDPSocket: batches of plain datagrams, over IPv4 and IPv6. It neither confirms nor encrypts.
 * One thread at a time for each socket. */
#ifndef DESKGRID_UDPSOCKET_H
#define DESKGRID_UDPSOCKET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <deskgrid/error.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A plain value. All zeros is "any address of either family, any port". */
struct dg_address {
    uint8_t ip[16]; /* IPv4 as ::ffff:a.b.c.d */
    uint32_t scope; /* the interface of a link-local address */
    uint16_t port;
};

#define DG_ADDRESS_TEXT_SIZE 72

/* Reads "HOST:PORT", "[IPV6]:PORT" or ":PORT", looking a name up if need be. -EINVAL if it has no
 * such form, -ENXIO if the name is unknown. */
int dg_address_parse(struct dg_address *out, const char *text, struct dg_error *error);

/* Returns `text`. */
const char *dg_address_format(const struct dg_address *address, char text[DG_ADDRESS_TEXT_SIZE]);

/* The most that one batch holds. */
#define DG_BATCH_BYTES 65000
#define DG_BATCH_DATAGRAMS 64

/* Datagrams between two addresses, back to back. All but the last have segment_size bytes. */
struct dg_batch {
    struct dg_address remote;
    struct dg_address local; /* all zeros lets the system choose; its port is not used */
    uint8_t *data;
    size_t size, segment_size;
};

struct dg_socket;

/* Port 0 picks a free one. -EADDRINUSE if the port is taken. */
int dg_socket_open(struct dg_socket **out, const struct dg_address *local, struct dg_error *error);

/* Accepts NULL. */
void dg_socket_close(struct dg_socket *sock);

/* What it is bound to. */
struct dg_address dg_socket_address(const struct dg_socket *sock);

/* Never waits, and never fragments. Returns 0, or -errno if some of it did not leave: -EAGAIN when
 * the system's buffer is full. */
int dg_socket_send(struct dg_socket *sock, const struct dg_batch *batch);

/* Never waits. Returns the number of batches, which are the caller's until its next call. */
size_t dg_socket_receive(struct dg_socket *sock, struct dg_batch **batches);

/* Whether there is something to receive within timeout_ms; negative waits for ever. */
bool dg_socket_wait(struct dg_socket *sock, int timeout_ms);

/* For poll or epoll only. */
int dg_socket_fd(const struct dg_socket *sock);

#ifdef __cplusplus
}
#endif

#endif

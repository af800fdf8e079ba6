#include "udpsocket/socket.h"

#include <errno.h>
#include <netinet/udp.h>
#include <poll.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/caches.h"
#include "base/error.h"
#include "udpsocket/address.h"

enum {
    SLOTS = 16,
    REFUSERS = 8,
    SLOT_SIZE = 65536, /* GRO drops what does not fit */
    BUFFER_WANTED = 4 << 20,
    IPV4_HEADERS = 28,
    IPV6_HEADERS = 48,
    ETHERNET_MTU = 1500,
    DISCARD_PORT = 9, /* nothing is sent from it */
};

struct control {
    alignas(struct cmsghdr) char bytes[CMSG_SPACE(sizeof(struct in6_pktinfo)) +
                                       CMSG_SPACE(sizeof(int))];
};

struct slot {
    struct dg_sockaddr sender;
    struct iovec vector;
    struct control control;
};

struct dg_socket {
    int fd, family;
    struct dg_address address;
    bool is_connected, has_gso;
    struct dg_address gso_refusers[REFUSERS]; /* the latest hosts towards which it failed */
    unsigned refusals;
    unsigned slots_to_try;
    uint8_t *memory; /* of the slots; only the pages that get used cost anything */
    struct slot slots[SLOTS];
    struct mmsghdr messages[SLOTS];
    struct dg_batch batches[SLOTS];
};

static bool set_option(int fd, int level, int name, int value)
{
    return setsockopt(fd, level, name, &value, sizeof value) == 0;
}

static int number_from_environment(const char *name, int fallback)
{
    const char *text = getenv(name);
    char *end;

    if (!text)
        return fallback;

    const long number = strtol(text, &end, 10);
    return end == text || number < 0 ? fallback : (int)DG_MIN(number, fallback);
}

/* All of these are optimisations, so a kernel without one is no error. */
static void tune(struct dg_socket *sock)
{
    const int buffer = number_from_environment("DESKGRID_SOCKET_BUFFER", BUFFER_WANTED);

    set_option(sock->fd, SOL_SOCKET, SO_RCVBUF, buffer);
    set_option(sock->fd, SOL_SOCKET, SO_SNDBUF, buffer);
    if (number_from_environment("DESKGRID_OFFLOAD", 1)) {
        sock->has_gso = set_option(sock->fd, SOL_UDP, UDP_SEGMENT, 0);
        set_option(sock->fd, SOL_UDP, UDP_GRO, 1);
    }
    /* The layer above finds the path's MTU itself, so ICMP is not believed. */
    set_option(sock->fd, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_PROBE);
    if (sock->family == AF_INET6) {
        set_option(sock->fd, IPPROTO_IPV6, IPV6_MTU_DISCOVER, IPV6_PMTUDISC_PROBE);
        set_option(sock->fd, IPPROTO_IPV6, IPV6_DONTFRAG, 1);
    }
    /* A reply must leave from the address that the request came to. */
    if (dg_address_is_any(&sock->address) && sock->family == AF_INET6)
        set_option(sock->fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1);
    else if (dg_address_is_any(&sock->address))
        set_option(sock->fd, IPPROTO_IP, IP_PKTINFO, 1);
}

static void prepare_slot(struct dg_socket *sock, size_t i)
{
    struct slot *slot = &sock->slots[i];

    slot->vector = (struct iovec){sock->memory + i * SLOT_SIZE, SLOT_SIZE};
    sock->messages[i].msg_hdr = (struct msghdr){.msg_name = &slot->sender.any,
                                                .msg_namelen = sizeof slot->sender.v6,
                                                .msg_iov = &slot->vector,
                                                .msg_iovlen = 1,
                                                .msg_control = &slot->control,
                                                .msg_controllen = sizeof slot->control};
}

static struct dg_socket *create(void)
{
    struct dg_socket *sock = calloc(1, sizeof *sock);
    /* Some processors' string copy, which the kernel uses, is several times slower unless both
     * sides have the same place in a cache line. */
    uint8_t *memory = aligned_alloc(DG_CACHE_LINE, (size_t)SLOTS * SLOT_SIZE);

    if (!sock || !memory) {
        free(sock);
        free(memory);
        return NULL;
    }
    sock->memory = memory;
    sock->slots_to_try = 1;
    for (size_t i = 0; i < SLOTS; i++)
        prepare_slot(sock, i);
    return sock;
}

int dg_socket_open(struct dg_socket **out, const struct dg_address *local, struct dg_error *error)
{
    struct dg_socket *sock = create();
    char text[DG_ADDRESS_TEXT_SIZE];

    if (!sock)
        return dg_error_no_memory(error);
    sock->address = *local;
    sock->fd = dg_address_bind(&sock->address, SOCK_DGRAM, false, &sock->family);
    if (sock->fd < 0) {
        const int number = -sock->fd;

        dg_address_format(local, text);
        dg_socket_close(sock);
        errno = number;
        return dg_error_errno(error, "cannot listen on UDP %s", text);
    }
    tune(sock);
    *out = sock;
    return 0;
}

struct dg_socket *dg_socket_open_beside(struct dg_socket *sock, const struct dg_address *remote,
                                        const struct dg_address *local)
{
    struct dg_socket *twin = create();
    struct dg_sockaddr system;

    if (!twin)
        return NULL;
    twin->address = dg_address_is_any(local) ? sock->address : *local;
    twin->address.port = sock->address.port;

    /* Only for this moment, and only for this user: nobody else may come to share the port. */
    set_option(sock->fd, SOL_SOCKET, SO_REUSEPORT, 1);
    twin->fd = dg_address_bind(&twin->address, SOCK_DGRAM, true, &twin->family);
    twin->is_connected = twin->fd >= 0 && dg_address_to_system(remote, twin->family, &system) &&
                         connect(twin->fd, &system.any, system.size) == 0;
    set_option(sock->fd, SOL_SOCKET, SO_REUSEPORT, 0);
    if (!twin->is_connected) {
        dg_socket_close(twin);
        return NULL;
    }
    set_option(twin->fd, SOL_SOCKET, SO_REUSEPORT, 0);
    tune(twin);
    return twin;
}

/* A forked child may still hold a twin, which would go on taking its peer's datagrams with nobody
 * to read them. Disconnected, it would take everybody's, so it gets a peer that sends none. */
static void give_peer_back(const struct dg_socket *twin)
{
    struct dg_address nobody = twin->address;
    struct dg_sockaddr system;

    nobody.port = DISCARD_PORT;
    dg_address_to_system(&nobody, twin->family, &system);
    (void)connect(twin->fd, &system.any, system.size);
}

void dg_socket_close(struct dg_socket *sock)
{
    if (!sock)
        return;
    if (sock->is_connected)
        give_peer_back(sock);
    if (sock->fd >= 0)
        close(sock->fd);
    free(sock->memory);
    free(sock);
}

struct dg_address dg_socket_address(const struct dg_socket *sock)
{
    return sock->address;
}

int dg_socket_fd(const struct dg_socket *sock)
{
    return sock->fd;
}

bool dg_socket_wait(struct dg_socket *sock, int timeout_ms)
{
    struct pollfd readable = {.fd = sock->fd, .events = POLLIN};

    return poll(&readable, 1, timeout_ms) > 0;
}

static void add_control(struct msghdr *message, int level, int type, const void *data, size_t size)
{
    struct cmsghdr *header = (void *)((char *)message->msg_control + message->msg_controllen);

    memset(header, 0, CMSG_SPACE(size));
    *header = (struct cmsghdr){.cmsg_level = level, .cmsg_type = type, .cmsg_len = CMSG_LEN(size)};
    memcpy(CMSG_DATA(header), data, size);
    message->msg_controllen += CMSG_SPACE(size);
}

static void add_source(struct msghdr *message, int family, const struct dg_address *local)
{
    struct dg_sockaddr source;

    dg_address_to_system(local, family, &source);
    if (family == AF_INET6) {
        const struct in6_pktinfo info = {.ipi6_addr = source.v6.sin6_addr};

        add_control(message, IPPROTO_IPV6, IPV6_PKTINFO, &info, sizeof info);
    } else {
        const struct in_pktinfo info = {.ipi_spec_dst = source.v4.sin_addr};

        add_control(message, IPPROTO_IP, IP_PKTINFO, &info, sizeof info);
    }
}

static int send_segments(int fd, const struct msghdr *model, const struct dg_batch *batch)
{
    struct mmsghdr messages[DG_BATCH_DATAGRAMS];
    struct iovec vectors[DG_BATCH_DATAGRAMS];
    unsigned count = 0;

    for (size_t at = 0; at < batch->size; at += batch->segment_size, count++) {
        vectors[count] =
            (struct iovec){batch->data + at, DG_MIN(batch->segment_size, batch->size - at)};
        messages[count].msg_hdr = *model;
        messages[count].msg_hdr.msg_iov = &vectors[count];
    }
    for (unsigned done = 0; done < count;) {
        const int sent = sendmmsg(fd, messages + done, count - done, 0);

        if (sent < 0)
            return -errno;
        done += (unsigned)sent;
    }
    return 0;
}

bool dg_socket_offloads(const struct dg_socket *sock, const struct dg_address *remote)
{
    for (unsigned i = 0; i < DG_MIN(sock->refusals, REFUSERS); i++)
        if (dg_address_same_host(&sock->gso_refusers[i], remote))
            return false;
    return sock->has_gso;
}

static int send_batch(struct dg_socket *sock, const struct dg_batch *batch, bool with_source)
{
    struct dg_sockaddr remote;
    struct control control;

    if (!dg_address_to_system(&batch->remote, sock->family, &remote))
        return -EAFNOSUPPORT;

    /* Naming the address would make the kernel look the route up again. */
    struct sockaddr *name = sock->is_connected ? NULL : &remote.any;
    const socklen_t name_size = name ? remote.size : 0;
    if (batch->size <= batch->segment_size && !with_source)
        return syscall(SYS_sendto, sock->fd, batch->data, batch->size, 0, name, name_size) < 0
                   ? -errno
                   : 0;

    struct iovec vector = {batch->data, batch->size};
    struct msghdr message = {.msg_name = name,
                             .msg_namelen = name_size,
                             .msg_iov = &vector,
                             .msg_iovlen = 1,
                             .msg_control = &control};
    if (with_source)
        add_source(&message, sock->family, &batch->local);
    if (batch->size <= batch->segment_size)
        return sendmsg(sock->fd, &message, 0) < 0 ? -errno : 0;
    if (!dg_socket_offloads(sock, &batch->remote))
        return send_segments(sock->fd, &message, batch);

    struct msghdr whole = message;
    const uint16_t segment_size = (uint16_t)batch->segment_size;
    add_control(&whole, SOL_UDP, UDP_SEGMENT, &segment_size, sizeof segment_size);
    if (sendmsg(sock->fd, &whole, 0) >= 0)
        return 0;
    if (errno != EIO && errno != EINVAL)
        return -errno;

    /* Some devices and tunnels refuse GSO only when it is tried. If the same datagrams go one by
     * one, that was the reason. */
    const int rc = send_segments(sock->fd, &message, batch);
    if (rc == 0)
        sock->gso_refusers[sock->refusals++ % REFUSERS] = batch->remote;
    return rc;
}

int dg_socket_send(struct dg_socket *sock, const struct dg_batch *batch)
{
    const bool with_source = !sock->is_connected && !dg_address_is_any(&batch->local);

    if (batch->size > DG_BATCH_BYTES || batch->size > DG_BATCH_DATAGRAMS * batch->segment_size)
        return -EMSGSIZE;

    const int rc = send_batch(sock, batch, with_source);
    /* The machine may have lost that address. */
    if (with_source && (rc == -EINVAL || rc == -ENETUNREACH || rc == -EADDRNOTAVAIL))
        return send_batch(sock, batch, false);
    return rc;
}

static void read_control(struct msghdr *message, struct dg_batch *batch)
{
    for (struct cmsghdr *header = CMSG_FIRSTHDR(message); header;
         header = CMSG_NXTHDR(message, header)) {
        if (header->cmsg_level == SOL_UDP && header->cmsg_type == UDP_GRO) {
            int segment_size;

            memcpy(&segment_size, CMSG_DATA(header), sizeof segment_size);
            batch->segment_size = (size_t)segment_size;
        } else if (header->cmsg_level == IPPROTO_IPV6 && header->cmsg_type == IPV6_PKTINFO) {
            memcpy(batch->local.ip, CMSG_DATA(header), sizeof batch->local.ip);
        } else if (header->cmsg_level == IPPROTO_IP && header->cmsg_type == IP_PKTINFO) {
            struct in_pktinfo info;

            memcpy(&info, CMSG_DATA(header), sizeof info);
            batch->local = dg_address_from_ipv4(info.ipi_spec_dst);
        }
    }
}

/* A small message's latency is mostly these calls, so they are the cheapest that will do, and skip
 * the C library's checks for thread cancellation. */
static int fill_slots(struct dg_socket *sock)
{
    if (sock->slots_to_try > 1)
        return recvmmsg(sock->fd, sock->messages, sock->slots_to_try, 0, NULL);

    const long size = syscall(SYS_recvmsg, sock->fd, &sock->messages[0].msg_hdr, 0);
    sock->messages[0].msg_len = (unsigned)size;
    return size >= 0;
}

size_t dg_socket_receive(struct dg_socket *sock, struct dg_batch **batches)
{
    const int received = fill_slots(sock);
    size_t count = 0, bytes = 0;

    for (int i = 0; i < received; i++) {
        struct msghdr *message = &sock->messages[i].msg_hdr;
        const size_t size = sock->messages[i].msg_len;

        if (size > 0 && !(message->msg_flags & (MSG_TRUNC | MSG_CTRUNC))) {
            sock->batches[count] =
                (struct dg_batch){.remote = dg_address_from_system(message->msg_name),
                                  .data = message->msg_iov->iov_base,
                                  .size = size,
                                  .segment_size = size};
            read_control(message, &sock->batches[count++]);
            bytes += size;
        }
        prepare_slot(sock, (size_t)i);
    }
    /* Looking for a second datagram would delay a lone one, and taking many large batches at once
     * would push the first out of the cache. */
    sock->slots_to_try = received > 0 && bytes < count * SLOT_SIZE / 4 ? SLOTS : 1;
    *batches = sock->batches;
    return count;
}

struct dg_first_hop dg_socket_first_hop(const struct dg_address *remote)
{
    const bool is_ipv4 = dg_address_is_ipv4(remote);
    const int family = is_ipv4 ? AF_INET : AF_INET6;
    const int fd = socket(family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct dg_first_hop hop = {0};
    struct dg_sockaddr system;
    int mtu = ETHERNET_MTU;
    socklen_t size = sizeof mtu;

    /* Connecting sends nothing; it only looks the route up. */
    dg_address_to_system(remote, family, &system);
    if (fd >= 0 && connect(fd, &system.any, system.size) == 0 &&
        getsockname(fd, &system.any, &system.size) == 0) {
        getsockopt(fd, is_ipv4 ? IPPROTO_IP : IPPROTO_IPV6, is_ipv4 ? IP_MTU : IPV6_MTU, &mtu,
                   &size);
        hop.source = dg_address_from_system(&system.any);
        hop.source.port = 0;
    }
    if (fd >= 0)
        close(fd);
    hop.largest_datagram = (size_t)(mtu - (is_ipv4 ? IPV4_HEADERS : IPV6_HEADERS));
    return hop;
}

#include <ifaddrs.h>
#include <net/if.h>
#include <unistd.h>

#include "base/macros.h"
#include "protocol/lan.h"

enum {
    LINK_LIMIT = 64,
};

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(struct in6_pktinfo))];
};

static const int families[DG_LAN_FAMILIES] = {AF_INET, AF_INET6};

/* 255.255.255.255, or ff02::1, of which every machine is a member without joining. */
static struct dg_address everyone(unsigned family, uint16_t port)
{
    struct dg_address address = {.ip = {0xff, 0x02, [15] = 1}};

    if (families[family] == AF_INET)
        address = dg_address_from_ipv4((struct in_addr){INADDR_BROADCAST});
    address.port = port;
    return address;
}

int dg_lan_open(unsigned family)
{
    const int fd = socket(families[family], SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    const int on = 1;

    if (fd >= 0 && families[family] == AF_INET)
        setsockopt(fd, SOL_SOCKET, SO_BROADCAST, &on, sizeof on);
    else if (fd >= 0)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on);
    return fd;
}

/* Bound to the broadcast address, a socket hears nothing else. IPv6 allows that only for one link,
 * so there it is told where each datagram was sent to. */
int dg_lan_listen(unsigned family, uint16_t port)
{
    const struct dg_address address =
        families[family] == AF_INET ? everyone(family, port) : (struct dg_address){.port = port};
    const int fd = dg_lan_open(family);
    const int on = 1;
    struct dg_sockaddr system;

    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    dg_address_to_system(&address, families[family], &system);
    if ((families[family] == AF_INET ||
         setsockopt(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, &on, sizeof on) == 0) &&
        bind(fd, &system.any, system.size) == 0)
        return fd;
    close(fd);
    return -1;
}

static void call_on_link(int fd, unsigned family, unsigned link, uint16_t port, const void *data,
                         size_t size)
{
    union control control = {
        .header = {CMSG_LEN(sizeof(struct in_pktinfo)), IPPROTO_IP, IP_PKTINFO}};
    struct dg_address address = everyone(family, port);
    struct iovec bytes = {(void *)data, size};
    struct dg_sockaddr to;

    address.scope = link;
    dg_address_to_system(&address, families[family], &to);

    struct msghdr message = {&to, to.size, &bytes, .msg_iovlen = 1};
    if (families[family] == AF_INET) {
        const struct in_pktinfo way = {.ipi_ifindex = (int)link};

        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(sizeof way);
        memcpy(control.bytes + CMSG_LEN(0), &way, sizeof way);
    }
    sendmsg(fd, &message, 0);
}

static bool is_way_out(const struct ifaddrs *entry, unsigned family, const struct dg_address *own)
{
    const unsigned wanted =
        IFF_UP | IFF_RUNNING | (families[family] == AF_INET ? IFF_BROADCAST : IFF_MULTICAST);

    if (!entry->ifa_addr || entry->ifa_addr->sa_family != families[family] ||
        (entry->ifa_flags & (wanted | IFF_LOOPBACK)) != wanted)
        return false;

    const struct dg_address address = dg_address_from_system(entry->ifa_addr);
    if (dg_address_is_any(own))
        return !dg_address_is_ipv4(own) || dg_address_is_ipv4(&address);
    return memcmp(address.ip, own->ip, sizeof address.ip) == 0;
}

void dg_lan_call(int fd, unsigned family, const struct dg_address *own, uint16_t port,
                 const void *data, size_t size)
{
    struct ifaddrs *interfaces;
    unsigned called[LINK_LIMIT + 1];
    size_t count = 0;

    if (getifaddrs(&interfaces) < 0)
        return;
    for (const struct ifaddrs *entry = interfaces; entry && count < LINK_LIMIT;
         entry = entry->ifa_next) {
        size_t first = 0;

        if (!is_way_out(entry, family, own))
            continue;
        called[count] = if_nametoindex(entry->ifa_name);
        while (called[first] != called[count])
            first++;
        if (first == count && called[count] != 0)
            call_on_link(fd, family, called[count++], port, data, size);
    }
    freeifaddrs(interfaces);
}

static bool is_for_this_machine_alone(const struct msghdr *message)
{
    const struct cmsghdr *header = CMSG_FIRSTHDR(message);
    struct in6_pktinfo way;

    if (!header || header->cmsg_level != IPPROTO_IPV6 || header->cmsg_type != IPV6_PKTINFO)
        return false;
    memcpy(&way, CMSG_DATA(header), sizeof way);
    return !IN6_IS_ADDR_MC_LINKLOCAL(&way.ipi6_addr);
}

static void receive(const struct dg_lan_receiver *receiver, int fd)
{
    uint8_t data[DG_LAN_DATAGRAM_LIMIT];
    union control control;
    struct dg_sockaddr system;
    struct iovec bytes = {data, sizeof data};
    struct msghdr message = {&system, sizeof system.v6, &bytes, 1, &control, sizeof control, 0};
    const ssize_t size = recvmsg(fd, &message, 0);

    if (size <= 0 || message.msg_flags & MSG_TRUNC)
        return;

    const struct dg_address from = dg_address_from_system(&system.any);
    if (!dg_address_is_loopback(&from) && !dg_address_is_any(&from) &&
        !is_for_this_machine_alone(&message))
        receiver->hear(receiver->context, data, (size_t)size, from);
}

static void on_readable(void *context)
{
    const struct dg_lan_receiver *receiver = context;

    for (unsigned family = 0; family < DG_LAN_FAMILIES; family++)
        if (dg_watch_is_started(&receiver->watches[family]))
            receive(receiver, receiver->watches[family].fd);
}

void dg_lan_receiver_add(struct dg_lan_receiver *receiver, struct dg_loop *loop, unsigned family,
                         int fd)
{
    dg_watch_start(loop, &receiver->watches[family], fd, on_readable, receiver);
}

void dg_lan_receiver_close(struct dg_lan_receiver *receiver)
{
    for (unsigned family = 0; family < DG_LAN_FAMILIES; family++)
        dg_watch_close(&receiver->watches[family]);
}

void dg_lan_answer(struct dg_address own, const struct dg_address *to, const void *data,
                   size_t size)
{
    struct dg_sockaddr system;
    int family;

    own.port = 0;

    const int fd = dg_address_bind(&own, SOCK_DGRAM, false, &family);
    if (fd < 0)
        return;
    if (dg_address_to_system(to, family, &system))
        sendto(fd, data, size, 0, &system.any, system.size);
    close(fd);
}

#include "udpsocket/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"

static const uint8_t ipv4_prefix[12] = {[10] = 0xff, [11] = 0xff};

bool dg_address_is_ipv4(const struct dg_address *address)
{
    return memcmp(address->ip, ipv4_prefix, sizeof ipv4_prefix) == 0;
}

bool dg_address_is_loopback(const struct dg_address *address)
{
    if (dg_address_is_ipv4(address))
        return address->ip[12] == IN_LOOPBACKNET;
    return memcmp(address->ip, &in6addr_loopback, sizeof address->ip) == 0;
}

bool dg_address_is_any(const struct dg_address *address)
{
    const size_t start = dg_address_is_ipv4(address) ? sizeof ipv4_prefix : 0;

    return memcmp(address->ip + start, &in6addr_any, sizeof address->ip - start) == 0;
}

struct dg_address dg_address_from_ipv4(struct in_addr ip)
{
    struct dg_address address = {0};

    memcpy(address.ip, ipv4_prefix, sizeof ipv4_prefix);
    memcpy(address.ip + sizeof ipv4_prefix, &ip, sizeof ip);
    return address;
}

struct dg_address dg_address_from_system(const struct sockaddr *system)
{
    struct dg_address address = {0};

    if (system->sa_family == AF_INET) {
        const struct sockaddr_in *v4 = (const void *)system;

        address = dg_address_from_ipv4(v4->sin_addr);
        address.port = ntohs(v4->sin_port);
    } else {
        const struct sockaddr_in6 *v6 = (const void *)system;

        memcpy(address.ip, &v6->sin6_addr, sizeof address.ip);
        address.scope = v6->sin6_scope_id;
        address.port = ntohs(v6->sin6_port);
    }
    return address;
}

bool dg_address_to_system(const struct dg_address *address, int family, struct dg_sockaddr *out)
{
    if (family == AF_INET) {
        out->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(address->port)};
        memcpy(&out->v4.sin_addr, address->ip + sizeof ipv4_prefix, sizeof out->v4.sin_addr);
        out->size = sizeof out->v4;
        return dg_address_is_ipv4(address);
    }
    out->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6,
                                    .sin6_port = htons(address->port),
                                    .sin6_scope_id = address->scope};
    memcpy(&out->v6.sin6_addr, address->ip, sizeof address->ip);
    out->size = sizeof out->v6;
    return true;
}

int dg_address_bind(struct dg_address *local, int type, bool shares_port, int *family)
{
    const int on = 1, off = 0;
    struct dg_sockaddr system;

    *family = dg_address_is_ipv4(local) ? AF_INET : AF_INET6;
    int fd = socket(*family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 && errno == EAFNOSUPPORT && dg_address_is_any(local)) {
        memcpy(local->ip, ipv4_prefix, sizeof ipv4_prefix);
        *family = AF_INET;
        fd = socket(*family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    }
    if (fd < 0)
        return -errno;
    if (*family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    /* A restart must not wait for old connections. On UDP this would let two share the port. */
    if (type == SOCK_STREAM)
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (shares_port)
        setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on);

    dg_address_to_system(local, *family, &system);
    if (bind(fd, &system.any, system.size) < 0 || getsockname(fd, &system.any, &system.size) < 0) {
        const int rc = -errno;

        close(fd);
        return rc;
    }
    local->port = dg_address_from_system(&system.any).port;
    return fd;
}

static bool split_host_and_port(const char *text, char host[NI_MAXHOST], uint16_t *port)
{
    const char *colon = strrchr(text, ':');
    if (!colon)
        return false;

    const size_t digits = strspn(colon + 1, "0123456789");
    const unsigned long number = strtoul(colon + 1, NULL, 10);
    if (digits == 0 || colon[1 + digits] != '\0' || number > UINT16_MAX)
        return false;

    size_t size = (size_t)(colon - text);
    if (size > 2 && text[0] == '[' && colon[-1] == ']') {
        text++;
        size -= 2;
    } else if (strcspn(text, ":[]") < size) {
        return false;
    }
    if (size >= NI_MAXHOST)
        return false;
    memcpy(host, text, size);
    host[size] = '\0';
    *port = (uint16_t)number;
    return true;
}

int dg_address_resolve(struct dg_address *out, size_t capacity, const char *text,
                       struct dg_error *error)
{
    static const int families[] = {AF_INET, AF_INET6};
    const struct addrinfo hints = {.ai_socktype = SOCK_DGRAM};
    struct addrinfo *found;
    char host[NI_MAXHOST];
    uint16_t port;
    size_t count = 0;

    if (!split_host_and_port(text, host, &port))
        return dg_error_set(error, -EINVAL,
                            "'%.80s' is no address: write HOST:PORT, [IPV6]:PORT or :PORT, with a "
                            "port up to 65535",
                            text);
    if (host[0] == '\0') {
        *out = (struct dg_address){.port = port};
        return 1;
    }

    const int rc = getaddrinfo(host, NULL, &hints, &found);
    if (rc != 0)
        return dg_error_set(error, -ENXIO, "cannot find the host '%.255s': %s", host,
                            gai_strerror(rc));
    for (size_t i = 0; i < DG_LENGTH(families); i++) {
        for (const struct addrinfo *entry = found; entry; entry = entry->ai_next) {
            if (entry->ai_family == families[i] && count < capacity) {
                out[count] = dg_address_from_system(entry->ai_addr);
                out[count++].port = port;
            }
        }
    }
    freeaddrinfo(found);
    return (int)count;
}

int dg_address_parse(struct dg_address *out, const char *text, struct dg_error *error)
{
    const int rc = dg_address_resolve(out, 1, text, error);

    return DG_MIN(rc, 0);
}

const char *dg_address_format(const struct dg_address *address, char text[DG_ADDRESS_TEXT_SIZE])
{
    char ip[INET6_ADDRSTRLEN];

    if (dg_address_is_ipv4(address)) {
        inet_ntop(AF_INET, address->ip + sizeof ipv4_prefix, ip, sizeof ip);
        snprintf(text, DG_ADDRESS_TEXT_SIZE, "%s:%u", ip, address->port);
        return text;
    }
    inet_ntop(AF_INET6, address->ip, ip, sizeof ip);
    if (address->scope)
        snprintf(text, DG_ADDRESS_TEXT_SIZE, "[%s%%%u]:%u", ip, address->scope, address->port);
    else
        snprintf(text, DG_ADDRESS_TEXT_SIZE, "[%s]:%u", ip, address->port);
    return text;
}

/* Appends the addresses of one family that another machine might reach. */
static size_t add_outward(const struct ifaddrs *interfaces, int family, struct dg_address *out,
                          size_t count, size_t capacity)
{
    const unsigned wanted = IFF_UP | IFF_RUNNING;

    for (const struct ifaddrs *entry = interfaces; entry; entry = entry->ifa_next) {
        if (!entry->ifa_addr || entry->ifa_addr->sa_family != family ||
            (entry->ifa_flags & wanted) != wanted)
            continue;

        /* An interface's number, which a link-local address needs, means nothing elsewhere. */
        const struct dg_address address = dg_address_from_system(entry->ifa_addr);
        if (count < capacity && !address.scope && !dg_address_is_loopback(&address))
            out[count++] = address;
    }
    return count;
}

size_t dg_address_list_own(const struct dg_address *bound, struct dg_address *out, size_t capacity)
{
    struct ifaddrs *interfaces;
    size_t count = 0;

    if (!dg_address_is_any(bound)) {
        *out = *bound;
        return 1;
    }
    if (getifaddrs(&interfaces) == 0) {
        const bool has_ipv6 = !dg_address_is_ipv4(bound);

        /* Many bridges must not crowd IPv6 out. */
        count =
            add_outward(interfaces, AF_INET, out, count, has_ipv6 ? capacity - 3 : capacity - 1);
        if (has_ipv6)
            count = add_outward(interfaces, AF_INET6, out, count, capacity - 1);
        freeifaddrs(interfaces);
    }
    out[count++] = dg_address_from_ipv4((struct in_addr){htonl(INADDR_LOOPBACK)});
    for (size_t i = 0; i < count; i++)
        out[i].port = bound->port;
    return count;
}

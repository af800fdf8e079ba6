/* Addresses: comparing them, finding the machine's own, and the system's form of them. */
#ifndef DESKGRID_UDPSOCKET_ADDRESS_H
#define DESKGRID_UDPSOCKET_ADDRESS_H

#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

#include <deskgrid/udpsocket.h>

struct dg_sockaddr {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
    socklen_t size;
};

static inline bool dg_address_equal(const struct dg_address *a, const struct dg_address *b)
{
    return a->port == b->port && a->scope == b->scope && memcmp(a->ip, b->ip, sizeof a->ip) == 0;
}

static inline bool dg_address_same_host(const struct dg_address *a, const struct dg_address *b)
{
    return memcmp(a->ip, b->ip, sizeof a->ip) == 0;
}

bool dg_address_is_ipv4(const struct dg_address *address);
bool dg_address_is_loopback(const struct dg_address *address);
/* Whether it is :: or 0.0.0.0. */
bool dg_address_is_any(const struct dg_address *address);

/* Like dg_address_parse, but gives all of a name's addresses, IPv4 first. Returns how many. */
int dg_address_resolve(struct dg_address *out, size_t capacity, const char *text,
                       struct dg_error *error);

/* The addresses at which a socket bound to `bound` can be reached; loopback comes last. `capacity`
 * is at least 4. */
size_t dg_address_list_own(const struct dg_address *bound, struct dg_address *out, size_t capacity);

struct dg_address dg_address_from_ipv4(struct in_addr ip);
struct dg_address dg_address_from_system(const struct sockaddr *system);

/* For a socket of that family. False if such a socket cannot reach the address. */
bool dg_address_to_system(const struct dg_address *address, int family, struct dg_sockaddr *out);

/* Makes a non-blocking socket of that type, bound to *local, and fills in the port. "Any address"
 * takes both families where the machine has both. Returns the descriptor or -errno. */
int dg_address_bind(struct dg_address *local, int type, bool shares_port, int *family);

#endif

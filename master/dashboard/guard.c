#include "dashboard/guard.h"

#include <arpa/inet.h>
#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <strings.h>

#include "base/text.h"
#include "udpsocket/address.h"

#define SCHEME "http://"

/* Takes the port off "NAME", "NAME:PORT" or "[IPV6]:PORT". */
static bool read_name(const char *host, char name[DG_HOST_NAME_SIZE])
{
    const char *bracket = *host == '[' ? strchr(host, ']') : NULL;
    const size_t size = bracket ? (size_t)(bracket + 1 - host) : strcspn(host, ":");
    uint64_t port;

    if (size == 0 || size >= DG_HOST_NAME_SIZE)
        return false;
    snprintf(name, DG_HOST_NAME_SIZE, "%.*s", (int)size, host);
    return !host[size] || (host[size] == ':' && dg_parse_whole(host + size + 1, UINT16_MAX, &port));
}

/* Nobody can point an address elsewhere, as they can a name. */
static bool is_address(const char *name)
{
    char inner[DG_HOST_NAME_SIZE];
    struct in6_addr ip;

    if (*name != '[')
        return inet_pton(AF_INET, name, &ip) == 1;
    snprintf(inner, sizeof inner, "%.*s", (int)strcspn(name + 1, "]"), name + 1);
    return strchr(name, ']') && inet_pton(AF_INET6, inner, &ip) == 1;
}

static bool is_ours(const struct dg_guard *guard, const char *host)
{
    char name[DG_HOST_NAME_SIZE];

    return read_name(host, name) &&
           (is_address(name) || strcasecmp(name, "localhost") == 0 ||
            strcasecmp(name, guard->asked_name) == 0 || strcasecmp(name, guard->machine_name) == 0);
}

int dg_guard_check_site(const struct dg_guard *guard, const struct dg_http_request *request,
                        struct dg_error *error)
{
    const char *origin = request->origin;

    if (!request->host || !is_ours(guard, request->host))
        return dg_error_set(error, -EACCES,
                            "the master does not go by that host name: use its address, or start "
                            "it with --http NAME:PORT");
    if (origin && (strncmp(origin, SCHEME, strlen(SCHEME)) != 0 ||
                   strcasecmp(origin + strlen(SCHEME), request->host) != 0))
        return dg_error_set(error, -EACCES, "the master answers only its own page");
    return 0;
}

int dg_guard_check_scraper(const struct dg_guard *guard, const struct dg_http_request *request,
                           struct dg_error *error)
{
    const size_t size = strlen(guard->metrics_token);

    if (dg_address_is_loopback(&request->peer) ||
        (size > 0 && request->bearer && strlen(request->bearer) == size &&
         sodium_memcmp(request->bearer, guard->metrics_token, size) == 0))
        return 0;
    return dg_error_set(error, -ENOKEY,
                        "from another machine, send 'Authorization: Bearer TOKEN' with the text of "
                        "metrics.token in the master's folder");
}

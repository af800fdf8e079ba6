#include "master/advertise.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

#define SEPARATORS ", \t"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

enum {
    ITEM_LIMIT = 4,
    TEXT_LIMIT = 300, /* leaves a card room for the master's own addresses */
};

static bool is_ipv6(const char *host)
{
    struct in6_addr ip;

    return inet_pton(AF_INET6, host, &ip) == 1 && !IN6_IS_ADDR_UNSPECIFIED(&ip);
}

static bool is_ipv4_or_name(const char *host)
{
    struct in_addr ip;

    if (host[strspn(host, "0123456789.")] == '\0')
        return inet_pton(AF_INET, host, &ip) == 1 && ip.s_addr != INADDR_ANY;
    return host[strspn(host, NAME_CHARACTERS)] == '\0';
}

/* Returns the host, and changes *port if the item has one; NULL if the item is malformed. */
static char *split_item(char *item, uint64_t *port)
{
    char *colon = strrchr(item, ':');
    const char *bracket = strrchr(item, ']');

    if (colon && !is_ipv6(item) && (!bracket || bracket < colon)) {
        *colon = '\0';
        if (!dg_parse_whole(colon + 1, UINT16_MAX, port) || *port == 0)
            return NULL;
    }
    if (*item == '[' && item[strlen(item) - 1] == ']') {
        item[strlen(item) - 1] = '\0';
        return is_ipv6(item + 1) ? item + 1 : NULL;
    }
    return is_ipv6(item) || is_ipv4_or_name(item) ? item : NULL;
}

int dg_advertise(char addresses[DG_CARD_SIZE], const char *text, uint16_t port,
                 struct dg_error *error)
{
    char copy[TEXT_LIMIT + 1];
    unsigned count = 0;
    size_t used = 0;
    char *rest;

    *addresses = '\0';
    if (!text || strcmp(text, "none") == 0)
        return 0;
    if (snprintf(copy, sizeof copy, "%s", text) > TEXT_LIMIT)
        return dg_error_set(error, -EINVAL, "give at most %d bytes", TEXT_LIMIT);
    for (char *item = strtok_r(copy, SEPARATORS, &rest); item;
         item = strtok_r(NULL, SEPARATORS, &rest)) {
        uint64_t own_port = port;
        const char *host = split_item(item, &own_port);

        if (!host)
            return dg_error_set(error, -EINVAL,
                                "give HOST or HOST:PORT, such as grid.example.org:7411");
        if (++count > ITEM_LIMIT)
            return dg_error_set(error, -EINVAL, "give at most %d addresses", ITEM_LIMIT);
        used += (size_t)snprintf(addresses + used, DG_CARD_SIZE - used,
                                 is_ipv6(host) ? "%s[%s]:%u" : "%s%s:%u", used ? "," : "", host,
                                 (unsigned)own_port);
    }
    return 0;
}

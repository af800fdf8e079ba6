/* Choosing the dashboard's port. One that was picked is kept, so that bookmarks stay good. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "dashboard/internal.h"
#include "udpsocket/address.h"

#define DEFAULT_ADDRESS "127.0.0.1:7412"
#define PICKED_SETTING "http-port"      /* for port 0; it also replaces the default */
#define SPARE_SETTING "http-spare-port" /* for when the default is taken */

static int listen_on(struct dg_address *address)
{
    int family;
    const int fd = dg_address_bind(address, SOCK_STREAM, false, &family);

    if (fd < 0 || listen(fd, SOMAXCONN) == 0)
        return fd;

    const int rc = -errno;
    close(fd);
    return rc;
}

/* 0 if there is none. */
static uint16_t recall(struct dg_store *store, const char *setting)
{
    char text[DG_SETTING_SIZE] = "";
    uint64_t port = 0;

    dg_store_get_setting(store, setting, text, NULL);
    return dg_parse_whole(text, UINT16_MAX, &port) ? (uint16_t)port : 0;
}

static void keep(struct dg_store *store, const char *setting, uint16_t port)
{
    char text[8];

    if (port == recall(store, setting))
        return;
    snprintf(text, sizeof text, "%u", port);
    dg_store_set_setting(store, setting, text);
    dg_store_commit(store, true, NULL); /* on a full disk, a later commit does it */
}

static int listen_on_kept_port(struct dg_store *store, const char *setting,
                               struct dg_address *address)
{
    address->port = recall(store, setting);

    int fd = listen_on(address);
    if (fd == -EADDRINUSE) {
        address->port = 0;
        fd = listen_on(address);
    }
    if (fd >= 0)
        keep(store, setting, address->port);
    return fd;
}

/* Nobody has asked for this port, so it is no reason to stop. */
static int listen_by_default(struct dg_store *store, struct dg_address *address)
{
    const uint16_t picked = recall(store, PICKED_SETTING);
    const uint16_t wanted = picked ? picked : address->port;

    address->port = wanted;

    int fd = listen_on(address);
    if (fd == -EADDRINUSE && (fd = listen_on_kept_port(store, SPARE_SETTING, address)) >= 0)
        dg_log("port %u is taken, so the dashboard has port %u", wanted, address->port);
    return fd;
}

int dg_listener_open(struct dg_store *store, const char *asked, struct dg_address *address,
                     struct dg_error *error)
{
    const char *text = asked ? asked : DEFAULT_ADDRESS;
    int fd = dg_address_parse(address, text, error);

    if (fd < 0)
        return dg_error_wrap(error, fd, "--http");
    if (!asked)
        fd = listen_by_default(store, address);
    else if (address->port == 0)
        fd = listen_on_kept_port(store, PICKED_SETTING, address);
    else if ((fd = listen_on(address)) >= 0)
        keep(store, PICKED_SETTING, 0);
    if (fd < 0)
        return dg_error_set(error, fd,
                            "cannot serve the dashboard on %.300s: %s; choose another with --http "
                            "ADDRESS:PORT, or --http none",
                            text, strerror(-fd));
    return fd;
}

#include "protocol/home.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"

#define MASTER_FILE "master"
#define HEADING "deskgrid-master-1"

int dg_error_unreachable(struct dg_error *error, const char *card)
{
    return dg_error_set(error, -EHOSTUNREACH,
                        "cannot reach the master at %s: check that it runs, and that no firewall "
                        "blocks its port",
                        dg_card_addresses(card));
}

int dg_home_key_path(const char *folder, char path[PATH_MAX], struct dg_error *error)
{
    return dg_path_join(path, folder, "key", error);
}

int dg_home_read_master(const char *folder, char card[DG_CARD_SIZE], struct dg_error *error)
{
    struct dg_buffer text = {0};
    char path[PATH_MAX];
    int rc = dg_path_join(path, folder, MASTER_FILE, error);

    if (rc == 0)
        rc = dg_file_read(path, 4 * DG_KIB, &text, error);
    if (rc == 0) {
        const char *heading = strstr(text.data, HEADING);

        _Static_assert(DG_CARD_SIZE == 768, "the format below has the size in it");
        if (!heading || sscanf(heading, HEADING "%*[ \t\r\n]%767s", card) != 1)
            rc = dg_error_set(error, -EINVAL,
                              "%s is damaged or from a newer deskgrid: join again with a new token",
                              path);
    }
    dg_buffer_free(&text);
    return rc;
}

int dg_home_write_master(const char *folder, const char *card, struct dg_error *error)
{
    char text[sizeof HEADING + DG_CARD_SIZE + 2];
    char path[PATH_MAX];
    const int rc = dg_path_join(path, folder, MASTER_FILE, error);

    if (rc < 0)
        return rc;
    snprintf(text, sizeof text, HEADING " %s\n", card);
    return dg_file_replace(path, text, strlen(text), 0600, error);
}

const char *dg_card_addresses(const char *card)
{
    const char *at = strchr(card, '@');

    return at ? at + 1 : "";
}

bool dg_card_has_key(const char *card, const char *key)
{
    const size_t size = strcspn(key, "@");

    return strncmp(card, key, size) == 0 && card[size] == '@';
}

const char *dg_card_listen_address(const char *card)
{
    const char *listen = "[::1]:0";

    for (const char *address = dg_card_addresses(card); *address;) {
        if (strncmp(address, "127.", strlen("127.")) == 0)
            listen = "127.0.0.1:0";
        else if (strncmp(address, "[::1]:", strlen("[::1]:")) != 0)
            return NULL;
        address += strcspn(address, ",");
        address += strspn(address, ",");
    }
    return listen;
}

#include "protocol/home.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

#define MASTER_FILE "master"
#define FAMILY "deskgrid-master-"
#define HEADING FAMILY "1"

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
        const char *heading = strstr(text.data, FAMILY);

        _Static_assert(DG_CARD_SIZE == 768, "the format below has the size in it");
        if (heading && strtoul(heading + strlen(FAMILY), NULL, 10) > 1)
            rc =
                dg_error_set(error, -EINVAL, "%s is from a newer deskgrid: upgrade this one", path);
        else if (!heading || sscanf(heading, HEADING "%*[ \t\r\n]%767s", card) != 1)
            rc = dg_error_set(error, -EINVAL, "%s is damaged: join again with a new token", path);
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

#include "protocol/home.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "postoffice/card.h"

#define MASTER_FILE "master"
#define FAMILY "deskgrid-master-"
#define HEADING FAMILY "1"

int dg_error_unreachable(struct dg_error *error, const char *card)
{
    return dg_error_set(error, -EHOSTUNREACH,
                        "cannot reach the master at %s: check that it runs, and that no firewall "
                        "blocks its port",
                        dg_card_addresses(card));
}

int dg_error_refused(struct dg_error *error, const char *card, const char *text, bool is_bad_input)
{
    /* These are the words of every release for a message, or a version, that came after it. */
    if ((*text == '<' && strstr(text, "> is unknown to deskgrid ")) ||
        (strstr(text, "version ") == text && strstr(text, " of the control protocol met version ")))
        return dg_error_set(error, -EPROTONOSUPPORT,
                            "the master at %s is too old for this: upgrade deskgrid-master there",
                            dg_card_addresses(card));
    return dg_error_set(error, is_bad_input ? -EINVAL : -EACCES, "%s", text);
}

int dg_error_garbled(struct dg_error *error, const char *card, const struct dg_error *cause)
{
    if (cause->code == -EPROTONOSUPPORT)
        return dg_error_set(error, -EPROTO,
                            "the master at %s speaks a newer protocol than deskgrid " DG_VERSION
                            ": upgrade deskgrid on this machine",
                            dg_card_addresses(card));
    return dg_error_set(error, -EPROTO,
                        "cannot understand the master: %s; if it is newer than " DG_VERSION
                        ", upgrade deskgrid on this machine",
                        cause->text);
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

static const char *next_address(const char *address)
{
    address += strcspn(address, ",");
    return address + strspn(address, ",");
}

static bool is_name(const char *address)
{
    return *address != '[' && address[strspn(address, "0123456789.")] != ':';
}

static void append_address(char card[DG_CARD_SIZE], const char *address)
{
    const size_t size = strcspn(address, ",");
    const size_t used = strlen(card);
    size_t count = 0;

    for (const char *own = dg_card_addresses(card); *own; own = next_address(own), count++)
        if (strcspn(own, ",") == size && strncmp(own, address, size) == 0)
            return;
    if (count < DG_CARD_ADDRESS_LIMIT && used + 1 + size < DG_CARD_SIZE)
        snprintf(card + used, DG_CARD_SIZE - used, "%s%.*s", count ? "," : "", (int)size, address);
}

static void append_addresses(char card[DG_CARD_SIZE], const char *addresses, bool only_names)
{
    for (const char *address = addresses; *address; address = next_address(address))
        if (!only_names || is_name(address))
            append_address(card, address);
}

void dg_card_add_addresses(char card[DG_CARD_SIZE], const char *addresses)
{
    char merged[DG_CARD_SIZE];

    snprintf(merged, sizeof merged, "%.*s@", (int)strcspn(card, "@"), card);
    append_addresses(merged, addresses, true);
    append_addresses(merged, dg_card_addresses(card), true);
    append_addresses(merged, addresses, false);
    append_addresses(merged, dg_card_addresses(card), false);
    memcpy(card, merged, sizeof merged);
}

const char *dg_card_listen_address(const char *card)
{
    const char *listen = "[::1]:0";

    for (const char *address = dg_card_addresses(card); *address; address = next_address(address)) {
        if ((strncmp(address, "127.", strlen("127.")) == 0 && !is_name(address)) ||
            strncmp(address, "localhost:", strlen("localhost:")) == 0)
            listen = "127.0.0.1:0";
        else if (strncmp(address, "[::1]:", strlen("[::1]:")) != 0)
            return NULL;
    }
    return listen;
}

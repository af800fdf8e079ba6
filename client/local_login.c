#include "client/local_login.h"

#include <errno.h>
#include <stdio.h>

#include "base/config.h"
#include "base/daemon.h"
#include "base/file.h"
#include "protocol/cards.h"
#include "protocol/home.h"

/* In a home: which master `up` has logged it in to, and where that has its state. */
#define NOTE_FILE "up.conf"

/* A key that is there already, as after a login that failed, is kept under another name. */
static int copy_key(const char *from_home, const char *to_home, struct dg_error *error)
{
    struct dg_buffer key = {0};
    char from[PATH_MAX];
    char to[PATH_MAX];
    char aside[PATH_MAX];
    int rc;

    if ((rc = dg_home_key_path(from_home, from, error)) < 0 ||
        (rc = dg_home_key_path(to_home, to, error)) < 0 ||
        (rc = dg_path_join(aside, to_home, "key.old", error)) < 0 ||
        (rc = dg_folder_make(to_home, 0700, error)) < 0)
        return rc;
    if (rename(to, aside) < 0 && errno != ENOENT)
        return dg_error_errno(error, "cannot move %s aside", to);
    rc = dg_file_read(from, 4 * DG_KIB, &key, error);
    if (rc == 0)
        rc = dg_file_create(to, key.data, key.size, 0600, error);
    dg_buffer_free(&key);
    return rc;
}

static int write_note(const char *home, const char *card, const char *state, struct dg_error *error)
{
    char note[PATH_MAX];
    int rc;

    if ((rc = dg_path_join(note, home, NOTE_FILE, error)) < 0 ||
        (rc = dg_config_set(note, "state", state, error)) < 0)
        return rc;
    return dg_config_set(note, "master", card, error);
}

bool dg_local_login_is_down(const char *home, const char *card)
{
    char note[PATH_MAX];
    char noted[DG_CARD_SIZE];
    char state[PATH_MAX];

    return dg_path_join(note, home, NOTE_FILE, NULL) == 0 &&
           dg_config_get(note, "master", noted, sizeof noted, NULL) > 0 &&
           dg_card_has_key(card, noted) &&
           dg_config_get(note, "state", state, sizeof state, NULL) > 0 &&
           dg_daemon_find(state, NULL) == 0;
}

int dg_local_log_in(const char *home, const char *admin_home, const char *master_state,
                    struct dg_error *error)
{
    char card[DG_CARD_SIZE];
    char known[DG_CARD_SIZE];
    const int found = dg_home_read_master(home, known, error);
    int rc;

    if (dg_folder_has(home, "lock"))
        return dg_error_set(error, -EINVAL, "%s is a state folder, and so cannot be a home", home);
    if (found < 0 && found != -ENOENT)
        return found;
    if ((rc = dg_home_read_master(admin_home, card, error)) < 0)
        return rc;
    if (found < 0 || !dg_card_has_key(card, known)) {
        if (found == 0 && !dg_local_login_is_down(home, known))
            return false;
        if ((rc = copy_key(admin_home, home, error)) < 0 ||
            (rc = write_note(home, card, master_state, error)) < 0)
            return rc;
    }
    rc = dg_home_write_master(home, card, error);
    return rc < 0 ? rc : true;
}

/* What a member keeps in its folder: its key pair, and the card of its master. */
#ifndef DESKGRID_PROTOCOL_HOME_H
#define DESKGRID_PROTOCOL_HOME_H

#include <deskgrid/postoffice.h>

#include "base/tree.h"

int dg_home_key_path(const char *folder, char path[PATH_MAX], struct dg_error *error);

/* -ENOENT if the member has not joined a master. */
int dg_home_read_master(const char *folder, char card[DG_CARD_SIZE], struct dg_error *error);
int dg_home_write_master(const char *folder, const char *card, struct dg_error *error);

#endif

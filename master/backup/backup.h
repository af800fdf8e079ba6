/* A master's whole state as one file, and back. Both log what they have done. */
#ifndef DESKGRID_BACKUP_BACKUP_H
#define DESKGRID_BACKUP_BACKUP_H

#include "base/error.h"

#define DG_ADMIN_KEY_FILE "admin/key"

/* For a process of its own, beside a master that may be running. It replaces only a backup. */
int dg_backup(const char *state, const char *path, struct dg_error *error);

/* Into a folder that is new or empty. A failure leaves it so. */
int dg_restore(const char *state, const char *path, struct dg_error *error);

/* Fails if a restore into the folder was interrupted. */
int dg_restore_check_finished(const char *state, struct dg_error *error);

#endif

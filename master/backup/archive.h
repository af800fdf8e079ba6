/* The file format of a backup: named files one after another, and a hash of it all.
 * docs/backup.md has the layout. */
#ifndef DESKGRID_BACKUP_ARCHIVE_H
#define DESKGRID_BACKUP_ARCHIVE_H

#include <stdio.h>

#include "base/tree.h"
#include "protocol/hash.h"

struct dg_archive {
    crypto_generichash_state hash;
    FILE *file;       /* the caller's */
    const char *path; /* for errors */
    uint64_t made_at; /* in seconds since 1970 */
    uint64_t files, bytes;
};

/* For these two, set `file` and `path` first; and to write, `made_at`. */
int dg_archive_begin_writing(struct dg_archive *archive, struct dg_error *error);
int dg_archive_begin_reading(struct dg_archive *archive, struct dg_error *error);

/* -ENOENT, with nothing written, if `source` is not there. */
int dg_archive_add(struct dg_archive *archive, const char *name, const char *source,
                   struct dg_error *error);
int dg_archive_finish(struct dg_archive *archive, struct dg_error *error);

/* Makes private files below the folder. -EINVAL if the archive is damaged, which may show only at
 * its end, or has a name that `is_expected` refuses. */
int dg_archive_unpack(struct dg_archive *archive, const char *folder,
                      bool (*is_expected)(const char *name), struct dg_error *error);

/* Whether the file starts like a backup of any version. */
bool dg_is_archive(const char *path);

#endif

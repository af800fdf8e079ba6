/* Moving files by their hash. The receiver asks for each chunk, and for only so many at a time, so
 * that the sender keeps no state and cannot be made to queue much. */
#ifndef DESKGRID_PROTOCOL_TRANSFER_H
#define DESKGRID_PROTOCOL_TRANSFER_H

#include <sys/types.h>

#include "protocol/draft.h"
#include "protocol/message.h"

/* The way to the other side. */
struct dg_outlet {
    void (*send)(void *context, const struct dg_message *message);
    void *context;
};

/* Files on their way from one peer, for one job. */
struct dg_download;

/* NULL when memory runs out. */
struct dg_download *dg_download_new(uint64_t job, struct dg_outlet outlet);

/* Before the first step. The file appears at `path` once it is whole and has that hash. The folder
 * must exist, and `file` must outlive the download. Returns 0 or -ENOMEM. */
int dg_download_add(struct dg_download *download, const struct dg_file *file, const char *path,
                    mode_t mode);
bool dg_download_includes(const struct dg_download *download, const char *hash);

/* Before the first step. What is half written stays when the download is freed or its process is
 * killed, beside the file's path, and a later download to that folder goes on from there. */
void dg_download_keep_drafts(struct dg_download *download);

/* From now on, a file that cannot be had or stored is left out, and the rest go on. `tell` gets the
 * reason. */
void dg_download_skip_failures(struct dg_download *download,
                               void (*tell)(void *context, const struct dg_error *why),
                               void *context);

/* After that: tells why a file is left out, and counts it. */
void dg_download_skip(struct dg_download *download, const struct dg_error *why);
bool dg_download_has_skipped(const struct dg_download *download);

/* Takes a <chunk>, or NULL to begin, and asks for more. Returns -EINPROGRESS until every file is in
 * place, and then 0. After any other result, the download can only be freed. A chunk that is
 * not the one due is ignored, since it may answer an earlier download. */
int dg_download_step(struct dg_download *download, const struct dg_message *chunk,
                     struct dg_error *error);

/* After a lost connection: the next step, with NULL, asks again for what has not come. */
void dg_download_rewind(struct dg_download *download);

/* Removes what is half written, unless it keeps drafts. Accepts NULL. */
void dg_download_free(struct dg_download *download);

/* Answers a <fetch> from the file at `path`; NULL if the asker may not have it. */
void dg_serve_fetch(const struct dg_message *fetch, const char *path, struct dg_outlet outlet);

#endif

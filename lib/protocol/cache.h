/* A folder of files named by their hash. Those that no job holds are removed, least recently used
 * first, while the folder is over its limit or the disk is nearly full. The draft of a file that
 * has come in part is treated likewise, and the next download goes on from it. */
#ifndef DESKGRID_PROTOCOL_CACHE_H
#define DESKGRID_PROTOCOL_CACHE_H

#include "base/map.h"
#include "base/options.h"
#include "base/tree.h"
#include "protocol/transfer.h"

enum {
    DG_DEFAULT_CACHE_MIB = 2048,
};

/* The --cache flag of master and slave. */
struct dg_option dg_cache_option(unsigned *limit_mib);

struct dg_cache;

/* The files that one job keeps in a cache. Start from {0}. */
struct dg_holding {
    struct dg_cache *cache;
    struct dg_map entries;
};

/* Opens the cache within a state folder. */
int dg_cache_open(struct dg_cache **out, const char *state, uint64_t limit, struct dg_error *error);
/* After every holding is released. Accepts NULL. */
void dg_cache_close(struct dg_cache *cache);

const char *dg_cache_folder(const struct dg_cache *cache);

/* Removes idle files as far as that leaves the disk room for so many bytes, and some to spare.
 * Returns whether the bytes fit. Accepts NULL. */
bool dg_cache_make_room(struct dg_cache *cache, uint64_t size);

/* Hashes those of the job's files that have not been checked since the cache was opened, or have
 * changed since, and removes damaged ones. It does a few milliseconds' work for each call, and
 * returns whether all are done. *step starts at 0. Accepts a NULL cache. */
bool dg_cache_check(struct dg_cache *cache, const struct dg_job_spec *spec, size_t *step);

/* Holds the files, and adds those that are not on disk, or not checked, to the download, each once.
 * After a lost connection, call it again with a new download.
 * -ENOSPC if the disk has no room for them. A NULL cache can hold no file. */
int dg_cache_hold(struct dg_cache *cache, struct dg_holding *holding, const struct dg_files *files,
                  struct dg_download *download, struct dg_error *error);

/* Whether one of the files is held here but is not on disk yet. */
bool dg_holding_awaits(const struct dg_holding *holding, const struct dg_files *files);

/* After a <mismatch>: the file is not used again unchecked. Accepts a NULL cache. */
void dg_cache_doubt(struct dg_cache *cache, const char *hash);

void dg_holding_release(struct dg_holding *holding);

#endif

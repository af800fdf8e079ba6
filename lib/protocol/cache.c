#include "protocol/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/list.h"
#include "base/prng.h"
#include "protocol/hash.h"

/* The name has the version of the layout in it. */
#define FOLDER "cache-1"
/* What a file costs on top of its bytes, so that the limit also bounds their number. */
#define FILE_COST (4 * DG_KIB)
#define CHECK_TURN_NS (5 * DG_MS)
/* Idle files go while less of the disk is free than the smaller of these. */
#define RESERVE (256 * DG_MIB)
#define RESERVE_SHARE 16

/* Stamps other than those of stamp_on_disk. */
#define UNCHECKED 0
#define FRESH UINT64_MAX /* it is being downloaded, which checks it */

enum {
    DRAFT_NAME_SIZE = sizeof DG_DRAFT_PREFIX + DG_HASH_TEXT_SIZE,
};

/* A file, or the lasting draft of one. */
struct entry {
    struct dg_list idle;
    unsigned holders;
    uint64_t cost;
    uint64_t stamp; /* of the file when it was known to be sound */
    char hash[DG_HASH_TEXT_SIZE];
};

/* The one file that is being hashed. */
struct check {
    crypto_generichash_state hash;
    struct entry *entry;
    uint64_t stamp;
    int fd;
};

struct dg_cache {
    struct check check;
    uint64_t limit, cost;
    struct dg_map entries;
    struct dg_list idle; /* least recently used first */
    int fd;
    char folder[PATH_MAX];
};

struct dg_option dg_cache_option(unsigned *limit_mib)
{
    return (struct dg_option){
        .name = "--cache",
        .value = "MIB",
        .help = "keep at most this much of past jobs' files (default 2048)",
        .number = limit_mib,
        .limit = INT_MAX,
    };
}

/* -1 if the file is not there. */
static int64_t size_on_disk(const struct dg_cache *cache, const char *hash)
{
    struct stat status;

    return fstatat(cache->fd, hash, &status, 0) == 0 ? status.st_size : -1;
}

static const char *draft_name(char name[DRAFT_NAME_SIZE], const struct entry *entry)
{
    snprintf(name, DRAFT_NAME_SIZE, DG_DRAFT_PREFIX "%s", entry->hash);
    return name;
}

/* Changes when the file is written or replaced, but not when a link to it is made. */
static uint64_t stamp_on_disk(const struct dg_cache *cache, const char *hash)
{
    struct stat status;

    if (fstatat(cache->fd, hash, &status, 0) < 0)
        return UNCHECKED;

    uint64_t identity = status.st_ino ^ (uint64_t)status.st_size << 32;
    return dg_prng_next(&identity) + (uint64_t)status.st_mtim.tv_sec * DG_SECOND +
           (uint64_t)status.st_mtim.tv_nsec;
}

static bool is_trusted(const struct dg_cache *cache, const struct entry *entry)
{
    return entry->stamp == FRESH ||
           (entry->stamp != UNCHECKED && entry->stamp == stamp_on_disk(cache, entry->hash));
}

static void end_check(struct dg_cache *cache)
{
    if (cache->check.entry)
        close(cache->check.fd);
    cache->check.entry = NULL;
}

static void remove_file(struct dg_cache *cache, struct entry *entry)
{
    if (cache->check.entry == entry)
        end_check(cache);
    unlinkat(cache->fd, entry->hash, 0);
    entry->stamp = FRESH;
}

static struct entry *add_entry(struct dg_cache *cache, const char *hash)
{
    struct entry *entry = calloc(1, sizeof *entry);

    if (!entry || dg_map_put(&cache->entries, dg_hash_key(hash), entry) < 0) {
        free(entry);
        return NULL;
    }
    memcpy(entry->hash, hash, sizeof entry->hash);
    dg_list_append(&cache->idle, &entry->idle);
    return entry;
}

static void charge(struct dg_cache *cache, struct entry *entry, uint64_t size)
{
    cache->cost -= entry->cost;
    entry->cost = size + FILE_COST;
    cache->cost += entry->cost;
}

static void remove_entry(struct dg_cache *cache, struct entry *entry)
{
    char draft[DRAFT_NAME_SIZE];

    remove_file(cache, entry);
    unlinkat(cache->fd, draft_name(draft, entry), 0);
    dg_map_remove(&cache->entries, dg_hash_key(entry->hash));
    dg_list_remove(&entry->idle);
    cache->cost -= entry->cost;
    free(entry);
}

/* Puts an entry that nobody holds last among the idle, at the cost of what it has on disk. */
static void retire(struct dg_cache *cache, struct entry *entry)
{
    char draft[DRAFT_NAME_SIZE];
    int64_t size = size_on_disk(cache, entry->hash);

    if (size < 0)
        size = size_on_disk(cache, draft_name(draft, entry));
    else if (entry->stamp == FRESH || entry->stamp == UNCHECKED)
        unlinkat(cache->fd, draft_name(draft, entry), 0); /* of a download that was overtaken */
    if (size < 0) {
        remove_entry(cache, entry);
        return;
    }
    if (entry->stamp == FRESH)
        entry->stamp = stamp_on_disk(cache, entry->hash);
    charge(cache, entry, (uint64_t)size);
    dg_list_remove(&entry->idle);
    dg_list_append(&cache->idle, &entry->idle);
}

static bool remove_oldest(struct dg_cache *cache)
{
    struct dg_list *node = dg_list_pop(&cache->idle);

    if (node)
        remove_entry(cache, DG_OWNER(node, struct entry, idle));
    return node != NULL;
}

struct disk {
    uint64_t free, reserve;
};

static struct disk measure_disk(const struct dg_cache *cache)
{
    struct statvfs status;

    if (fstatvfs(cache->fd, &status) < 0 || status.f_blocks == 0) /* it does not say */
        return (struct disk){.free = INT64_MAX};
    return (struct disk){
        .free = (uint64_t)status.f_bavail * status.f_frsize,
        .reserve = DG_MIN((uint64_t)status.f_blocks * status.f_frsize / RESERVE_SHARE, RESERVE)};
}

bool dg_cache_make_room(struct dg_cache *cache, uint64_t size)
{
    if (!cache)
        return true;
    while (cache->cost > cache->limit && remove_oldest(cache))
        continue;

    struct disk disk = measure_disk(cache);
    if (size > disk.free && size - disk.free > cache->cost) /* no sacrifice would help */
        return false;
    while (disk.free < size + disk.reserve && remove_oldest(cache))
        disk = measure_disk(cache);
    return disk.free >= size;
}

static int take_stock(struct dg_cache *cache, struct dg_error *error)
{
    DIR *folder = opendir(cache->folder);
    int rc = 0;

    if (!folder)
        return dg_error_errno(error, "cannot read %s", cache->folder);
    for (const struct dirent *item; rc == 0 && (item = readdir(folder));) {
        const bool is_draft = strncmp(item->d_name, DG_DRAFT_PREFIX, strlen(DG_DRAFT_PREFIX)) == 0;
        const char *hash = item->d_name + (is_draft ? strlen(DG_DRAFT_PREFIX) : 0);

        if (!dg_hash_is_valid(hash)) {
            if (is_draft)
                unlinkat(cache->fd, item->d_name, 0);
        } else if (!dg_map_get(&cache->entries, dg_hash_key(hash))) {
            struct entry *entry = add_entry(cache, hash);

            if (entry)
                retire(cache, entry);
            else
                rc = dg_error_no_memory(error);
        }
    }
    closedir(folder);
    dg_cache_make_room(cache, 0);
    return rc;
}

static int open_folder(struct dg_cache *cache, const char *state, struct dg_error *error)
{
    int rc = dg_path_join(cache->folder, state, FOLDER, error);

    if (rc < 0 || (rc = dg_folder_make(cache->folder, 0700, error)) < 0)
        return rc;
    cache->fd = open(cache->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (cache->fd < 0)
        return dg_error_errno(error, "cannot open %s", cache->folder);
    return take_stock(cache, error);
}

int dg_cache_open(struct dg_cache **out, const char *state, uint64_t limit, struct dg_error *error)
{
    struct dg_cache *cache = aligned_alloc(_Alignof(struct dg_cache), sizeof *cache);

    if (!cache)
        return dg_error_no_memory(error);
    *cache = (struct dg_cache){.limit = limit, .fd = -1};
    dg_list_init(&cache->idle);

    const int rc = open_folder(cache, state, error);
    if (rc < 0)
        dg_cache_close(cache);
    else
        *out = cache;
    return rc;
}

void dg_cache_close(struct dg_cache *cache)
{
    if (!cache)
        return;
    end_check(cache);
    DG_LIST_EACH (node, &cache->idle)
        free(DG_OWNER(node, struct entry, idle));
    dg_map_free(&cache->entries);
    if (cache->fd >= 0)
        close(cache->fd);
    free(cache);
}

const char *dg_cache_folder(const struct dg_cache *cache)
{
    return cache->folder;
}

static void begin_check(struct dg_cache *cache, struct entry *entry)
{
    struct check *check = &cache->check;

    check->stamp = stamp_on_disk(cache, entry->hash);
    check->fd = openat(cache->fd, entry->hash, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    check->entry = check->fd >= 0 ? entry : NULL;
    dg_hash_start(&check->hash);
}

static void continue_check(struct dg_cache *cache)
{
    struct check *check = &cache->check;
    uint8_t block[64 * DG_KIB];
    char hash[DG_HASH_TEXT_SIZE];
    const ssize_t size = read(check->fd, block, sizeof block);

    if (size > 0) {
        crypto_generichash_update(&check->hash, block, (size_t)size);
        return;
    }
    dg_hash_finish(&check->hash, hash);
    if (strcmp(hash, check->entry->hash) == 0)
        check->entry->stamp = check->stamp;
    else
        remove_file(cache, check->entry);
    end_check(cache);
}

bool dg_cache_check(struct dg_cache *cache, const struct dg_job_spec *spec, size_t *step)
{
    const uint64_t deadline = dg_now_ns() + CHECK_TURN_NS;

    while (cache && dg_now_ns() < deadline) {
        if (cache->check.entry) { /* which may be another job's */
            continue_check(cache);
            continue;
        }

        const struct dg_file *file = dg_spec_file(spec, *step);
        if (!file)
            return true;

        struct entry *entry =
            file->hash ? dg_map_get(&cache->entries, dg_hash_key(file->hash)) : NULL;
        if (entry && !is_trusted(cache, entry))
            begin_check(cache, entry);
        ++*step;
    }
    return !cache;
}

/* What must still come of the files that are being held. */
struct shortfall {
    uint64_t size;
    const struct dg_file *largest;
};

static int order_file(struct dg_cache *cache, const struct entry *entry, const struct dg_file *file,
                      struct dg_download *download, struct shortfall *shortfall,
                      struct dg_error *error)
{
    char draft[DRAFT_NAME_SIZE];
    char path[PATH_MAX];
    const int64_t drafted = size_on_disk(cache, draft_name(draft, entry));
    const uint64_t missing = file->size - DG_MIN((uint64_t)DG_MAX(drafted, 0), file->size);
    const int rc = dg_path_join(path, cache->folder, file->hash, error);

    if (rc < 0)
        return rc;
    shortfall->size = DG_MIN(shortfall->size + missing, (uint64_t)INT64_MAX);
    if (!shortfall->largest || file->size > shortfall->largest->size)
        shortfall->largest = file;
    dg_download_keep_drafts(download);
    return dg_download_add(download, file, path, 0400) < 0 ? dg_error_no_memory(error) : 0;
}

static int hold_file(struct dg_holding *holding, const struct dg_file *file,
                     struct dg_download *download, struct shortfall *shortfall,
                     struct dg_error *error)
{
    struct dg_cache *cache = holding->cache;
    const uint64_t key = dg_hash_key(file->hash);
    struct entry *entry = dg_map_get(&cache->entries, key);

    if (!dg_map_get(&holding->entries, key)) {
        if (!entry)
            entry = add_entry(cache, file->hash);
        if (!entry || dg_map_put(&holding->entries, key, entry) < 0)
            return dg_error_no_memory(error);
        entry->holders++;
        dg_list_remove(&entry->idle);
        if (!is_trusted(cache, entry))
            remove_file(cache, entry);
    }
    /* The disk has the last word: someone may have cleared it. */
    if (size_on_disk(cache, file->hash) == (int64_t)file->size)
        return 0;
    entry->stamp = FRESH;
    if (!download || dg_download_includes(download, file->hash))
        return 0;
    return order_file(cache, entry, file, download, shortfall, error);
}

/* Returns their size. */
static uint64_t charge_all(struct dg_cache *cache, const struct dg_files *files)
{
    uint64_t size = 0;

    for (const struct dg_file *file = files->items; file < files->items + files->count; file++)
        if (file->hash) {
            charge(cache, dg_map_get(&cache->entries, dg_hash_key(file->hash)), file->size);
            size += file->size;
        }
    return size;
}

int dg_cache_hold(struct dg_cache *cache, struct dg_holding *holding, const struct dg_files *files,
                  struct dg_download *download, struct dg_error *error)
{
    struct shortfall shortfall = {0};
    int rc = 0;

    if (files->count == 0)
        return 0;
    if (!cache)
        return dg_error_set(error, -ENOTSUP, "a private pool moves no files");
    holding->cache = cache;
    for (size_t i = 0; i < files->count && rc == 0; i++)
        if (files->items[i].hash)
            rc = hold_file(holding, &files->items[i], download, &shortfall, error);
    if (rc < 0)
        return rc;
    if (shortfall.largest && !dg_cache_make_room(cache, shortfall.size))
        return dg_error_set(error, -ENOSPC, "the disk of %s has no room for %s", cache->folder,
                            shortfall.largest->path);
    /* Only now, so that a file that cannot come pushes no other out. A task will want a copy. */
    dg_cache_make_room(cache, shortfall.size + charge_all(cache, files));
    return 0;
}

bool dg_holding_awaits(const struct dg_holding *holding, const struct dg_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        const char *hash = files->items[i].hash;

        if (hash && dg_map_get(&holding->entries, dg_hash_key(hash)) &&
            size_on_disk(holding->cache, hash) < 0)
            return true;
    }
    return false;
}

void dg_cache_doubt(struct dg_cache *cache, const char *hash)
{
    struct entry *entry = cache ? dg_map_get(&cache->entries, dg_hash_key(hash)) : NULL;

    if (entry)
        entry->stamp = UNCHECKED;
}

void dg_holding_release(struct dg_holding *holding)
{
    struct dg_cache *cache = holding->cache;
    size_t cursor = 0;

    if (!cache)
        return;
    for (struct entry *entry; (entry = dg_map_next(&holding->entries, &cursor));)
        if (--entry->holders == 0)
            retire(cache, entry);
    dg_map_free(&holding->entries);
    holding->cache = NULL;
    dg_cache_make_room(cache, 0);
}

#include "protocol/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/tree.h"

/* The disk gets to work on this much at a time, so that little is left for an fsync. */
#define WRITE_BACK_STEP (4 * DG_MIB)

struct dg_draft {
    crypto_generichash_state hash;
    const char *path;
    uint64_t inherited;
    uint64_t hashed, written_back;
    bool is_lasting, is_published;
    int fd;
    char own_path[PATH_MAX];
};

static int name_draft(struct dg_draft **out, const char *path, const char *suffix)
{
    struct dg_draft *draft = aligned_alloc(_Alignof(struct dg_draft), sizeof *draft);

    if (!draft)
        return -ENOMEM;
    *draft = (struct dg_draft){.path = path};
    if (snprintf(draft->own_path, PATH_MAX, "%.*s" DG_DRAFT_PREFIX "%s",
                 (int)(dg_path_name(path) - path), path, suffix) >= PATH_MAX) {
        free(draft);
        return -ENAMETOOLONG;
    }
    dg_hash_start(&draft->hash);
    *out = draft;
    return 0;
}

int dg_draft_start(struct dg_draft **out, const char *path)
{
    struct dg_draft *draft;
    int rc = name_draft(&draft, path, "XXXXXX");

    if (rc < 0)
        return rc;
    draft->fd = mkostemp(draft->own_path, O_CLOEXEC);
    if (draft->fd < 0) {
        rc = -errno;
        free(draft);
        return rc;
    }
    *out = draft;
    return 0;
}

/* The name is looked at after locking, since the last holder may have published the file. */
static bool claim(struct dg_draft *draft, uint64_t size)
{
    struct stat opened;
    struct stat named;

    if (flock(draft->fd, LOCK_EX | LOCK_NB) < 0 || fstat(draft->fd, &opened) < 0 ||
        lstat(draft->own_path, &named) < 0 || opened.st_ino != named.st_ino ||
        !S_ISREG(opened.st_mode) || opened.st_nlink != 1 ||
        (opened.st_size > 0 && opened.st_uid != geteuid()))
        return false;
    if ((uint64_t)opened.st_size > size)
        return ftruncate(draft->fd, 0) == 0;
    draft->inherited = (uint64_t)opened.st_size;
    return true;
}

int dg_draft_resume(struct dg_draft **out, const char *path, const char *hash, uint64_t size)
{
    struct dg_draft *draft;

    if (!dg_hash_is_valid(hash) || name_draft(&draft, path, hash) < 0)
        return dg_draft_start(out, path);
    draft->fd = open(draft->own_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (draft->fd >= 0 && claim(draft, size)) {
        draft->is_lasting = true;
        *out = draft;
        return 0;
    }
    if (draft->fd >= 0)
        close(draft->fd);
    free(draft);
    return dg_draft_start(out, path);
}

uint64_t dg_draft_inherited(const struct dg_draft *draft)
{
    return draft->inherited;
}

static void count_in(struct dg_draft *draft, const void *data, size_t size)
{
    if (size > 0)
        crypto_generichash_update(&draft->hash, data, size);
    draft->hashed += size;
    if (draft->hashed - draft->written_back >= WRITE_BACK_STEP) {
        sync_file_range(draft->fd, (off_t)draft->written_back,
                        (off_t)(draft->hashed - draft->written_back), SYNC_FILE_RANGE_WRITE);
        draft->written_back = draft->hashed;
    }
}

int dg_draft_review(struct dg_draft *draft, size_t size)
{
    uint8_t block[64 * DG_KIB];

    while (size > 0) {
        const ssize_t got = read(draft->fd, block, DG_MIN(size, sizeof block));

        if (got <= 0)
            return got < 0 ? -errno : -EIO;
        count_in(draft, block, (size_t)got);
        size -= (size_t)got;
    }
    return 0;
}

int dg_draft_append(struct dg_draft *draft, const void *data, size_t size)
{
    const int rc = dg_write_all(draft->fd, data, size);

    if (rc == 0)
        count_in(draft, data, size);
    return rc;
}

int dg_draft_publish(struct dg_draft *draft, const char *hash, mode_t mode)
{
    char found[DG_HASH_TEXT_SIZE];

    dg_hash_finish(&draft->hash, found);
    if (strcmp(found, hash) != 0)
        return -EBADMSG;
    fchmod(draft->fd, mode); /* which not every file system has */
    if (rename(draft->own_path, draft->path) < 0)
        return -errno;
    draft->is_published = true;
    return 0;
}

void dg_draft_close(struct dg_draft *draft)
{
    if (!draft)
        return;
    if (!draft->is_published && !(draft->is_lasting && draft->inherited + draft->hashed > 0))
        unlink(draft->own_path);
    flock(draft->fd, LOCK_UN); /* a child may have inherited the descriptor */
    close(draft->fd);
    free(draft);
}

void dg_draft_discard(struct dg_draft *draft)
{
    if (draft)
        draft->is_lasting = false;
    dg_draft_close(draft);
}

#include "protocol/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/tree.h"
#include "protocol/hash.h"

#define CHUNK_LIMIT (256 * DG_KIB)
/* Below what an office queues for one lane. */
#define WINDOW (3 * DG_MIB)
/* What a request costs on top of its bytes, so that tiny files fill the window too. */
#define REQUEST_COST (8 * DG_KIB)

struct wanted {
    const struct dg_file *file;
    const char *path;
    mode_t mode;
};

struct position {
    size_t index;
    uint64_t offset;
};

struct dg_download {
    crypto_generichash_state hash;
    uint64_t job;
    struct dg_outlet outlet;
    struct dg_arena arena;
    struct wanted *wanted;
    size_t count;
    /* Chunks come in the order in which they were asked for. */
    struct position asked, received;
    size_t in_flight;
    bool keeps_drafts, perseveres, has_skipped;
    int draft_fd;
    char draft[PATH_MAX];
};

struct dg_download *dg_download_new(uint64_t job, struct dg_outlet outlet)
{
    struct dg_download *download = aligned_alloc(_Alignof(struct dg_download), sizeof *download);

    if (download)
        *download = (struct dg_download){.job = job, .outlet = outlet, .draft_fd = -1};
    return download;
}

int dg_download_add(struct dg_download *download, const struct dg_file *file, const char *path,
                    mode_t mode)
{
    const char *copy = dg_arena_text(&download->arena, path);
    struct wanted *wanted =
        dg_arena_extend(&download->arena, download->wanted, download->count, sizeof *wanted);

    if (!copy || !wanted)
        return -ENOMEM;
    download->wanted = wanted;
    wanted[download->count++] = (struct wanted){file, copy, mode};
    return 0;
}

void dg_download_keep_drafts(struct dg_download *download)
{
    download->keeps_drafts = true;
}

void dg_download_persevere(struct dg_download *download)
{
    download->perseveres = true;
}

void dg_download_skip(struct dg_download *download, const struct dg_error *why)
{
    download->has_skipped = true;
    dg_log_error(why);
}

bool dg_download_has_skipped(const struct dg_download *download)
{
    return download->has_skipped;
}

/* Returns the chunk at the position, and moves past it. An empty file has one, of no bytes. */
static struct dg_extent advance(const struct dg_download *download, struct position *position)
{
    const struct dg_file *file = download->wanted[position->index].file;
    const struct dg_extent extent = {
        .hash = file->hash,
        .offset = position->offset,
        .size = (unsigned)DG_MIN(file->size - position->offset, CHUNK_LIMIT),
    };

    position->offset += extent.size;
    if (position->offset == file->size)
        *position = (struct position){.index = position->index + 1};
    return extent;
}

static int open_draft(struct dg_download *download, const char *path, struct dg_error *error)
{
    if (snprintf(download->draft, sizeof download->draft, "%.*s" DG_DRAFT_PREFIX "XXXXXX",
                 (int)(dg_path_name(path) - path), path) >= (int)sizeof download->draft)
        return dg_error_set(error, -ENAMETOOLONG, "the path is too long: %.200s...", path);
    download->draft_fd = mkostemp(download->draft, O_CLOEXEC);
    if (download->draft_fd < 0)
        return dg_error_errno(error, "cannot create %s", path);
    dg_hash_start(&download->hash);
    return 0;
}

static void discard_draft(struct dg_download *download)
{
    if (download->draft_fd < 0)
        return;
    close(download->draft_fd);
    unlink(download->draft);
    download->draft_fd = -1;
}

static int publish_draft(struct dg_download *download, const struct wanted *wanted,
                         struct dg_error *error)
{
    char hash[DG_HASH_TEXT_SIZE];

    dg_hash_finish(&download->hash, hash);
    if (strcmp(hash, wanted->file->hash) != 0) {
        download->outlet.send(download->outlet.context,
                              &(struct dg_message){.type = DG_MSG_MISMATCH,
                                                   .job = download->job,
                                                   .mismatch = {.hash = wanted->file->hash}});
        return dg_error_set(error, -EBADMSG, "%s changed while it was being sent: try again",
                            wanted->file->path);
    }
    fchmod(download->draft_fd, wanted->mode); /* which not every file system has */
    if (rename(download->draft, wanted->path) < 0)
        return dg_error_errno(error, "cannot write %s", wanted->path);
    close(download->draft_fd);
    download->draft_fd = -1;
    return 0;
}

static int store_chunk(struct dg_download *download, const struct wanted *wanted,
                       const struct dg_message *message, struct dg_error *error)
{
    if (message->chunk.problem)
        return dg_error_set(error, -EIO, "cannot get %s: %s", wanted->file->path,
                            message->chunk.problem);

    const int rc = message->chunk.offset == 0 ? open_draft(download, wanted->path, error) : 0;
    if (rc < 0)
        return rc;
    if (dg_write_all(download->draft_fd, message->payload, message->payload_size) < 0)
        return dg_error_errno(error, "cannot store %s", wanted->file->path);
    if (message->payload_size > 0)
        crypto_generichash_update(&download->hash, message->payload, message->payload_size);
    return download->received.offset == 0 ? publish_draft(download, wanted, error) : 0;
}

static int take_chunk(struct dg_download *download, const struct dg_message *message,
                      struct dg_error *error)
{
    if (download->in_flight == 0)
        return dg_error_set(error, -EPROTO, "a chunk came that was not asked for");

    const struct wanted *wanted = &download->wanted[download->received.index];
    const struct dg_extent due = advance(download, &download->received);
    if (!message->chunk.problem &&
        (strcmp(message->chunk.hash, due.hash) != 0 || message->chunk.offset != due.offset ||
         message->payload_size != due.size))
        return dg_error_set(error, -EPROTO, "a wrong chunk came for %s", wanted->file->path);
    download->in_flight -= due.size + REQUEST_COST;
    if (due.offset > 0 && download->draft_fd < 0) /* the rest of a file that is skipped */
        return 0;

    const int rc = store_chunk(download, wanted, message, error);
    if (rc == 0 || !download->perseveres)
        return rc;
    discard_draft(download);
    dg_download_skip(download, error);
    return 0;
}

int dg_download_step(struct dg_download *download, const struct dg_message *chunk,
                     struct dg_error *error)
{
    const int rc = chunk ? take_chunk(download, chunk, error) : 0;

    if (rc < 0)
        return rc;
    while (download->asked.index < download->count && download->in_flight < WINDOW) {
        const struct dg_message fetch = {
            .type = DG_MSG_FETCH,
            .job = download->job,
            .fetch = advance(download, &download->asked),
        };

        download->in_flight += fetch.fetch.size + REQUEST_COST;
        download->outlet.send(download->outlet.context, &fetch);
    }
    return download->received.index < download->count ? -EINPROGRESS : 0;
}

void dg_download_free(struct dg_download *download)
{
    if (!download)
        return;
    discard_draft(download);
    dg_arena_free(&download->arena);
    free(download);
}

static int read_extent(const char *path, const struct dg_extent *extent, struct dg_buffer *out,
                       struct dg_error *error)
{
    if (!path || extent->size > CHUNK_LIMIT)
        return dg_error_set(error, -EPERM, "that is no part of this job's files");
    if (!dg_buffer_reserve(out, extent->size))
        return dg_error_no_memory(error);

    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return dg_error_errno(error, "the sender cannot open it");

    const ssize_t size = pread(fd, out->data, extent->size, (off_t)extent->offset);
    int rc = 0;
    if (size < 0)
        rc = dg_error_errno(error, "the sender cannot read it");
    else if (size < extent->size)
        rc = dg_error_set(error, -EIO, "it shrank while it was being sent");
    else
        dg_buffer_commit(out, extent->size);
    close(fd);
    return rc;
}

void dg_serve_fetch(const struct dg_message *fetch, const char *path, struct dg_outlet outlet)
{
    struct dg_message chunk = {.type = DG_MSG_CHUNK, .job = fetch->job, .chunk = fetch->fetch};
    struct dg_buffer bytes = {0};
    struct dg_error error;

    chunk.chunk.problem = read_extent(path, &fetch->fetch, &bytes, &error) < 0 ? error.text : NULL;
    chunk.payload = bytes.data;
    chunk.payload_size = bytes.size;
    outlet.send(outlet.context, &chunk);
    dg_buffer_free(&bytes);
}

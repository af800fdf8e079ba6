#include "protocol/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/map.h"

#define CHUNK_LIMIT (256 * DG_KIB)
/* Below what an office queues for one lane. */
#define WINDOW (3 * DG_MIB)
/* What a request costs on top of its bytes, so that tiny files fill the window too. */
#define REQUEST_COST (8 * DG_KIB)
/* What a draft has inherited is hashed again, since a power cut may have damaged it. That must not
 * hold up the caller's loop, so it is done this much at a time, each time when the answer to a
 * request for no bytes comes. */
#define REVIEW_LIMIT DG_MIB

struct wanted {
    const struct dg_file *file;
    const char *path;
    mode_t mode;
    struct dg_draft *draft;
    uint64_t inherited;
    bool is_skipped;
};

struct position {
    size_t index;
    uint64_t offset;
};

/* A stretch of a file, to be fetched or to be reviewed. */
struct piece {
    struct dg_extent extent;
    size_t review_size;
    size_t cost; /* in the window */
    bool is_last;
};

struct dg_download {
    uint64_t job;
    struct dg_outlet outlet;
    struct dg_arena arena;
    struct wanted *wanted;
    size_t count;
    struct dg_map hashes;
    /* Chunks come in the order in which they were asked for. */
    struct position asked, received;
    size_t in_flight;
    /* NULL if a failure ends it all. */
    void (*tell_skipped)(void *context, const struct dg_error *why);
    void *tell_context;
    bool keeps_drafts, has_skipped;
};

struct dg_download *dg_download_new(uint64_t job, struct dg_outlet outlet)
{
    struct dg_download *download = malloc(sizeof *download);

    if (download)
        *download = (struct dg_download){.job = job, .outlet = outlet};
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
    wanted[download->count++] = (struct wanted){.file = file, .path = copy, .mode = mode};
    return dg_map_put(&download->hashes, dg_hash_key(file->hash), download);
}

bool dg_download_includes(const struct dg_download *download, const char *hash)
{
    return dg_map_get(&download->hashes, dg_hash_key(hash)) != NULL;
}

void dg_download_keep_drafts(struct dg_download *download)
{
    download->keeps_drafts = true;
}

void dg_download_skip_failures(struct dg_download *download,
                               void (*tell)(void *context, const struct dg_error *why),
                               void *context)
{
    download->tell_skipped = tell;
    download->tell_context = context;
}

void dg_download_skip(struct dg_download *download, const struct dg_error *why)
{
    download->has_skipped = true;
    download->tell_skipped(download->tell_context, why);
}

bool dg_download_has_skipped(const struct dg_download *download)
{
    return download->has_skipped;
}

/* Returns the piece at the position, and moves past it. An empty file has one, of no bytes. */
static struct piece advance(const struct dg_download *download, struct position *position)
{
    const struct wanted *wanted = &download->wanted[position->index];
    const uint64_t offset = position->offset;
    struct piece piece = {.extent = {.hash = wanted->file->hash, .offset = offset}};

    if (offset < wanted->inherited)
        piece.review_size = DG_MIN(wanted->inherited - offset, REVIEW_LIMIT);
    else
        piece.extent.size = (unsigned)DG_MIN(wanted->file->size - offset, CHUNK_LIMIT);
    piece.cost = (piece.review_size ? CHUNK_LIMIT : piece.extent.size) + REQUEST_COST;
    position->offset += piece.extent.size + piece.review_size;
    piece.is_last = position->offset == wanted->file->size;
    if (piece.is_last)
        *position = (struct position){.index = position->index + 1};
    return piece;
}

static int fail_on(const char *path, const char *verb, int code, struct dg_error *error)
{
    errno = -code;
    return dg_error_errno(error, "cannot %s %s", verb, path);
}

static int publish(struct dg_download *download, struct wanted *wanted, struct dg_error *error)
{
    const struct dg_file *file = wanted->file;
    const int rc = dg_draft_publish(wanted->draft, file->hash, wanted->mode);

    dg_draft_discard(wanted->draft);
    wanted->draft = NULL;
    if (rc != -EBADMSG)
        return rc < 0 ? fail_on(wanted->path, "write", rc, error) : 0;
    if (wanted->inherited > 0) /* the fault may lie there, so the file comes again, whole */
        return dg_download_add(download, file, wanted->path, wanted->mode) < 0
                   ? dg_error_no_memory(error)
                   : 0;
    download->outlet.send(download->outlet.context,
                          &(struct dg_message){.type = DG_MSG_MISMATCH,
                                               .job = download->job,
                                               .mismatch = {.hash = file->hash}});
    return dg_error_set(error, -EBADMSG, "%s changed while it was being sent: try again",
                        file->path);
}

static int store_piece(struct wanted *wanted, const struct piece *piece,
                       const struct dg_message *message, struct dg_error *error)
{
    if (message->chunk.problem)
        return dg_error_set(error, -EIO, "cannot get %s: %s", wanted->file->path,
                            message->chunk.problem);

    int rc = wanted->draft ? 0 : dg_draft_start(&wanted->draft, wanted->path);
    if (rc < 0)
        return fail_on(wanted->path, "create", rc, error);
    rc = piece->review_size
             ? dg_draft_review(wanted->draft, piece->review_size)
             : dg_draft_append(wanted->draft, message->payload, message->payload_size);
    return rc < 0 ? fail_on(wanted->file->path, "store", rc, error) : 0;
}

static int take_chunk(struct dg_download *download, const struct dg_message *message,
                      struct dg_error *error)
{
    if (download->in_flight == 0)
        return 0;

    struct position next = download->received;
    struct wanted *wanted = &download->wanted[next.index];
    const struct piece due = advance(download, &next);
    if (strcmp(message->chunk.hash, due.extent.hash) != 0 ||
        message->chunk.offset != due.extent.offset || message->chunk.size != due.extent.size)
        return 0;
    if (!message->chunk.problem && message->payload_size != due.extent.size)
        return dg_error_set(error, -EPROTO, "a wrong chunk came for %s", wanted->file->path);
    download->received = next;
    download->in_flight -= due.cost;
    if (wanted->is_skipped)
        return 0;

    int rc = store_piece(wanted, &due, message, error);
    if (rc < 0) {
        dg_draft_discard(wanted->draft);
        wanted->draft = NULL;
        wanted->is_skipped = true;
    } else if (due.is_last) {
        rc = publish(download, wanted, error);
    }
    if (rc == 0 || !download->tell_skipped)
        return rc;
    dg_download_skip(download, error);
    return 0;
}

/* Only files of several chunks have lasting drafts, so that few are open at once. A failure shows
 * when the first chunk comes. */
static void look_for_draft(struct wanted *wanted)
{
    const struct dg_file *file = wanted->file;

    if (!wanted->draft && file->size > CHUNK_LIMIT &&
        dg_draft_resume(&wanted->draft, wanted->path, file->hash, file->size) == 0)
        wanted->inherited = dg_draft_inherited(wanted->draft);
}

static void ask(struct dg_download *download)
{
    if (download->keeps_drafts && download->asked.offset == 0)
        look_for_draft(&download->wanted[download->asked.index]);

    const struct piece piece = advance(download, &download->asked);
    download->in_flight += piece.cost;
    download->outlet.send(
        download->outlet.context,
        &(struct dg_message){.type = DG_MSG_FETCH, .job = download->job, .fetch = piece.extent});
}

int dg_download_step(struct dg_download *download, const struct dg_message *chunk,
                     struct dg_error *error)
{
    const int rc = chunk ? take_chunk(download, chunk, error) : 0;

    if (rc < 0)
        return rc;
    while (download->asked.index < download->count && download->in_flight < WINDOW)
        ask(download);
    return download->received.index < download->count ? -EINPROGRESS : 0;
}

void dg_download_rewind(struct dg_download *download)
{
    download->asked = download->received;
    download->in_flight = 0;
}

void dg_download_free(struct dg_download *download)
{
    if (!download)
        return;
    for (size_t i = 0; i < download->count; i++)
        dg_draft_close(download->wanted[i].draft);
    dg_map_free(&download->hashes);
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

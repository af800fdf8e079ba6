#include "backup/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define FAMILY "deskgrid-backup-"
#define HEADING FAMILY "1"
#define ENDING "end"

enum {
    LINE_SIZE = 256,
    BLOCK_SIZE = 128 * 1024,
};

static int put(struct dg_archive *archive, const void *data, size_t size, struct dg_error *error)
{
    crypto_generichash_update(&archive->hash, data, size);
    if (fwrite(data, 1, size, archive->file) != size)
        return dg_error_errno(error, "cannot write %s", archive->path);
    return 0;
}

int dg_archive_begin_writing(struct dg_archive *archive, struct dg_error *error)
{
    char line[LINE_SIZE];

    dg_hash_start(&archive->hash);
    snprintf(line, sizeof line, HEADING " %" PRIu64 "\n", archive->made_at);
    return put(archive, line, strlen(line), error);
}

static int put_file(struct dg_archive *archive, const char *name, const char *source, int fd,
                    struct dg_error *error)
{
    char block[BLOCK_SIZE];
    struct stat status;

    if (fstat(fd, &status) < 0)
        return dg_error_errno(error, "cannot read %s", source);
    snprintf(block, LINE_SIZE, "%" PRIu64 " %s\n", (uint64_t)status.st_size, name);

    int rc = put(archive, block, strlen(block), error);
    for (off_t left = status.st_size; rc == 0 && left > 0;) {
        const ssize_t size = read(fd, block, (size_t)DG_MIN(left, BLOCK_SIZE));

        if (size <= 0)
            return size < 0 ? dg_error_errno(error, "cannot read %s", source)
                            : dg_error_set(error, -EIO, "%s has shrunk: try again", source);
        rc = put(archive, block, (size_t)size, error);
        left -= size;
    }
    archive->files++;
    archive->bytes += (uint64_t)status.st_size;
    return rc;
}

int dg_archive_add(struct dg_archive *archive, const char *name, const char *source,
                   struct dg_error *error)
{
    const int fd = open(source, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return dg_error_errno(error, "cannot read %s", source);

    const int rc = put_file(archive, name, source, fd, error);
    close(fd);
    return rc;
}

int dg_archive_finish(struct dg_archive *archive, struct dg_error *error)
{
    char hash[DG_HASH_TEXT_SIZE];

    dg_hash_finish(&archive->hash, hash);
    if (fprintf(archive->file, ENDING " %s\n", hash) < 0 || fflush(archive->file) != 0 ||
        fsync(fileno(archive->file)) < 0)
        return dg_error_errno(error, "cannot write %s", archive->path);
    return 0;
}

static int complain(const struct dg_archive *archive, struct dg_error *error)
{
    if (ferror(archive->file))
        return dg_error_errno(error, "cannot read %s", archive->path);
    return dg_error_set(error, -EINVAL, "%s is %s: copy it again, or use an earlier backup",
                        archive->path, feof(archive->file) ? "cut short" : "damaged");
}

/* Splits a line into its first word, which stays in `line`, and the rest; NULL if it has no such
 * form. The hash covers every line but the last. */
static const char *take_line(struct dg_archive *archive, char line[LINE_SIZE])
{
    *line = '\0';
    if (!fgets(line, LINE_SIZE, archive->file))
        return NULL;

    char *space = strchr(line, ' ');
    char *end = strchr(line, '\n');
    if (!space || !end)
        return NULL;
    if (strncmp(line, ENDING " ", strlen(ENDING " ")) != 0)
        crypto_generichash_update(&archive->hash, (const void *)line, strlen(line));
    *space = *end = '\0';
    return space + 1;
}

int dg_archive_begin_reading(struct dg_archive *archive, struct dg_error *error)
{
    char line[LINE_SIZE];

    dg_hash_start(&archive->hash);

    const char *rest = take_line(archive, line);
    if (strncmp(line, FAMILY, strlen(FAMILY)) != 0 && !ferror(archive->file))
        return dg_error_set(error, -EINVAL, "%s is no backup: 'deskgrid-master backup' makes one",
                            archive->path);
    if (rest && strcmp(line, HEADING) != 0)
        return dg_error_set(error, -EINVAL, "%s is from a newer deskgrid: upgrade this one",
                            archive->path);
    return rest && dg_parse_whole(rest, INT64_MAX, &archive->made_at) ? 0
                                                                      : complain(archive, error);
}

static int take_bytes(struct dg_archive *archive, uint64_t left, const char *path, int fd,
                      struct dg_error *error)
{
    uint8_t block[BLOCK_SIZE];

    for (size_t size; left > 0; left -= size) {
        size = fread(block, 1, DG_MIN(left, sizeof block), archive->file);
        if (size == 0)
            return complain(archive, error);
        crypto_generichash_update(&archive->hash, block, size);
        if (dg_write_all(fd, block, size) < 0)
            return dg_error_errno(error, "cannot write %s", path);
    }
    return 0;
}

static int take_file(struct dg_archive *archive, const char *folder, const char *name,
                     uint64_t size, struct dg_error *error)
{
    char path[PATH_MAX];
    int rc;

    if ((rc = dg_path_join(path, folder, name, error)) < 0 ||
        (rc = dg_folder_make_parents(path, 0700, error)) < 0)
        return rc;

    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno == EEXIST ? complain(archive, error)
                               : dg_error_errno(error, "cannot write %s", path);
    rc = take_bytes(archive, size, path, fd, error);
    if (close(fd) < 0 && rc == 0)
        rc = dg_error_errno(error, "cannot write %s", path);
    archive->files++;
    archive->bytes += size;
    return rc;
}

int dg_archive_unpack(struct dg_archive *archive, const char *folder,
                      bool (*is_expected)(const char *name), struct dg_error *error)
{
    char line[LINE_SIZE];
    char hash[DG_HASH_TEXT_SIZE];
    const char *rest;

    while ((rest = take_line(archive, line)) && strcmp(line, ENDING) != 0) {
        uint64_t size;

        if (!dg_parse_whole(line, INT64_MAX, &size) || !dg_path_is_confined(rest) ||
            !is_expected(rest))
            return complain(archive, error);

        const int rc = take_file(archive, folder, rest, size, error);
        if (rc < 0)
            return rc;
    }
    dg_hash_finish(&archive->hash, hash);
    return rest && strcmp(rest, hash) == 0 && getc(archive->file) == EOF ? 0
                                                                         : complain(archive, error);
}

bool dg_is_archive(const char *path)
{
    char start[sizeof FAMILY - 1];
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const bool is_one = fd >= 0 && read(fd, start, sizeof start) == sizeof start &&
                        memcmp(start, FAMILY, sizeof start) == 0;

    if (fd >= 0)
        close(fd);
    return is_one;
}

#include "work.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include <deskgrid/checkpoint.h>

void give_up(const char *what)
{
    perror(what);
    exit(EXIT_FAILURE);
}

unsigned number_in(const char *text)
{
    return text ? (unsigned)strtoul(text, NULL, 10) : 0;
}

void nap(unsigned us)
{
    usleep(us);
}

uint32_t mix(uint32_t value, uint32_t with)
{
    return (value ^ value >> 15) * 1664525U + with;
}

uint32_t sum_of(const uint8_t *bytes, size_t size)
{
    uint32_t low = 1, high = 0;

    for (size_t i = 0; i < size; i++) { /* Adler-32, which Python has */
        low = (low + bytes[i]) % 65521;
        high = (high + low) % 65521;
    }
    return high << 16 | low;
}

size_t read_stream(FILE *stream, void *bytes, size_t limit)
{
    const size_t size = fread(bytes, 1, limit, stream);

    if (ferror(stream))
        give_up("cannot read");
    return size;
}

size_t read_file(const char *path, void *bytes, size_t limit)
{
    FILE *file = fopen(path, "rb");

    if (!file)
        give_up(path);

    const size_t size = read_stream(file, bytes, limit);
    fclose(file);
    return size;
}

void write_output(const char *path, const char *line, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");

    if (!file || fputs(line, file) < 0 || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        give_up(path);
}

static const char *checkpoint_path(char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/state", dg_checkpoint_folder());
    return path;
}

void restore(void *state, size_t size)
{
    char path[PATH_MAX];

    if (access(checkpoint_path(path), F_OK) == 0 && read_file(path, state, size) != size)
        give_up("the checkpoint is cut short");
}

void save(const void *state, size_t size)
{
    char path[PATH_MAX];

    write_output(checkpoint_path(path), "", state, size);
    dg_checkpoint_commit(NULL); /* after a failure, the one before still holds */
}

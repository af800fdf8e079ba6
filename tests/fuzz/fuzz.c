#include "fuzz.h"

#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/prng.h"
#include "base/tree.h"

static char folder[PATH_MAX];

static void leave_folder(void)
{
    dg_tree_remove(folder);
}

static void enter_folder(void)
{
    const char *parent = getenv("TMPDIR");

    snprintf(folder, sizeof folder, "%s/deskgrid-fuzz-XXXXXX", parent ? parent : "/tmp");
    require(mkdtemp(folder) && chdir(folder) == 0 && atexit(leave_folder) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct dg_reader input = dg_reader_of(data, size);

    if (!*folder)
        enter_folder();
    fuzz(&input);
    return 0;
}

void fuzz_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

bool fuzz_succeeds(int rc, struct dg_error *error)
{
    require(rc >= 0 || (error->code == rc && *error->text));
    *error = (struct dg_error){0};
    return rc >= 0;
}

unsigned fuzz_below(struct dg_reader *input, unsigned limit)
{
    return (unsigned)dg_get_fixed(input, limit > 256 ? 2 : 1) % limit;
}

uint64_t fuzz_amount(struct dg_reader *input, unsigned bits)
{
    const unsigned magnitude = fuzz_below(input, bits + 1);

    return (uint64_t)fuzz_below(input, 256) << magnitude >> 8;
}

struct dg_reader fuzz_bytes(struct dg_reader *input, size_t limit)
{
    const uint64_t wanted = dg_get_varint(input) % (limit + 1);
    const size_t size = DG_MIN(wanted, dg_reader_left(input));

    return dg_reader_of(dg_get_bytes(input, size), size);
}

struct dg_reader fuzz_until_separator(struct dg_reader *input)
{
    const uint8_t *end = memchr(input->at, FUZZ_SEPARATOR, dg_reader_left(input));
    const struct dg_reader part = {.at = input->at, .end = end ? end : input->end};

    input->at = end ? end + 1 : input->end;
    return part;
}

char *fuzz_text(const struct dg_reader *input)
{
    uint8_t *text = calloc(dg_reader_left(input) + 1, 1);

    require(text);
    dg_put_bytes(text, input->at, dg_reader_left(input));
    return (char *)text;
}

void fuzz_write_file(const char *path, const void *data, size_t size)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0700);

    require(fd >= 0 && dg_write_all(fd, data, size) == 0 && ftruncate(fd, (off_t)size) == 0);
    close(fd);
}

const uint8_t *fuzz_pattern(void)
{
    static uint8_t pattern[FUZZ_PATTERN_SIZE];
    static uint64_t random;

    if (random == 0)
        for (size_t i = 0; i < sizeof pattern; i++)
            pattern[i] = (uint8_t)dg_prng_below(&random, i < sizeof pattern / 2 ? 3 : 256);
    return pattern;
}

WRAP(int, getaddrinfo, const char *host, const char *service, const struct addrinfo *hints,
     struct addrinfo **found)
{
    struct addrinfo numeric = *hints;

    numeric.ai_flags |= AI_NUMERICHOST;
    return __real_getaddrinfo(host, service, &numeric, found);
}

WRAP(int, fsync, int fd)
{
    (void)fd;
    return 0;
}

WRAP(int, fdatasync, int fd)
{
    (void)fd;
    return 0;
}

WRAP(void, dg_log, const char *format, ...)
{
    (void)format;
}

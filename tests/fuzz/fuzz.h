/* What the fuzz targets share. None of them sends a packet to another process or looks up a name,
 * and they write only in a temporary folder, which is the current one. */
#ifndef DESKGRID_TESTS_FUZZ_H
#define DESKGRID_TESTS_FUZZ_H

#include <errno.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/macros.h"
#include "base/wire.h"
#include "wrap.h"

/* In an input that is a list of messages, each is one letter that the target gives a meaning, the
 * message, and this. */
#define FUZZ_SEPARATOR '|'

/* Each target defines this. */
void fuzz(struct dg_reader *input);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define require(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

/* Whether the call has succeeded. If not, it must have said why. Clears the error. */
bool fuzz_succeeds(int rc, struct dg_error *error);

/* These give zeros and nothing once the input has run out. */
unsigned fuzz_below(struct dg_reader *input, unsigned limit);
/* From 0 to about 2^bits, with every order of magnitude as likely as another. */
uint64_t fuzz_amount(struct dg_reader *input, unsigned bits);
/* Up to `limit` bytes, which follow their number. */
struct dg_reader fuzz_bytes(struct dg_reader *input, size_t limit);
struct dg_reader fuzz_until_separator(struct dg_reader *input);

/* The rest of the input and a NUL, in memory of just that size. The caller frees it. */
char *fuzz_text(const struct dg_reader *input);
void fuzz_write_file(const char *path, const void *data, size_t size);

/* A MiB in which a misplaced stretch shows. Only its first half compresses. */
enum {
    FUZZ_PATTERN_SIZE = 1 << 20,
};
const uint8_t *fuzz_pattern(void);

#endif

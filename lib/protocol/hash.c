#include "protocol/hash.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/wire.h"

static uint8_t secret[crypto_shorthash_KEYBYTES];
static pthread_once_t prepared = PTHREAD_ONCE_INIT;

static void prepare(void)
{
    /* This also picks the fastest BLAKE2b for the processor. */
    if (sodium_init() >= 0)
        crypto_shorthash_keygen(secret);
}

void dg_hash_start(crypto_generichash_state *state)
{
    pthread_once(&prepared, prepare);
    crypto_generichash_init(state, NULL, 0, crypto_generichash_BYTES);
}

void dg_hash_finish(crypto_generichash_state *state, char hash[DG_HASH_TEXT_SIZE])
{
    uint8_t bytes[crypto_generichash_BYTES];

    crypto_generichash_final(state, bytes, sizeof bytes);
    sodium_bin2hex(hash, DG_HASH_TEXT_SIZE, bytes, sizeof bytes);
}

void dg_hash_text(const char *text, char hash[DG_HASH_TEXT_SIZE])
{
    crypto_generichash_state state;

    dg_hash_start(&state);
    crypto_generichash_update(&state, (const uint8_t *)text, strlen(text));
    dg_hash_finish(&state, hash);
}

int dg_hash_file(const char *path, char hash[DG_HASH_TEXT_SIZE], uint64_t *size,
                 struct dg_error *error)
{
    crypto_generichash_state state;
    uint8_t block[64 * DG_KIB];
    ssize_t got;
    const int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return dg_error_errno(error, "cannot open %s", path);
    dg_hash_start(&state);
    for (*size = 0; (got = read(fd, block, sizeof block)) > 0; *size += (uint64_t)got)
        crypto_generichash_update(&state, block, (size_t)got);

    const int rc = got < 0 ? dg_error_errno(error, "cannot read %s", path) : 0;
    close(fd);
    dg_hash_finish(&state, hash);
    return rc;
}

bool dg_hash_is_valid(const char *hash)
{
    const size_t digits = strspn(hash, "0123456789abcdef");

    return digits == DG_HASH_TEXT_SIZE - 1 && hash[digits] == '\0';
}

uint64_t dg_hash_key(const char *hash)
{
    uint8_t key[crypto_shorthash_BYTES];

    pthread_once(&prepared, prepare);
    crypto_shorthash(key, (const uint8_t *)hash, strlen(hash), secret);
    return dg_load_fixed(key, sizeof key);
}

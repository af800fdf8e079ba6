/* raw-seal: how fast one core seals and opens datagrams in place, with no network. The bulk figure
 * is the ceiling for one encrypted stream. Prints "name value unit" lines, like mpibench. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/macros.h"
#include "postoffice/crypto/cipher.h"
#include "postoffice/crypto/cipher_ipsec.h"

enum {
    HEADER_SIZE = 12,
    OVERHEAD = HEADER_SIZE + DG_CIPHER_TAG_SIZE,
    FULL_DATAGRAM = 1472,
    SMALL_PAYLOAD = 40,
    BATCH = 44, /* as many full datagrams as one system call takes */
};

struct cost {
    double seal_ns, open_ns;
};

static struct cost time_batch(const struct dg_aead *aead, size_t size)
{
    static uint8_t datagrams[BATCH][FULL_DATAGRAM];
    const uint64_t start = dg_now_ns();

    for (unsigned i = 0; i < BATCH; i++) {
        uint8_t *body = datagrams[i] + HEADER_SIZE;

        dg_aead_seal(aead, i, datagrams[i], HEADER_SIZE, body, size, body);
    }
    const uint64_t sealed = dg_now_ns();
    for (unsigned i = 0; i < BATCH; i++) {
        uint8_t *body = datagrams[i] + HEADER_SIZE;

        if (!dg_aead_open(aead, i, datagrams[i], HEADER_SIZE, body, size + DG_CIPHER_TAG_SIZE,
                          body))
            abort();
    }
    return (struct cost){(double)(sealed - start) / BATCH, (double)(dg_now_ns() - sealed) / BATCH};
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Medians, so that losing the core for a moment does not count. */
static struct cost measure(const struct dg_aead *aead, size_t size)
{
    double seal[1001], open[DG_LENGTH(seal)];

    for (size_t i = 0; i < DG_LENGTH(seal); i++) {
        const struct cost cost = time_batch(aead, size);

        seal[i] = cost.seal_ns;
        open[i] = cost.open_ns;
    }
    qsort(seal, DG_LENGTH(seal), sizeof *seal, ascending);
    qsort(open, DG_LENGTH(open), sizeof *open, ascending);
    return (struct cost){seal[DG_LENGTH(seal) / 2], open[DG_LENGTH(open) / 2]};
}

static bool report(const char *name, enum dg_cipher cipher)
{
    static const uint8_t key[DG_CIPHER_KEY_SIZE];
    struct dg_aead *aead = dg_aead_create(cipher, key);

    if (!aead)
        return false;

    const struct cost small = measure(aead, SMALL_PAYLOAD);
    const struct cost full = measure(aead, FULL_DATAGRAM - OVERHEAD);
    printf("%s_seal_small %.0f ns\n%s_open_small %.0f ns\n", name, small.seal_ns, name,
           small.open_ns);
    printf("%s_seal_full %.0f ns\n%s_open_full %.0f ns\n", name, full.seal_ns, name, full.open_ns);
    printf("%s_rate %.0f MB/s\n", name,
           (FULL_DATAGRAM - OVERHEAD) * 1e3 / DG_MAX(full.seal_ns, full.open_ns));
    dg_aead_free(aead);
    return true;
}

int main(void)
{
    const uint64_t start = dg_now_ns();

    if (dg_crypto_init(NULL) < 0)
        return 1;

    const uint64_t sodium_ready = dg_now_ns();
    const struct dg_ipsec *ipsec = dg_ipsec_load();
    const uint64_t ipsec_ready = dg_now_ns();

    printf("sodium_init %.0f us\n", (double)(sodium_ready - start) / DG_US);
    printf("ipsec_load %.0f us\n", (double)(ipsec_ready - sodium_ready) / DG_US);
    if (dg_cipher_is_available(DG_CIPHER_AES_GCM)) {
        printf("# AES-GCM code path: %s\n", ipsec ? ipsec->path : "libsodium");
        if (!report("aes", DG_CIPHER_AES_GCM))
            return 1;
    }
    if (dg_cipher_is_available(DG_CIPHER_AES_PAIR) && !report("pair", DG_CIPHER_AES_PAIR))
        return 1;
    return !report("chacha", DG_CIPHER_CHACHA20_POLY1305);
}

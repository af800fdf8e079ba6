#include "postoffice/crypto/cipher_ocb.h"

#include <pthread.h>
#include <string.h>

#include "postoffice/crypto/plugin.h"

enum {
    NONCE_SIZE = 12,
};

/* This much of <gcrypt.h> is fixed by the library's soname, so a build needs no package for it. A
 * dg_ocb is the library's cipher handle, and a result other than 0 is an error. */
enum {
    GCRY_CIPHER_AES256 = 9,
    GCRY_CIPHER_MODE_OCB = 11,
    GCRYCTL_FINALIZE = 5,
};

typedef unsigned take_bytes(struct dg_ocb *ocb, const void *bytes, size_t size);
typedef unsigned transform(struct dg_ocb *ocb, void *out, size_t room, const void *in, size_t size);

static struct {
    const char *(*check_version)(const char *least);
    unsigned (*open)(struct dg_ocb **ocb, int algorithm, int mode, unsigned flags);
    void (*close)(struct dg_ocb *ocb);
    take_bytes *set_key, *set_nonce, *authenticate, *check_tag;
    unsigned (*control)(struct dg_ocb *ocb, int command, void *bytes, size_t size);
    transform *encrypt, *decrypt;
    unsigned (*get_tag)(struct dg_ocb *ocb, void *tag, size_t size);
    bool works;
} gcrypt;

static bool find_functions(void *library)
{
    return dg_plugin_find(library, "gcry_check_version", &gcrypt.check_version) &&
           dg_plugin_find(library, "gcry_cipher_open", &gcrypt.open) &&
           dg_plugin_find(library, "gcry_cipher_close", &gcrypt.close) &&
           dg_plugin_find(library, "gcry_cipher_setkey", &gcrypt.set_key) &&
           dg_plugin_find(library, "gcry_cipher_setiv", &gcrypt.set_nonce) &&
           dg_plugin_find(library, "gcry_cipher_authenticate", &gcrypt.authenticate) &&
           dg_plugin_find(library, "gcry_cipher_ctl", &gcrypt.control) &&
           dg_plugin_find(library, "gcry_cipher_encrypt", &gcrypt.encrypt) &&
           dg_plugin_find(library, "gcry_cipher_decrypt", &gcrypt.decrypt) &&
           dg_plugin_find(library, "gcry_cipher_gettag", &gcrypt.get_tag) &&
           dg_plugin_find(library, "gcry_cipher_checktag", &gcrypt.check_tag);
}

/* Asking for the version also initialises the library, which is not safe among threads and must
 * come after a program's own settings. So a program that has the library keeps it to itself. In
 * FIPS mode it has no OCB. */
static void load(void)
{
    static const uint8_t any_key[DG_CIPHER_KEY_SIZE];
    const char *file = "libgcrypt.so.20";
    void *library = dg_plugin_is_loaded(file) ? NULL : dg_plugin_load(file, "DESKGRID_GCRYPT");

    if (!library || !find_functions(library) || !gcrypt.check_version("1.8.0"))
        return;

    struct dg_ocb *trial = dg_ocb_create(any_key);
    gcrypt.works = trial != NULL;
    dg_ocb_free(trial);
}

bool dg_ocb_is_available(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load);
    return gcrypt.works;
}

struct dg_ocb *dg_ocb_create(const uint8_t key[DG_CIPHER_KEY_SIZE])
{
    struct dg_ocb *ocb;

    if (gcrypt.open(&ocb, GCRY_CIPHER_AES256, GCRY_CIPHER_MODE_OCB, 0))
        return NULL;
    if (gcrypt.set_key(ocb, key, DG_CIPHER_KEY_SIZE)) {
        gcrypt.close(ocb);
        return NULL;
    }
    return ocb;
}

void dg_ocb_free(struct dg_ocb *ocb)
{
    if (ocb)
        gcrypt.close(ocb);
}

static bool begin(struct dg_ocb *ocb, const uint8_t *nonce, const uint8_t *header,
                  size_t header_size)
{
    return !gcrypt.set_nonce(ocb, nonce, NONCE_SIZE) &&
           !gcrypt.authenticate(ocb, header, header_size) &&
           !gcrypt.control(ocb, GCRYCTL_FINALIZE, NULL, 0);
}

void dg_ocb_seal(struct dg_ocb *ocb, const uint8_t *nonce, const uint8_t *header,
                 size_t header_size, const uint8_t *plain, size_t size, uint8_t *out)
{
    /* No failure is expected, but one must not leave the plain text to be sent. */
    if (!begin(ocb, nonce, header, header_size) || gcrypt.encrypt(ocb, out, size, plain, size) ||
        gcrypt.get_tag(ocb, out + size, DG_CIPHER_TAG_SIZE))
        memset(out, 0, size + DG_CIPHER_TAG_SIZE);
}

bool dg_ocb_open(struct dg_ocb *ocb, const uint8_t *nonce, const uint8_t *header,
                 size_t header_size, const uint8_t *sealed, size_t size, uint8_t *out)
{
    return begin(ocb, nonce, header, header_size) &&
           !gcrypt.decrypt(ocb, out, size, sealed, size) &&
           !gcrypt.check_tag(ocb, sealed + size, DG_CIPHER_TAG_SIZE);
}

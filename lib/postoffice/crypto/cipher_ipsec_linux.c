#include "postoffice/crypto/cipher_ipsec.h"

#include <stddef.h>

#if defined(DG_HAVE_IPSEC_MB) && defined(__x86_64__)

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

#include <intel-ipsec-mb.h>

#include "base/macros.h"
#include "postoffice/crypto/plugin.h"

_Static_assert(sizeof(struct gcm_key_data) <= sizeof(struct dg_ipsec_key), "no room for a key");
_Static_assert(sizeof(struct gcm_context_data) <= sizeof(struct dg_ipsec_scratch), "no room");
_Static_assert(_Generic((dg_ipsec_crypt *)NULL, aes_gcm_enc_dec_t : 1, default : 0), "wrong type");

static struct dg_ipsec ipsec;

static bool find(void *library, const char *stem, const char *path, void *function)
{
    char name[64];

    snprintf(name, sizeof name, "%s%s", stem, path);
    return dg_plugin_find(library, name, function);
}

/* The layout of an expanded key may change with the minor version. */
static bool has_our_version(void *library)
{
    unsigned (*version)(void);

    return find(library, "imb_get_version", "", &version) && version() >> 8 == IMB_VERSION_NUM >> 8;
}

/* Takes the functions by name. The library's job manager would choose the same ones, but setting
 * it up and its self-test take twice as long as loading the library, in every rank. */
static void choose_path(void *library)
{
    uint64_t (*features)(void);

    if (!find(library, "imb_get_feature_flags", "", &features))
        return;

    /* The library asks only the processor; the compiler also asks if the kernel saves the state. */
    const uint64_t present = features();
    const struct {
        const char *name;
        uint64_t needs;
        bool enabled;
    } paths[] = {
        {"vaes_avx512", IMB_CPUFLAGS_AVX512_T2, __builtin_cpu_supports("avx512f")},
        {"vaes_avx2", IMB_CPUFLAGS_AVX2 | IMB_FEATURE_VAES | IMB_FEATURE_VPCLMULQDQ,
         __builtin_cpu_supports("avx2")},
        {"avx_gen4", IMB_CPUFLAGS_AVX2, __builtin_cpu_supports("avx2")},
        {"avx_gen2", IMB_CPUFLAGS_AVX, __builtin_cpu_supports("avx")},
        {"sse", IMB_CPUFLAGS_SSE, true},
    };

    for (size_t i = 0; i < DG_LENGTH(paths); i++) {
        const char *name = paths[i].name;

        if (paths[i].enabled && (present & paths[i].needs) == paths[i].needs &&
            find(library, "aes_gcm_pre_256_", name, &ipsec.expand) &&
            find(library, "aes_gcm_enc_256_", name, &ipsec.encrypt) &&
            find(library, "aes_gcm_dec_256_", name, &ipsec.decrypt)) {
            ipsec.path = name;
            return;
        }
    }
}

static void load(void)
{
    void *library = dg_plugin_load("libIPSec_MB.so.1", "DESKGRID_IPSEC_MB");

    if (library && has_our_version(library))
        choose_path(library);
}

const struct dg_ipsec *dg_ipsec_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load);
    return ipsec.path ? &ipsec : NULL;
}

#else

const struct dg_ipsec *dg_ipsec_load(void)
{
    return NULL;
}

#endif

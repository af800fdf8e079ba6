#include "postoffice/mailroom/copier.h"

#include <stdbool.h>
#include <string.h>

#include "base/caches.h"
#include "base/clock.h"
#include "base/macros.h"

enum {
    TRIAL_INTERVAL = 32, /* one copy in so many goes the other way */
};

/* Bypassing slows the reader, so it must win clearly. */
#define REQUIRED_GAIN 1.5

void dg_copier_copy(struct dg_copier *copier, uint8_t *to, const uint8_t *from, size_t size)
{
    const bool is_trial = ++copier->copies % TRIAL_INTERVAL == 0;
    const bool bypassing_wins =
        copier->bypassing_ns > 0 && copier->ordinary_ns > REQUIRED_GAIN * copier->bypassing_ns;
    const bool bypasses = bypassing_wins != is_trial;
    double *record = bypasses ? &copier->bypassing_ns : &copier->ordinary_ns;
    const uint64_t start_ns = dg_now_ns();

    if (bypasses)
        dg_copy_past_caches(to, from, size);
    else
        memcpy(to, from, size);

    /* An interrupt or a page fault is not the method's fault. */
    const double ns = (double)(dg_now_ns() - start_ns) / (double)size;
    *record = *record > 0 ? (3 * *record + DG_MIN(ns, 2 * *record)) / 4 : ns;
}

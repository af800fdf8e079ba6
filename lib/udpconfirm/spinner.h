/* Decides how a thread waits for something that may come within microseconds: by spinning while it
 * has a core to itself, by taking turns with other short waiters, and otherwise by sleeping. It
 * tells these apart by how long giving way to others takes. Start from {0}. */
#ifndef DESKGRID_UDPCONFIRM_SPINNER_H
#define DESKGRID_UDPCONFIRM_SPINNER_H

#include <stdbool.h>
#include <stdint.h>

struct dg_spinner {
    unsigned crowding; /* not 0 while other threads want the core */
    uint64_t yielded_ns;
    unsigned long_yields;
    uint64_t bar_ns, barred_until_ns; /* for how long it only sleeps */
};

enum dg_spin {
    DG_SPIN,
    DG_YIELD,
    DG_SLEEP,
};

/* Leaves the core to its other hardware thread for a moment. */
static inline void dg_spinner_pause(void)
{
#ifdef __SSE2__
    __builtin_ia32_pause();
#endif
}

enum dg_spin dg_spinner_choose(const struct dg_spinner *spinner, uint64_t now_ns,
                               uint64_t idle_since_ns);

/* For a caller that cannot sleep. */
bool dg_spinner_is_time_to_yield(const struct dg_spinner *spinner, uint64_t now_ns,
                                 uint64_t idle_since_ns);

void dg_spinner_yielded(struct dg_spinner *spinner, uint64_t start_ns, uint64_t end_ns);

#endif

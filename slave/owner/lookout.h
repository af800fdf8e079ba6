/* Turns what the sensors see into the built-in signs. It lives inside its owner, which fills in the
 * first members and zeroes the rest. */
#ifndef DESKGRID_SLAVE_OWNER_LOOKOUT_H
#define DESKGRID_SLAVE_OWNER_LOOKOUT_H

#include <time.h>

#include "owner/input.h"
#include "owner/inquiry.h"
#include "owner/presence.h"

struct dg_lookout {
    struct dg_presence *presence;
    const char *root; /* "" but for tests */
    unsigned ignored; /* signs, as bits */
    uint64_t idle_after_ns;
    void (*news)(void *context); /* for a sign that changes between two looks */
    void *context;

    struct dg_input_sources input;
    struct dg_inquiry desktop;
    struct dg_load load;
    time_t typed_at, logged_in_at;
    uint64_t next_search_ns, load_trusted_until_ns;
    uint64_t full_look_ns; /* when the last was */
};

void dg_lookout_open(struct dg_lookout *lookout, struct dg_loop *loop);

/* While there is no work to freeze, the costly sensors are read less often. */
void dg_lookout_look(struct dg_lookout *lookout, uint64_t now_ns, time_t date, bool has_work);

void dg_lookout_close(struct dg_lookout *lookout);

#endif

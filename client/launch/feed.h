/* This process's standard input, on its way to rank 0. */
#ifndef DESKGRID_LAUNCH_FEED_H
#define DESKGRID_LAUNCH_FEED_H

#include "base/loop.h"
#include "protocol/transfer.h"

/* Set the first two members, and zero the rest. */
struct dg_feed {
    struct dg_loop *loop;
    struct dg_outlet master;

    uint64_t job;
    unsigned attempt;
    struct dg_watch input;
    struct dg_timer pause;
    struct dg_buffer unconfirmed;
    uint64_t confirmed; /* the offset at which that starts */
    bool has_ended;
    int failure; /* the errno value that has cut the input short, or 0 */
};

/* For each <started>: sends again what is unconfirmed, and reads on. */
void dg_feed_start(struct dg_feed *feed, uint64_t job, unsigned attempt);
void dg_feed_stop(struct dg_feed *feed);
void dg_feed_confirm(struct dg_feed *feed, const struct dg_message *receipt);

/* Stops, and goes back to the start for another attempt. False if only a file could do that, and so
 * the attempt misses what the last one has had. */
bool dg_feed_rewind(struct dg_feed *feed);

void dg_feed_free(struct dg_feed *feed);

#endif

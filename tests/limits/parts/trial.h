/* Trials of limits that a pool of processes would be slow to reach. Each runs one part of deskgrid
 * in a process of its own, mostly on a stage (stage.h), and need not clear up after itself. */
#ifndef DESKGRID_TESTS_LIMITS_TRIAL_H
#define DESKGRID_TESTS_LIMITS_TRIAL_H

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/loop.h"
#include "base/macros.h"
#include "stage.h"
#include "testing.h"
#include "udpsocket/address.h"
#include "wrap.h"

enum {
    FAR = 10,
};

struct trial {
    const char *row;                   /* of docs/limits.md; NULL ends a table */
    void (*run)(const size_t *limits); /* the numbers in its cell */
    bool is_heavy;
    bool waits; /* in real time */
};

extern const struct trial http_trials[], gang_trials[], listing_trials[], master_trials[],
    office_trials[], slave_trials[], stream_trials[];

extern struct dg_loop loop;

/* Moves the stage's clock, and runs the loop a few times. */
void pass(uint64_t ns);

/* So many times the letter 'x'. It lasts until the next call. */
const char *filler(size_t size);

/* A TCP connection to an address on loopback. */
int dial(const struct dg_address *address);

size_t occurrences(const struct dg_buffer *text, const char *word);

#endif

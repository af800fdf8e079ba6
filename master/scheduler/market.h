/* Matchmaking between slaves and bags. What is free on a slave is an offer, and each seat that a
 * bag wants is a request. Fair share decides whose turn it is; the policy only decides where that
 * goes.
 *
 * A round finds many seats at once, one for each offer that it uses up. What is then left of a
 * slave is an offer in the next round. */
#ifndef DESKGRID_SCHEDULER_MARKET_H
#define DESKGRID_SCHEDULER_MARKET_H

#include "scheduler/scheduler.h"

/* The index of the opening for the bag's next seat; `count` if there is none, or no memory. */
size_t dg_market_choose(struct dg_job *job, const struct dg_opening *open, size_t count);

#endif

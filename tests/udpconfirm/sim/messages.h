/* What sim.c needs of the code that makes and checks messages. */
#ifndef DESKGRID_TESTS_SIM_MESSAGES_H
#define DESKGRID_TESTS_SIM_MESSAGES_H

#include "sim/sim.h"

/* A receiver whose context is a sim_end. */
void sim_check_piece(void *context, const struct dg_piece *piece);

void sim_inbox_free(struct sim_inbox *inbox);

#endif

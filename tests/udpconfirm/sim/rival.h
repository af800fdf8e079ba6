/* CUBIC as Linux runs it (RFC 9438, with HyStart and fast convergence): the neighbour to be fair
 * to. It shares no code with the product's controller. */
#ifndef DESKGRID_TESTS_SIM_RIVAL_H
#define DESKGRID_TESTS_SIM_RIVAL_H

#include "udpconfirm/congestion.h"

/* Clocked by its ACKs alone, as by default. */
extern const struct dg_congestion_type sim_cubic;

/* As under the fq queueing discipline. */
extern const struct dg_congestion_type sim_paced_cubic;

#endif

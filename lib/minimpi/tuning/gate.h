/* <deskgrid/agent.h>, as MPI_Pcontrol gives it out. */
#ifndef DESKGRID_MINIMPI_TUNING_GATE_H
#define DESKGRID_MINIMPI_TUNING_GATE_H

#include "agent/stubs/gate.h"

extern const struct dg_gate mm_gate;

#endif

/* The MPI library exports only MPI's names, so programs reach its agent through this table, which
 * MPI_Pcontrol(DG_GATE_LEVEL, &pointer) gives out. Programs have its layout built in: only append.
 */
#ifndef DESKGRID_AGENT_GATE_H
#define DESKGRID_AGENT_GATE_H

#include <deskgrid/agent.h>

enum {
    DG_GATE_LEVEL = 0x64676167,
};

struct dg_gate {
    size_t size;
    __typeof__(dg_agent_open) *open;
    __typeof__(dg_agent_close) *close;
    __typeof__(dg_agent_choice) *choice;
    __typeof__(dg_agent_number) *number;
    __typeof__(dg_agent_partition) *partition;
    __typeof__(dg_agent_iterate) *iterate;
    __typeof__(dg_tunable_value) *value;
    __typeof__(dg_partition_first) *first;
    __typeof__(dg_partition_count) *count;
    __typeof__(dg_partition_move) *move;
    __typeof__(dg_partition_restore) *restore;
    __typeof__(dg_agent_pin) *pin;
    __typeof__(dg_agent_metric) *metric;
    __typeof__(dg_tunable_consult) *consult;
    __typeof__(dg_consultation_read) *read;
    __typeof__(dg_advise_value) *advise_value;
    __typeof__(dg_advise_shares) *advise_shares;
};

#endif

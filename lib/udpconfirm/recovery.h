/* What a link does about ACKs, and about their absence: resends, probes and repeats. */
#ifndef DESKGRID_UDPCONFIRM_RECOVERY_H
#define DESKGRID_UDPCONFIRM_RECOVERY_H

#include "udpconfirm/link_state.h"

void dg_recovery_acknowledge(struct dg_link *link, const struct dg_ack *ack);

/* The peer's packets show gaps, so ours probably get lost too. */
void dg_recovery_suspect_loss(struct dg_link *link);

/* The last data that there is to send has just left. */
void dg_recovery_plan_repeat(struct dg_link *link);

uint64_t dg_recovery_deadline_ns(const struct dg_link *link);

/* Does what is due at link->now_ns. */
void dg_recovery_run_timers(struct dg_link *link);

void dg_recovery_leave_path(struct dg_link *link);

#endif

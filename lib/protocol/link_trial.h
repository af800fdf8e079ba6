/* What the master and the slaves alike do when `deskgrid doctor` tries their links. */
#ifndef DESKGRID_PROTOCOL_LINK_TRIAL_H
#define DESKGRID_PROTOCOL_LINK_TRIAL_H

#include "protocol/courier.h"

/* Of this machine: the free disk of the folder, and the MTU of the interface towards the peer,
 * which may be DG_ANYONE. */
struct dg_vitals dg_measure_vitals(struct dg_office *office, dg_peer peer, const char *folder);

/* Since 1970. */
uint64_t dg_time_of_day_us(void);

struct dg_link_end dg_measure_link_end(struct dg_office *office, dg_peer peer);

/* More than a packet of bytes, which makes the link try larger packets. */
void dg_send_filler(struct dg_courier *courier, dg_peer peer);

void dg_answer_ping(struct dg_courier *courier, dg_peer peer, const struct dg_ping *ping);

#endif

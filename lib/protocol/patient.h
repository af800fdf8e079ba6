/* What the master and the slaves alike do when they are examined. */
#ifndef DESKGRID_PROTOCOL_PATIENT_H
#define DESKGRID_PROTOCOL_PATIENT_H

#include "protocol/courier.h"

/* Of this machine: the free disk of the folder, and the MTU of the interface towards the peer,
 * which may be DG_ANYONE. */
struct dg_vitals dg_patient_vitals(struct dg_office *office, dg_peer peer, const char *folder);

/* Since 1970. */
uint64_t dg_patient_clock_us(void);

struct dg_link_end dg_patient_end(struct dg_office *office, dg_peer peer);

/* More than a packet of bytes, which makes the link try larger packets. */
void dg_patient_send_filler(struct dg_courier *courier, dg_peer peer);

void dg_patient_answer(struct dg_courier *courier, dg_peer peer, const struct dg_ping *ping);

#endif

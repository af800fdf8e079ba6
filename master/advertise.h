/* Addresses that reach a master although it does not hold them. */
#ifndef DESKGRID_MASTER_ADVERTISE_H
#define DESKGRID_MASTER_ADVERTISE_H

#include <deskgrid/postoffice.h>

/* Reads "HOST[:PORT],...", or NULL or "none", and writes it as in a card, with `port` where there
 * is none. No name is looked up, since it may be known only to those outside. -EINVAL. */
int dg_advertise(char addresses[DG_CARD_SIZE], const char *text, uint16_t port,
                 struct dg_error *error);

#endif

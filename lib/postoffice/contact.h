/* The peers that an office knows. */
#ifndef DESKGRID_POSTOFFICE_CONTACT_H
#define DESKGRID_POSTOFFICE_CONTACT_H

#include "postoffice/office.h"

enum {
    DG_GUEST_LIMIT = 16384,
};

/* Finds or makes the contact of that key, and gives it the card's addresses. NULL if out of
 * memory, as is the next. */
struct dg_contact *dg_contact_introduce(struct dg_office *office, const struct dg_card *card);

struct dg_contact *dg_contact_admit_guest(struct dg_office *office, const uint8_t key[DG_KEY_SIZE]);

/* Only among those that were introduced. */
struct dg_contact *dg_contact_find(const struct dg_office *office, const uint8_t key[DG_KEY_SIZE]);

/* Says goodbye if it has a line, without telling the desk of the end. */
void dg_contact_free(struct dg_contact *contact);

void dg_contact_stats(const struct dg_contact *contact, struct dg_peer_stats *stats);

#endif

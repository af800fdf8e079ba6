/* The parties of a guarded office; see guard.h. In any other office, a contact has none. */
#ifndef DESKGRID_POSTOFFICE_PARTY_H
#define DESKGRID_POSTOFFICE_PARTY_H

#include "base/list.h"
#include "base/map.h"
#include "postoffice/crypto/identity.h"
#include "udpconfirm/endpoint.h"

struct dg_contact;
struct dg_office;

enum {
    DG_STRANGER_LIMIT = 512, /* beyond it, one makes way */
    DG_MEMBER_CONNECTION_LIMIT = 1024,
};

/* Letters that are fetched in the order in which they came. */
struct dg_pile {
    struct dg_list letters;
    struct dg_list in_mailbox; /* while it has any */
    size_t cost;               /* of those, and of the ones that are arriving */
};

/* A member's lasts until it is revoked, and all its contacts are freed. */
struct dg_party {
    struct dg_list contacts; /* those that have a line, the oldest first */
    size_t count;
    size_t references; /* also of contacts whose lines have ended: they may have letters here */
    bool is_revoked;
    struct dg_pile pile;
};

struct dg_parties {
    bool are_in_force;
    struct dg_party strangers, relay_users;
    struct dg_map members; /* by a hash of the key */
};

void dg_pile_init(struct dg_pile *pile);
void dg_parties_init(struct dg_parties *parties);
void dg_parties_free(struct dg_parties *parties);

/* Whether there is room for one more guest with that key. */
bool dg_parties_admit(const struct dg_office *office, const uint8_t key[DG_KEY_SIZE]);

/* For any contact whose line has just been made, by that path, or is about to go. */
void dg_party_enter(struct dg_contact *contact, const struct dg_path *path);
void dg_party_leave(struct dg_contact *contact);
/* For any contact that is being freed, after its letters. */
void dg_party_forget(struct dg_contact *contact);
/* It has shown a pass for the relay. */
void dg_party_note_pass(struct dg_contact *contact);

bool dg_is_stranger(const struct dg_contact *contact);
/* Whether it may send only a little: enough to present a token. */
bool dg_is_outsider(const struct dg_contact *contact);

/* Whether so much is on its way to the contact's party that it gets no more for now. */
bool dg_party_is_behind(const struct dg_contact *contact);
/* If its party has too much in the mailbox, the connection with the most must end. This ends
 * another's, or returns the code to end the contact's own with. */
int dg_party_check_pile(const struct dg_contact *contact);

#endif

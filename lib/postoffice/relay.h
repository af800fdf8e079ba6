/* Being a relay, and using one. A user registers over its line to the relay, and learns in return
 * how it looks from outside. Datagrams for other users then travel as signals of those lines:
 * sealed once from end to end, and once more for each leg. */
#ifndef DESKGRID_POSTOFFICE_RELAY_H
#define DESKGRID_POSTOFFICE_RELAY_H

#include "base/map.h"
#include "postoffice/crypto/noise.h"
#include "postoffice/datagram.h"
#include "udpconfirm/connection.h"

struct dg_contact;
struct dg_line;

enum {
    DG_TICKET_SIZE = 8 + 16, /* the circle, and the relay's code for it */
    DG_RELAY_NAME_SIZE = 8,
    /* What is left of an Ethernet datagram. The link finds out if the legs take less. */
    DG_RELAY_MTU = 1472 - DG_SEAL_SIZE - DG_SIGNAL_OVERHEAD - 1 - DG_RELAY_NAME_SIZE,
};

struct dg_pass {
    uint8_t ticket[DG_TICKET_SIZE];
    uint8_t prologue[DG_NOISE_HASH_SIZE]; /* of the relay's realm, which need not be its users' */
};

struct dg_relay {
    /* As a relay. */
    struct dg_map members; /* their lines, by a hash of circle and name */
    /* As a user. */
    struct dg_contact *contact;
    struct dg_pass pass;
    struct dg_alarm timer;
    unsigned unanswered;
    uint64_t needed_until_ns;  /* it carries our datagrams, so its absence must be noticed soon */
    struct dg_address outside; /* port 0 if unknown */
};

/* What a relay knows of one line. */
struct dg_membership {
    bool is_member;
    uint64_t circle;
};

/* What a relay knows an office by. */
static inline uint64_t dg_relay_name(const uint8_t key[DG_KEY_SIZE])
{
    return dg_load_fixed(key, DG_RELAY_NAME_SIZE);
}

void dg_relay_init(struct dg_relay *relay);

bool dg_relay_can_reach(const struct dg_office *office, const struct dg_contact *contact);

/* The endpoint's tunnel; the context is the office. */
void dg_relay_tunnel(void *context, uint64_t far_end, const uint8_t *datagram, size_t size);

/* Takes what follows the kind of any relay's signal but DG_SIGNAL_FORWARDED. */
void dg_relay_take_signal(struct dg_line *line, const struct dg_path *path,
                          enum dg_signal_kind kind, struct dg_reader *reader);

/* Any line or contact; these do nothing unless it concerns a relay. */
void dg_relay_line_moved(struct dg_line *line);
void dg_relay_line_ended(struct dg_line *line);
void dg_relay_forget(struct dg_office *office, const struct dg_contact *contact);

#endif

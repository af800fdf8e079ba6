/* The inside of an office, shared by the files of this folder. All of it is guarded by the
 * engine's lock.
 *
 * An office knows contacts. A contact has a line while the two are connected or connecting. A line
 * is a connection with what PostOffice adds to it: sessions, a dial, a review of routes, a packer.
 */
#ifndef DESKGRID_POSTOFFICE_OFFICE_H
#define DESKGRID_POSTOFFICE_OFFICE_H

#include "base/map.h"
#include "postoffice/answer.h"
#include "postoffice/card.h"
#include "postoffice/compression/envelope.h"
#include "postoffice/compression/packer.h"
#include "postoffice/greeting.h"
#include "postoffice/party.h"
#include "postoffice/relay.h"

struct dg_contact;

/* What an office does with what arrives: it has either a mailbox or a direct handler. */
struct dg_desk {
    /* Returns 0, or a code that ends the line. */
    int (*part)(struct dg_contact *contact, const struct dg_part *part);
    /* The contact has answered nothing for the office's patience. Returns whether to give up. */
    bool (*silent)(struct dg_contact *contact);
    /* The contact's line has gone. A guest's contact is the desk's to free, now or later. */
    void (*ended)(struct dg_contact *contact, int code, bool was_used, bool lost_messages);
    /* Optional: the last moment at which all contacts are there. */
    void (*closing)(struct dg_office *office);
    /* The contact, or the office, is about to be freed. */
    void (*free_contact)(struct dg_contact *contact);
    void (*free)(struct dg_office *office);
};

struct dg_contact {
    struct dg_office *office;
    dg_peer id;
    uint8_t key[DG_KEY_SIZE];
    bool is_guest;
    struct dg_address *addresses; /* from its card; a guest has none */
    size_t address_count;
    struct dg_line *line;
    uint64_t next_epoch;    /* of its next line, which a reply may already have promised */
    struct dg_party *party; /* or NULL */
    struct dg_list in_party;
    void *desk_state;
};

struct dg_office {
    struct dg_endpoint *endpoint;
    struct dg_engine *engine;
    struct dg_address address;
    struct dg_greeter greeter;
    uint8_t hash_key[16];

    bool accepts_guests, is_closing;
    uint64_t patience_ns;
    enum dg_compression compression;
    enum dg_transport transport;
    const struct dg_desk *desk;
    void *desk_state;

    dg_peer last_id;
    size_t guest_count;
    struct dg_map contacts;   /* by id */
    struct dg_map introduced; /* by a hash of the key */
    struct dg_map guests;     /* their lines, by a hash of the key and the peer's epoch */
    struct dg_map sessions;   /* by id */
    struct dg_map dials;      /* their lines, by the id that the session will have */

    struct dg_answerer answerer;
    struct dg_parties parties;
    struct dg_relay relay;
    struct dg_workbench workbench;
    struct dg_office_stats stats;
};

#define DG_DEFAULT_MEMORY_BUDGET (64 * DG_MIB)

/* Makes an office that has no desk yet, and receives nothing until dg_endpoint_start. */
int dg_office_create(struct dg_office **out, const struct dg_office_options *options,
                     struct dg_error *error);

/* Takes it off the office's list, and frees it. Accepts NULL. */
void dg_office_drop_session(struct dg_office *office, struct dg_session *session);

/* Random, and never 0. */
uint64_t dg_random_id(void);

/* A hash of the bytes and a number that nobody outside can predict. */
uint64_t dg_office_hash(const struct dg_office *office, const void *data, size_t size,
                        uint64_t number);

static inline uint64_t dg_office_hash_key(const struct dg_office *office,
                                          const uint8_t key[DG_KEY_SIZE])
{
    return dg_office_hash(office, key, DG_KEY_SIZE, 0);
}

#endif

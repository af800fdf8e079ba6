#include "postoffice/party.h"

#include <errno.h>
#include <stdlib.h>

#include "postoffice/contact.h"
#include "postoffice/guard.h"
#include "postoffice/line.h"
#include "postoffice/mailbox.h"

#define MEMBER_PILE_LIMIT (128 * DG_MIB)
#define OUTSIDER_PILE_LIMIT (32 * DG_MIB)
#define BACKLOG_LIMIT (64 * DG_MIB)

/* Each lane that is open can be made to hold early packets. */
enum {
    MEMBER_LANES = DG_FIRST_LOSSY_LANE + 1, /* loss can be counted only where nothing is resent */
    OUTSIDER_LANES = 1,
};

static struct dg_contact *contact_of(struct dg_list *node)
{
    return DG_OWNER(node, struct dg_contact, in_party);
}

void dg_pile_init(struct dg_pile *pile)
{
    dg_list_init(&pile->letters);
    dg_list_init(&pile->in_mailbox);
}

static void init(struct dg_party *party)
{
    dg_list_init(&party->contacts);
    dg_pile_init(&party->pile);
}

void dg_parties_init(struct dg_parties *parties)
{
    init(&parties->strangers);
    init(&parties->relay_users);
}

void dg_parties_free(struct dg_parties *parties)
{
    size_t cursor = 0;

    for (struct dg_party *party; (party = dg_map_next(&parties->members, &cursor));)
        free(party);
    dg_map_free(&parties->members);
}

static struct dg_party *find_member(const struct dg_office *office, const uint8_t key[DG_KEY_SIZE])
{
    struct dg_party *party = dg_map_get(&office->parties.members, dg_office_hash_key(office, key));

    return party && !party->is_revoked ? party : NULL;
}

bool dg_parties_admit(const struct dg_office *office, const uint8_t key[DG_KEY_SIZE])
{
    const struct dg_party *member = find_member(office, key);

    if (!office->parties.are_in_force)
        return office->accepts_guests && office->guest_count < DG_GUEST_LIMIT;
    return !member || member->count < DG_MEMBER_CONNECTION_LIMIT;
}

bool dg_is_stranger(const struct dg_contact *contact)
{
    return contact->party == &contact->office->parties.strangers;
}

bool dg_is_outsider(const struct dg_contact *contact)
{
    return dg_is_stranger(contact) || contact->party == &contact->office->parties.relay_users;
}

void dg_party_leave(struct dg_contact *contact)
{
    if (!contact->party)
        return;
    dg_list_remove(&contact->in_party);
    contact->party->count--;
}

static void free_if_unused(struct dg_office *office, const struct dg_party *party,
                           const uint8_t key[DG_KEY_SIZE])
{
    if (party->is_revoked && party->references == 0)
        free(dg_map_remove(&office->parties.members, dg_office_hash_key(office, key)));
}

void dg_party_forget(struct dg_contact *contact)
{
    if (!contact->party)
        return;
    contact->party->references--;
    free_if_unused(contact->office, contact->party, contact->key);
    contact->party = NULL;
}

static void join(struct dg_contact *contact, struct dg_party *party)
{
    dg_party_leave(contact);
    dg_mailbox_move(contact, &party->pile);
    dg_party_forget(contact);
    contact->party = party;
    party->references++;
    dg_list_append(&party->contacts, &contact->in_party);
    party->count++;
    dg_link_limit_lanes(contact->line->connection.link,
                        dg_is_outsider(contact) ? OUTSIDER_LANES : MEMBER_LANES);
}

/* One from the newcomer's own address if there is any, so that a flood displaces only itself. */
static void make_way(struct dg_party *strangers, const struct dg_address *newcomer)
{
    struct dg_line *line = contact_of(strangers->contacts.next)->line;

    DG_LIST_EACH (node, &strangers->contacts) {
        if (dg_address_same_host(&contact_of(node)->line->connection.path.remote, newcomer)) {
            line = contact_of(node)->line;
            break;
        }
    }
    dg_line_end(line, -ECONNRESET);
}

void dg_party_enter(struct dg_contact *contact, const struct dg_path *path)
{
    struct dg_parties *parties = &contact->office->parties;

    if (!parties->are_in_force || !contact->is_guest)
        return;

    struct dg_party *member = find_member(contact->office, contact->key);
    if (!member && parties->strangers.count == DG_STRANGER_LIMIT)
        make_way(&parties->strangers, &path->remote);
    join(contact, member ? member : &parties->strangers);
}

void dg_party_note_pass(struct dg_contact *contact)
{
    struct dg_party *relay_users = &contact->office->parties.relay_users;

    if (dg_is_stranger(contact) && relay_users->count < DG_GUEST_LIMIT)
        join(contact, relay_users);
}

bool dg_party_is_behind(const struct dg_contact *contact)
{
    uint64_t backlog = 0;

    if (!contact->party || contact->party->count == 1 || dg_is_outsider(contact))
        return false;
    DG_LIST_EACH (node, &contact->party->contacts)
        for (unsigned lane = 0; lane < DG_FIRST_LOSSY_LANE; lane++)
            backlog += dg_packer_backlog(&contact_of(node)->line->packer, lane);
    return backlog > BACKLOG_LIMIT;
}

int dg_party_check_pile(const struct dg_contact *contact)
{
    const struct dg_party *party = contact->party;
    const struct dg_contact *heaviest = contact;

    if (!party ||
        party->pile.cost <= (dg_is_outsider(contact) ? OUTSIDER_PILE_LIMIT : MEMBER_PILE_LIMIT))
        return 0;
    DG_LIST_EACH (node, &party->contacts)
        if (dg_mailbox_cost(contact_of(node)) > dg_mailbox_cost(heaviest))
            heaviest = contact_of(node);
    if (heaviest == contact)
        return -ECONNRESET;
    dg_connection_end(&heaviest->line->connection, -ECONNRESET);
    return 0;
}

void dg_office_guard(struct dg_office *office)
{
    dg_engine_lock(office->engine);
    office->parties.are_in_force = true;
    dg_engine_unlock(office->engine);
}

static void promote(struct dg_party *from, const uint8_t key[DG_KEY_SIZE], struct dg_party *to)
{
    DG_LIST_EACH (node, &from->contacts)
        if (memcmp(contact_of(node)->key, key, DG_KEY_SIZE) == 0)
            join(contact_of(node), to);
}

static int add_member(struct dg_office *office, const uint8_t key[DG_KEY_SIZE])
{
    struct dg_parties *parties = &office->parties;
    struct dg_party *party = dg_map_get(&parties->members, dg_office_hash_key(office, key));

    if (!party) {
        party = calloc(1, sizeof *party);
        if (!party || dg_map_put(&parties->members, dg_office_hash_key(office, key), party) < 0) {
            free(party);
            return -ENOMEM;
        }
        init(party);
    }
    party->is_revoked = false;
    promote(&parties->strangers, key, party);
    promote(&parties->relay_users, key, party);
    return 0;
}

int dg_office_add_member(struct dg_office *office, const char *key)
{
    uint8_t bytes[DG_KEY_SIZE];

    if (!dg_key_parse(bytes, key, strlen(key)))
        return -EINVAL;
    dg_engine_lock(office->engine);

    const int rc = find_member(office, bytes) ? 0 : add_member(office, bytes);
    dg_engine_unlock(office->engine);
    return rc;
}

void dg_office_remove_member(struct dg_office *office, const char *key)
{
    uint8_t bytes[DG_KEY_SIZE];

    if (!dg_key_parse(bytes, key, strlen(key)))
        return;
    dg_engine_lock(office->engine);

    struct dg_party *party = find_member(office, bytes);
    if (party) {
        party->is_revoked = true;
        free_if_unused(office, party, bytes);
    }
    dg_engine_unlock(office->engine);
}

#include "postoffice/contact.h"

#include <errno.h>
#include <stdlib.h>

#include "postoffice/line.h"

struct dg_contact *dg_contact_find(const struct dg_office *office, const uint8_t key[DG_KEY_SIZE])
{
    struct dg_contact *contact = dg_map_get(&office->introduced, dg_office_hash_key(office, key));

    return contact && memcmp(contact->key, key, DG_KEY_SIZE) == 0 ? contact : NULL;
}

static struct dg_contact *create(struct dg_office *office, const uint8_t key[DG_KEY_SIZE],
                                 bool is_guest)
{
    struct dg_contact *contact = malloc(sizeof *contact);

    if (!contact)
        return NULL;
    *contact = (struct dg_contact){.office = office, .id = ++office->last_id, .is_guest = is_guest};
    memcpy(contact->key, key, DG_KEY_SIZE);
    contact->next_epoch = dg_random_id();
    office->guest_count += is_guest;
    if (dg_map_put(&office->contacts, contact->id, contact) < 0 ||
        (!is_guest &&
         dg_map_put(&office->introduced, dg_office_hash_key(office, key), contact) < 0)) {
        dg_contact_free(contact);
        return NULL;
    }
    return contact;
}

struct dg_contact *dg_contact_introduce(struct dg_office *office, const struct dg_card *card)
{
    struct dg_address *addresses = malloc(card->count * sizeof *addresses);
    struct dg_contact *contact = dg_contact_find(office, card->key);

    if (addresses && !contact)
        contact = create(office, card->key, false);
    if (!addresses || !contact) {
        free(addresses);
        return NULL;
    }
    memcpy(addresses, card->addresses, card->count * sizeof *addresses);
    free(contact->addresses);
    contact->addresses = addresses;
    contact->address_count = card->count;
    return contact;
}

struct dg_contact *dg_contact_admit_guest(struct dg_office *office, const uint8_t key[DG_KEY_SIZE])
{
    return create(office, key, true);
}

void dg_contact_free(struct dg_contact *contact)
{
    struct dg_office *office = contact->office;

    dg_relay_forget(office, contact);
    if (contact->line)
        dg_line_free(contact->line, -ESHUTDOWN);
    if (contact->desk_state)
        office->desk->free_contact(contact);
    dg_party_forget(contact);
    dg_map_remove(&office->contacts, contact->id);
    if (contact->is_guest)
        office->guest_count--;
    else
        dg_map_remove(&office->introduced, dg_office_hash_key(office, contact->key));
    free(contact->addresses);
    free(contact);
}

void dg_contact_stats(const struct dg_contact *contact, struct dg_peer_stats *stats)
{
    const struct dg_line *line = contact->line;

    *stats = (struct dg_peer_stats){.compression = DG_COMPRESSION_NONE};
    if (!line || !line->sending)
        return;
    stats->route = dg_routes_kind(line);
    stats->cipher =
        line->sending->cipher == DG_CIPHER_AES_PAIR ? DG_CIPHER_AES_GCM : line->sending->cipher;
    stats->compression = line->packer.last_choice;
    stats->plain_bytes = line->packer.plain_bytes;
    stats->packed_bytes = line->packer.packed_bytes;
    dg_link_stats(line->connection.link, &stats->link);
}

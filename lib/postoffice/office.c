/* Opening and closing an office, and what it knows of itself and its peers. */
#include "postoffice/office.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>

#include "base/error.h"
#include "postoffice/contact.h"
#include "postoffice/line.h"
#include "postoffice/sorter.h"

#define DEFAULT_PATIENCE_MS 10000

uint64_t dg_random_id(void)
{
    uint64_t id = 0;

    while (id == 0)
        randombytes_buf(&id, sizeof id);
    return id;
}

uint64_t dg_office_hash(const struct dg_office *office, const void *data, size_t size,
                        uint64_t number)
{
    uint8_t pair[16];

    crypto_shorthash(pair, data, size, office->hash_key);
    dg_put_fixed(pair + 8, number, 8);
    crypto_shorthash(pair, pair, sizeof pair, office->hash_key);
    return dg_load_fixed(pair, 8);
}

void dg_office_drop_session(struct dg_office *office, struct dg_session *session)
{
    if (session)
        dg_map_remove(&office->sessions, session->id);
    dg_session_free(session);
}

static int check_options(const struct dg_office_options *options, struct dg_error *error)
{
    if ((unsigned)options->cipher > DG_CIPHER_CHACHA20_POLY1305 ||
        (unsigned)options->compression > DG_COMPRESSION_ZSTD ||
        (unsigned)options->transport > DG_TRANSPORT_TCP)
        return dg_error_set(error, -EINVAL, "unknown cipher, compression or transport");
    if (options->first_port > options->last_port || (!options->first_port && options->last_port))
        return dg_error_set(error, -EINVAL, "%u-%u is no range of ports", options->first_port,
                            options->last_port);
    return 0;
}

static int set_up_keys(struct dg_office *office, const struct dg_office_options *options,
                       struct dg_error *error)
{
    const int rc = dg_crypto_init(error);

    if (rc < 0)
        return rc;
    if (dg_greeter_init(&office->greeter, options->realm ? options->realm : "", options->cipher) <
        0)
        return dg_error_set(error, -ENOTSUP,
                            "this processor has no AES-GCM: choose ChaCha20-Poly1305");
    randombytes_buf(office->hash_key, sizeof office->hash_key);
    if (options->key_file)
        return dg_identity_load(&office->greeter.identity, options->key_file, error);
    dg_identity_generate(&office->greeter.identity);
    return 0;
}

/* Debian gives a machine's own name the address 127.0.1.1, which is never what was meant. */
static int parse_listen(struct dg_address *local, const char *text, struct dg_error *error)
{
    const int rc = dg_address_parse(local, text, error);
    const bool names_loopback =
        strncmp(text, "127.", 4) == 0 || text[0] == '[' || strcasestr(text, "localhost");
    char address[DG_ADDRESS_TEXT_SIZE];

    if (rc < 0 || !dg_address_is_loopback(local) || names_loopback)
        return rc;
    return dg_error_set(error, -EINVAL,
                        "%s means %s here, which no other machine can reach: give this machine's "
                        "address, or :%u for all of them",
                        text, dg_address_format(local, address), local->port);
}

static int open_endpoint(struct dg_office *office, const struct dg_office_options *options,
                         struct dg_error *error)
{
    const size_t budget =
        options->memory_budget ? options->memory_budget : DG_DEFAULT_MEMORY_BUDGET;
    struct dg_endpoint_options wanted = {.first_port = options->first_port,
                                         .last_port = options->last_port,
                                         .without_tcp = options->transport == DG_TRANSPORT_UDP,
                                         .credit_pool_size = budget / 2,
                                         .tunnel_mtu = DG_RELAY_MTU,
                                         .context = office,
                                         .receive = dg_sort_datagram,
                                         .tunnel = dg_relay_tunnel};
    int rc = options->listen ? parse_listen(&wanted.local, options->listen, error) : 0;

    if (rc == 0)
        rc = dg_endpoint_open(&office->endpoint, &wanted, error);
    if (rc < 0)
        return rc;
    office->engine = office->endpoint->engine;
    office->address = dg_socket_address(office->endpoint->socket);
    return 0;
}

int dg_office_create(struct dg_office **out, const struct dg_office_options *options,
                     struct dg_error *error)
{
    int rc = check_options(options, error);
    if (rc < 0)
        return rc;

    struct dg_office *office = calloc(1, sizeof *office);
    if (!office)
        return dg_error_no_memory(error);
    office->accepts_guests = options->accept_guests;
    office->patience_ns =
        (options->patience_ms ? options->patience_ms : DEFAULT_PATIENCE_MS) * DG_MS;
    office->compression = options->compression;
    office->transport = options->transport;
    dg_answerer_init(&office->answerer);
    dg_parties_init(&office->parties);
    dg_relay_init(&office->relay);

    rc = set_up_keys(office, options, error);
    if (rc == 0)
        rc = open_endpoint(office, options, error);
    if (rc < 0) {
        dg_office_close(office);
        return rc;
    }
    *out = office;
    return 0;
}

/* Completions may still use any contact, so all lines end before any contact goes. */
static void end_lines(struct dg_office *office)
{
    size_t cursor = 0;

    for (struct dg_contact *contact; (contact = dg_map_next(&office->contacts, &cursor));)
        if (contact->line && contact != office->relay.contact)
            dg_line_free(contact->line, -ESHUTDOWN);
    /* Last, because the goodbyes to the others may go through it. */
    if (office->relay.contact && office->relay.contact->line)
        dg_line_free(office->relay.contact->line, -ESHUTDOWN);
}

static void free_contacts(struct dg_office *office)
{
    for (size_t cursor = 0; office->contacts.count > 0;) {
        struct dg_contact *contact = dg_map_next(&office->contacts, &cursor);

        if (contact)
            dg_contact_free(contact);
        else
            cursor = 0;
    }
}

void dg_office_close(struct dg_office *office)
{
    if (!office)
        return;
    if (office->engine) {
        dg_engine_stop(office->engine);
        office->is_closing = true;
        end_lines(office);
        dg_answerer_free(office);
    }
    if (office->desk) {
        if (office->desk->closing)
            office->desk->closing(office);
        free_contacts(office);
        office->desk->free(office);
    }
    dg_endpoint_close(office->endpoint);
    dg_workbench_free(&office->workbench);
    dg_map_free(&office->contacts);
    dg_map_free(&office->introduced);
    dg_map_free(&office->guests);
    dg_map_free(&office->sessions);
    dg_map_free(&office->dials);
    dg_map_free(&office->relay.members);
    dg_parties_free(&office->parties);
    sodium_memzero(office, sizeof *office);
    free(office);
}

void dg_office_card(struct dg_office *office, char card[DG_CARD_SIZE])
{
    struct dg_card own;

    memcpy(own.key, office->greeter.identity.public_key, DG_KEY_SIZE);
    own.count = dg_address_list_own(&office->address, own.addresses, DG_CARD_ADDRESS_LIMIT);
    dg_card_format(&own, card);
}

uint16_t dg_office_port(const struct dg_office *office)
{
    return office->address.port;
}

int dg_office_introduce(struct dg_office *office, const char *card, dg_peer *peer,
                        struct dg_error *error)
{
    struct dg_card parsed;
    const int rc = dg_card_parse(&parsed, card, error);

    if (rc < 0)
        return rc;
    dg_engine_lock(office->engine);

    const struct dg_contact *contact = dg_contact_introduce(office, &parsed);
    if (contact)
        *peer = contact->id;
    dg_engine_unlock(office->engine);
    return contact ? 0 : dg_error_no_memory(error);
}

void dg_office_forget(struct dg_office *office, dg_peer peer)
{
    dg_engine_lock(office->engine);

    struct dg_contact *contact = dg_map_get(&office->contacts, peer);
    if (contact)
        dg_contact_free(contact);
    dg_engine_wake(office->engine);
    dg_engine_unlock(office->engine);
}

int dg_office_peer_stats(struct dg_office *office, dg_peer peer, struct dg_peer_stats *stats)
{
    dg_engine_lock(office->engine);

    const struct dg_contact *contact = dg_map_get(&office->contacts, peer);
    if (contact)
        dg_contact_stats(contact, stats);
    dg_engine_unlock(office->engine);
    return contact ? 0 : -ENOENT;
}

void dg_office_stats(struct dg_office *office, struct dg_office_stats *stats)
{
    dg_engine_lock(office->engine);
    *stats = office->stats;
    dg_engine_unlock(office->engine);
}

/* PostOffice: addressed, encrypted, reliable messages between programs.
 *
 * An office has a key pair and a card: one line of text with its public key and its addresses.
 * Introduce another office's card, and you can send it letters; they wait in its mailbox until it
 * fetches them. Connections open on first use, over the best route that works.
 *
 * Every function may be called from any thread, except that dg_office_close must be the last. An
 * office does not survive fork. A timeout_ms of 0 never waits, and DG_FOREVER has no limit. */
#ifndef DESKGRID_POSTOFFICE_H
#define DESKGRID_POSTOFFICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <deskgrid/error.h>
#include <deskgrid/udpconfirm.h>
#include <deskgrid/xml.h>

#ifdef __cplusplus
extern "C" {
#endif

struct dg_office;
struct dg_letter;

/* Another office, as this one knows it. A value is never used twice. */
typedef uint64_t dg_peer;
#define DG_ANYONE ((dg_peer)0)

/* Room for these texts, with their NUL. They hold no spaces. */
#define DG_KEY_TEXT_SIZE 44
#define DG_CARD_SIZE 768
#define DG_PASS_SIZE 96

enum dg_format {
    DG_BINARY,
    DG_XML,
};

enum dg_cipher {
    DG_CIPHER_AUTO, /* AES-GCM if both processors have it, with AES-OCB for large packets */
    DG_CIPHER_AES_GCM,
    DG_CIPHER_CHACHA20_POLY1305,
};

enum dg_compression {
    DG_COMPRESSION_ADAPTIVE, /* whichever of the others gets the data there first */
    DG_COMPRESSION_NONE,
    DG_COMPRESSION_LZ4,
    DG_COMPRESSION_ZSTD,
};

enum dg_transport {
    DG_TRANSPORT_AUTO,
    DG_TRANSPORT_UDP,
    DG_TRANSPORT_TCP,
};

enum dg_route {
    DG_ROUTE_NONE,
    DG_ROUTE_SHARED_MEMORY,
    DG_ROUTE_UDP,
    DG_ROUTE_PUNCHED, /* UDP through a hole in NAT */
    DG_ROUTE_TCP,
    DG_ROUTE_RELAY,
};

/* Zero is the default of every field, and fields are only ever added: name those that you set. */
struct dg_office_options {
    /* Holds the key pair, and is made (mode 0600) if absent. Default: a fresh pair. */
    const char *key_file;
    /* "ADDRESS:PORT", "[IPV6]:PORT" or ":PORT", for both UDP and TCP. Port 0 picks a free one, from
     * first_port to last_port if they are set. Default: a free port on all addresses. */
    const char *listen;
    uint16_t first_port, last_port;
    /* Offices talk only if their realms are equal. Default: "". */
    const char *realm;
    /* Also take letters from offices that were not introduced, if they have this one's card. Each
     * of their connections is a peer of its own, even where they share a key. */
    bool accept_guests;
    /* A peer that answers nothing for this long is unreachable. A quiet peer is asked after a
     * quarter of it. Default: 10 s. */
    unsigned patience_ms;
    /* The largest letter to send or to accept. Default: 64 MiB. */
    size_t letter_limit;
    /* Senders are made to wait once about this much is unfetched or on its way. Default: 64 MiB. */
    size_t memory_budget;
    enum dg_cipher cipher;
    enum dg_compression compression;
    enum dg_transport transport;
};

/* `options` may be NULL. -EADDRINUSE if the port is taken, -EINVAL for a bad option or key file. */
int dg_office_open(struct dg_office **out, const struct dg_office_options *options,
                   struct dg_error *error);

/* Says goodbye to every peer and drops what was not delivered: flush first. Accepts NULL. */
void dg_office_close(struct dg_office *office);

/* Writes "KEY@ADDRESS:PORT,ADDRESS:PORT,...", with the addresses that the machine has now. */
void dg_office_card(struct dg_office *office, char card[DG_CARD_SIZE]);

uint16_t dg_office_port(const struct dg_office *office);

/* Makes the card's owner a peer, in both directions. Nothing is sent yet. Host names in the card
 * are looked up now. A key that is already a peer keeps its value, and gets the new addresses.
 * -EINVAL if it is no card. */
int dg_office_introduce(struct dg_office *office, const char *card, dg_peer *peer,
                        struct dg_error *error);

/* Says goodbye, and drops the peer with its unfetched and undelivered letters. */
void dg_office_forget(struct dg_office *office, dg_peer peer);

/* Queues a copy of the data. Letters of one lane arrive in order, and lanes do not hold each other
 * up; see DG_LANES. It waits only while more than 4 MiB to this peer and lane is undelivered.
 *   -EAGAIN        there was no room in time; nothing was queued
 *   -EMSGSIZE      over this office's or the lane's limit
 *   -EINVAL        no such lane, or XML that is malformed or over the limits in xml.h
 *   -ENOENT        no such peer: forgotten, or a guest that has gone
 *   or, if the connection ended during the wait, the reason as in dg_office_receive */
int dg_office_send(struct dg_office *office, dg_peer to, unsigned lane, enum dg_format format,
                   const void *data, size_t size, int timeout_ms, struct dg_error *error);

/* Waits until the peer's office (DG_ANYONE: every peer's) has all that was sent to it. -ETIMEDOUT,
 * or the reason as in dg_office_receive if letters were lost since the last flush. */
int dg_office_flush(struct dg_office *office, dg_peer peer, int timeout_ms, struct dg_error *error);

/* Fetches the oldest letter from *peer, which may be DG_ANYONE, and sets *peer to its sender.
 * -EAGAIN if none came in time, -ENOENT if there is no such peer.
 *
 * The end of a connection takes its turn after that peer's letters: *peer is set, and the result is
 *   -ESHUTDOWN     the peer said goodbye
 *   -EHOSTUNREACH  it answered nothing for patience_ms
 *   -ECONNRESET    it has restarted, or has given this connection up
 *   -EPROTO        it broke the protocol, or the two share no cipher or version
 *   -EMSGSIZE      a letter was over the receiver's letter_limit
 * Letters not yet delivered are lost. A guest is then gone; to an introduced peer, the next send
 * opens a new connection. A guest that never sent a letter leaves without a word.
 *
 * After -ENOMEM with *peer set, a letter of that peer's is lost, and its connection may go on. */
int dg_office_receive(struct dg_office *office, dg_peer *peer, int timeout_ms,
                      struct dg_letter **letter, struct dg_error *error);

/* For an event loop: a descriptor that is readable while dg_office_receive has something for
 * DG_ANYONE, or -errno. Only poll it. From the first call on, the office's own thread watches the
 * network all the time. */
int dg_office_fd(struct dg_office *office);

/* The bytes are followed by a NUL. All of these live until dg_letter_free, which accepts NULL. */
const void *dg_letter_data(const struct dg_letter *letter);
size_t dg_letter_size(const struct dg_letter *letter);
unsigned dg_letter_lane(const struct dg_letter *letter);
enum dg_format dg_letter_format(const struct dg_letter *letter);
/* The root element; NULL for a binary letter. */
const struct dg_xml *dg_letter_xml(const struct dg_letter *letter);
/* The sender's public key as in its card, proved by the handshake. */
const char *dg_letter_sender_key(const struct dg_letter *letter);
/* When it reached the mailbox, on CLOCK_MONOTONIC. */
uint64_t dg_letter_arrival_ns(const struct dg_letter *letter);
/* On a loss-tolerant lane: how many letters went missing just before this one. */
uint64_t dg_letter_gap(const struct dg_letter *letter);
void dg_letter_free(struct dg_letter *letter);

/* A relay is an office that all can reach, and that accepts guests. It helps its users to punch
 * holes in NAT, and forwards their sealed datagrams where that fails.
 *
 * This writes the pass for one circle of users, who can reach only each other through it, and may
 * be of any realm. A pass holds for as long as the relay keeps its key and its realm. */
void dg_office_grant_relay(struct dg_office *office, uint64_t circle, char pass[DG_PASS_SIZE]);

/* From now on, stays in touch with that relay in the background. It becomes a peer, but the ends
 * of its connections are reported only if letters were exchanged with it. */
int dg_office_use_relay(struct dg_office *office, const char *card, const char *pass,
                        struct dg_error *error);

/* Counters of the current connection. Fields are only ever added. */
struct dg_peer_stats {
    enum dg_route route;
    enum dg_cipher cipher;           /* DG_CIPHER_AUTO while there is none */
    enum dg_compression compression; /* the last choice; never DG_COMPRESSION_ADAPTIVE */
    uint64_t plain_bytes;            /* handed in for sending, before compression */
    uint64_t packed_bytes;           /* the same, after it */
    struct dg_link_stats link;
};

/* Returns 0 or -ENOENT. */
int dg_office_peer_stats(struct dg_office *office, dg_peer peer, struct dg_peer_stats *stats);

/* What the office has dropped. Fields are only ever added. */
struct dg_office_stats {
    uint64_t stray_datagrams;    /* not for this office, or for no connection that it has */
    uint64_t damaged_datagrams;  /* failed authentication */
    uint64_t replayed_datagrams; /* authentic, but seen before */
    uint64_t refused_handshakes; /* from an unknown key, or over a limit */
    uint64_t malformed_letters;  /* XML that did not parse */
};

void dg_office_stats(struct dg_office *office, struct dg_office_stats *stats);

#ifdef __cplusplus
}
#endif

#endif

/* A peer that misbehaves towards a test's own master, on loopback and nowhere else.
 *
 * usage: rogue CARD KEY_FILE MODE COUNT
 *
 *   key     prints its public key
 *   talk    sends each line of its input COUNT times, and prints each letter that comes as a line
 *   flood   sends its first line for ever on COUNT connections, and reads nothing
 *   stall   begins huge letters on COUNT connections, and finishes none
 *   knock   sends junk and one request again and again, as from COUNT addresses
 *   crowd   shakes hands again and again, and asks to be relayed, as from COUNT addresses
 *
 * In a line, '|' begins a payload. The last four print a line once they are under way. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "base/prng.h"
#include "base/text.h"
#include "postoffice/line.h"
#include "udpconfirm/format.h"

enum {
    CONNECTION_LIMIT = 256,
    BURST = 40,
};

static const char *card_text, *key_file;
static struct dg_card card;
static const dg_peer master = 1;

static void check(int rc, const struct dg_error *error)
{
    if (rc < 0)
        exit(dg_log_error(error));
}

static struct dg_office *open_office(enum dg_compression compression)
{
    const struct dg_office_options options = {.key_file = key_file,
                                              .listen = "127.0.0.1:0",
                                              .memory_budget = 2,
                                              .compression = compression};
    struct dg_office *office;
    struct dg_error error;
    dg_peer peer;

    check(dg_office_open(&office, &options, &error), &error);
    check(dg_office_introduce(office, card_text, &peer, &error), &error);
    return office;
}

static void announce(void)
{
    static bool has_announced;

    if (!has_announced)
        puts("under way");
    has_announced = true;
}

/* Returns the size, or -1 at the end of the input. */
static ssize_t read_message(char **line)
{
    static size_t capacity;
    const ssize_t size = getline(line, &capacity, stdin);
    char *bar = size > 0 ? strchr(*line, '|') : NULL;

    if (bar)
        *bar = '\0';
    return size > 0 ? size - 1 : -1;
}

static void print_key(size_t count)
{
    char own[DG_CARD_SIZE];

    (void)count;
    dg_office_card(open_office(DG_COMPRESSION_NONE), own);
    printf("%.*s\n", DG_KEY_TEXT_SIZE - 1, own);
    _exit(EXIT_SUCCESS);
}

static void *print_letters(void *office)
{
    for (;;) {
        struct dg_letter *letter;
        dg_peer peer = DG_ANYONE;

        if (dg_office_receive(office, &peer, DG_FOREVER, &letter, NULL) < 0) {
            puts("<gone/>");
            continue;
        }
        for (const char *at = dg_letter_data(letter); *at; at++)
            putchar(*at == '\n' ? ' ' : *at);
        putchar('\n');
        dg_letter_free(letter);
    }
    return NULL;
}

static void talk(size_t count)
{
    struct dg_office *office = open_office(DG_COMPRESSION_LZ4);
    pthread_t printer;
    char *line = NULL;

    pthread_create(&printer, NULL, print_letters, office);
    for (ssize_t size; (size = read_message(&line)) >= 0;)
        for (size_t i = 0; i < count; i++)
            dg_office_send(office, master, 0, DG_BINARY, line, (size_t)size, DG_FOREVER, NULL);
    _exit(EXIT_SUCCESS);
}

static void flood(size_t count)
{
    struct dg_office *offices[CONNECTION_LIMIT];
    char *line = NULL;
    const ssize_t size = read_message(&line);

    if (size < 0)
        exit(DG_EXIT_BAD_INPUT);
    for (size_t i = 0; i < count; i++)
        offices[i] = open_office(DG_COMPRESSION_NONE);
    for (;; usleep(1000), announce())
        for (size_t i = 0; i < count * BURST; i++)
            dg_office_send(offices[i / BURST], master, 0, DG_BINARY, line, (size_t)size, 0, NULL);
}

static void ignore(struct dg_completion *completion, int status)
{
    (void)completion, (void)status;
}

static void begin_letters(struct dg_office *office)
{
    static struct dg_completion loan = {ignore};
    static const uint8_t zeros[6 * DG_MIB];
    const struct dg_envelope part = {DG_COMPRESSION_NONE, 2 * sizeof zeros, 0, sizeof zeros};
    uint8_t head[DG_HEAD_LIMIT];
    const struct dg_parcel parcel = {head, dg_envelope_write(&part, "", 1, head), zeros,
                                     sizeof zeros, &loan};
    struct dg_contact *contact = dg_map_get(&office->contacts, master);

    if (!contact->line && dg_line_open(contact))
        for (unsigned lane = 0; lane < DG_FIRST_LOSSY_LANE; lane++)
            dg_connection_post(&contact->line->connection, lane, &parcel);
}

static void stall(size_t count)
{
    struct dg_office *offices[CONNECTION_LIMIT];

    for (size_t i = 0; i < count; i++)
        offices[i] = open_office(DG_COMPRESSION_NONE);
    for (;; announce()) {
        for (size_t i = 0; i < count; i++) {
            dg_engine_lock(offices[i]->engine);
            begin_letters(offices[i]);
            dg_engine_unlock(offices[i]->engine);
        }
        sleep(1);
    }
}

/* All of 127.0.0.0/8 is this machine's, and the first is the one that members use. */
static void send_from(struct dg_socket *sock, uint64_t number, void *data, size_t size)
{
    struct dg_batch batch = {card.addresses[0], card.addresses[0], data, size, size};

    batch.local.ip[14] = (uint8_t)(number / 250);
    batch.local.ip[15] = (uint8_t)(1 + number % 250);
    dg_socket_send(sock, &batch);
}

static struct dg_socket *open_socket(struct dg_greeter *greeter)
{
    struct dg_address local = card.addresses[0];
    struct dg_socket *sock;
    struct dg_error error;

    local.port = 0;
    check(dg_crypto_init(&error), &error);
    check(dg_identity_load(&greeter->identity, key_file, &error), &error);
    check(dg_socket_open(&sock, &local, &error), &error);
    dg_greeter_init(greeter, "", DG_CIPHER_CHACHA20_POLY1305);
    return sock;
}

static void write_request(const struct dg_greeter *greeter, struct dg_noise *noise, uint8_t *out)
{
    struct dg_greeting greeting = dg_greeter_offer(greeter);

    greeting.epoch = dg_random_id();
    dg_request_write(greeter, greeter->prologue, card.key, &greeting, noise, out);
}

static void knock(size_t count)
{
    uint8_t request[DG_REQUEST_SIZE], junk[DG_BASE_MTU];
    struct dg_greeter greeter;
    struct dg_noise noise;
    struct dg_socket *sock = open_socket(&greeter);

    write_request(&greeter, &noise, request);
    for (uint64_t sent = 0, random = 1;; usleep(1000), announce()) {
        const size_t size = 1 + dg_prng_below(&random, sizeof junk);

        for (size_t i = 0; i < size; i++)
            junk[i] = (uint8_t)dg_prng_below(&random, i == 0 ? 5 : 256);
        send_from(sock, sent % count, junk, size);
        for (int i = 0; i < BURST; i++)
            send_from(sock, sent++ % count, request, sizeof request);
    }
}

static void ask_for_relay(struct dg_socket *sock, uint64_t from, struct dg_session *session)
{
    enum {
        SIZE = 2 + DG_TICKET_SIZE,
    };

    for (unsigned kind = DG_SIGNAL_CHALLENGE; kind <= DG_SIGNAL_FORWARDED; kind++) {
        uint8_t datagram[DG_SEAL_SIZE + SIZE] = {[DG_SEAL_HEADER_SIZE] = DG_FRAME_SIGNAL,
                                                 (uint8_t)kind};

        dg_session_seal(session, kind, datagram, SIZE);
        send_from(sock, from, datagram, sizeof datagram);
    }
}

static void crowd(size_t count)
{
    uint8_t request[DG_REQUEST_SIZE];
    struct dg_greeter greeter;
    struct dg_socket *sock = open_socket(&greeter);

    /* Answers to other addresses would not reach this socket, so only the request is from here. */
    for (uint64_t sent = 0;; sent++) {
        struct dg_batch *batches;
        struct dg_greeting reply;
        struct dg_noise noise;

        write_request(&greeter, &noise, request);
        send_from(sock, 0, request, sizeof request);
        dg_socket_wait(sock, 2);
        for (size_t i = dg_socket_receive(sock, &batches); i-- > 0;) {
            if (dg_reply_read(&noise, batches[i].data, batches[i].size, &reply) < 0)
                continue;

            struct dg_session *session =
                dg_session_create(&noise, true, DG_CIPHER_CHACHA20_POLY1305, 0, reply.session_id);
            ask_for_relay(sock, sent % count, session);
            dg_session_free(session);
            break;
        }
        if (sent > 1000)
            announce();
    }
}

int main(int argc, char **argv)
{
    static const char *const names[] = {"key", "talk", "flood", "stall", "knock", "crowd", NULL};
    static void (*const modes[])(size_t count) = {print_key, talk, flood, stall, knock, crowd};
    const int mode = argc == 5 ? dg_text_find(names, argv[3]) : -1;
    uint64_t count;

    if (mode < 0 || !dg_parse_whole(argv[4], mode < 4 ? CONNECTION_LIMIT : 60000, &count) ||
        count == 0 || !strstr(argv[1], "@127.0.0.1:") || strchr(argv[1], ',') ||
        dg_card_parse(&card, argv[1], NULL) < 0) {
        dg_log("usage: rogue KEY@127.0.0.1:PORT KEY_FILE MODE COUNT");
        return DG_EXIT_BAD_INPUT;
    }
    card_text = argv[1];
    key_file = argv[2];
    setvbuf(stdout, NULL, _IOLBF, 0);
    modes[mode](count);
    return DG_EXIT_FAILURE;
}

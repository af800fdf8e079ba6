/* A relay, an office with a mailbox, a direct office and a guest, in a simulated town. The input
 * plays the network, an outsider, and insiders who seal what they like with their real keys:
 * frames, envelopes, compressed blocks and signals. Until an insider lies, all that arrives is
 * intact. */
#include "fuzz.h"
#include "postoffice/contact.h"
#include "postoffice/datagram.h"
#include "postoffice/direct.h"
#include "postoffice/guard.h"
#include "postoffice/line.h"
#include "town.h"

enum {
    MAILBOX = TOWN_RELAY + 1,
    DIRECT,
    GUEST,
    GUARDED = 128, /* among the first byte's choices */
    LETTER_BITS = 18,
    BYTE_LIMIT = 400000,
};

static struct {
    struct dg_office *offices[TOWN_SIZE];
    char cards[TOWN_SIZE][DG_CARD_SIZE];
    size_t bytes_sent;
    bool has_liar;
} scene;

static const uint8_t *content_of(size_t size)
{
    return fuzz_pattern() + size % 2 * FUZZ_PATTERN_SIZE / 2;
}

static void on_piece(void *context, void *contact, const struct dg_piece *piece)
{
    static uint8_t sink[FUZZ_PATTERN_SIZE];

    (void)context, (void)contact;
    require(piece->offset <= piece->body_size && piece->size <= piece->body_size - piece->offset);
    dg_put_bytes(sink, piece->data, piece->size);
    require(scene.has_liar ||
            memcmp(sink, content_of(piece->body_size) + piece->offset, piece->size) == 0);
}

static void on_trouble(void *context, void *contact, int code)
{
    (void)context, (void)contact;
    require(code < 0 && (scene.has_liar || code != -EPROTO));
}

static void open_office(unsigned number, unsigned choices)
{
    const struct dg_direct_handler handler = {.piece = on_piece, .trouble = on_trouble};
    const struct dg_office_options options = {
        .listen = "127.0.0.1:0",
        .accept_guests = number <= MAILBOX && choices < GUARDED,
        .letter_limit = 1 << LETTER_BITS,
        .memory_budget = 64 * DG_KIB,
        .compression = (enum dg_compression)(choices % 4),
        .cipher = choices & 4 ? DG_CIPHER_CHACHA20_POLY1305 : DG_CIPHER_AUTO,
    };
    struct dg_office **office = &scene.offices[number];

    require((number == DIRECT ? dg_direct_open(office, &options, &handler, NULL)
                              : dg_office_open(office, &options, NULL)) == 0);
    town_settle(number, *office, scene.cards[number]);
}

static void set_scene(unsigned choices)
{
    struct dg_contact *contact;
    char pass[DG_PASS_SIZE];
    dg_peer peer;

    memset(&scene, 0, sizeof scene);
    town_open();
    town_set_network((enum town_network)(choices / 8 % TOWN_NETWORKS));
    for (unsigned i = 0; i < TOWN_SIZE; i++)
        open_office(i, choices);
    dg_office_introduce(scene.offices[GUEST], scene.cards[MAILBOX], &peer, NULL);
    dg_office_introduce(scene.offices[MAILBOX], scene.cards[DIRECT], &peer, NULL);
    dg_direct_introduce(scene.offices[DIRECT], scene.cards[MAILBOX], NULL, &contact, NULL);
    dg_direct_start(scene.offices[DIRECT]);
    if (choices >= GUARDED) {
        dg_office_guard(scene.offices[TOWN_RELAY]);
        dg_office_guard(scene.offices[MAILBOX]);
    }
    dg_office_grant_relay(scene.offices[TOWN_RELAY], 1, pass);
    for (unsigned i = MAILBOX; i < TOWN_SIZE; i++)
        dg_office_use_relay(scene.offices[i], scene.cards[TOWN_RELAY], pass, NULL);
}

static void send_letter(struct dg_office *office, struct dg_contact *to, struct dg_reader *input)
{
    const unsigned lane = fuzz_below(input, DG_LANES);
    const size_t size = fuzz_amount(input, LETTER_BITS);
    const uint8_t format = DG_BINARY;

    scene.bytes_sent += size;
    if (scene.bytes_sent > BYTE_LIMIT)
        return;
    if (office != scene.offices[DIRECT]) {
        dg_office_send(office, to->id, lane, DG_BINARY, content_of(size), size, 0, NULL);
    } else if (to->desk_state) {
        dg_direct_lock(office);
        dg_direct_post(to, lane, &(struct dg_parcel){&format, 1, content_of(size), size, NULL});
        dg_direct_unlock(office);
    }
}

static void fetch_letters(struct dg_office *office, unsigned count)
{
    for (; count > 0 && office != scene.offices[DIRECT]; count--) {
        struct dg_letter *letter = NULL;
        dg_peer peer = DG_ANYONE;
        const int rc = dg_office_receive(office, &peer, 0, &letter, NULL);
        const size_t size = letter ? dg_letter_size(letter) : 0;

        if (rc == -EAGAIN)
            return;
        require((rc == 0) == (letter != NULL));
        /* The others talk to the direct office, which refuses the relay and a second connection. */
        require(rc != -EPROTO || scene.has_liar || office != scene.offices[GUEST]);
        if (letter) {
            require(size <= 1 << LETTER_BITS && ((const char *)dg_letter_data(letter))[size] == 0);
            require(scene.has_liar || memcmp(dg_letter_data(letter), content_of(size), size) == 0);
        }
        dg_letter_free(letter);
    }
}

static void seal_frames(struct dg_line *line, const struct dg_path *path, struct dg_reader frames)
{
    uint8_t datagram[DG_SEAL_SIZE + DG_SIGNAL_LIMIT];
    const size_t size = dg_reader_left(&frames);
    uint64_t number;

    dg_link_output_signal(line->connection.link, datagram, 0, &number);
    dg_put_bytes(datagram + DG_SEAL_HEADER_SIZE, frames.at, size);
    dg_session_seal(line->sending, number, datagram, size);
    dg_endpoint_send(line->connection.endpoint, path, datagram, size + DG_SEAL_SIZE,
                     size + DG_SEAL_SIZE);
}

static void lie(struct dg_line *line, struct dg_reader *input)
{
    const unsigned kind = fuzz_below(input, 256), lane = kind / 4 % DG_LANES;
    const struct dg_reader head = fuzz_bytes(input, DG_HEAD_LIMIT);
    const struct dg_reader body = fuzz_bytes(input, DG_SIGNAL_LIMIT);
    const struct dg_parcel parcel = {head.at, dg_reader_left(&head), body.at, dg_reader_left(&body),
                                     NULL};
    struct dg_engine *engine = line->contact->office->engine;
    struct dg_path path = line->connection.path;

    scene.has_liar = true;
    if (kind >= 128 && path.carrier != DG_OVER_TUNNEL)
        path.carrier = path.carrier == DG_OVER_UDP ? DG_OVER_TCP : DG_OVER_UDP;
    dg_engine_lock(engine);
    if (kind % 4 == 0)
        seal_frames(line, &path, body);
    else if (kind % 4 == 1)
        dg_connection_signal(&line->connection, &path, &parcel);
    else if (kind % 4 == 2) /* in an envelope of its own making */
        dg_connection_post(&line->connection, lane, &parcel);
    else if (parcel.head_size <= DG_DIRECT_HEAD_LIMIT)
        dg_line_post(line->contact, lane, &parcel);
    dg_engine_unlock(engine);
}

/* A true request, but for a greeting of the input's choice. */
static void greet_falsely(struct dg_office *from, unsigned to, struct dg_reader *input)
{
    static struct town_datagram datagram = {.size = DG_REQUEST_SIZE};
    struct dg_greeting greeting = {.session_id = fuzz_below(input, 256)};
    struct dg_noise noise;

    greeting.epoch = fuzz_below(input, 4);
    greeting.versions = fuzz_below(input, 8);
    greeting.ciphers = fuzz_below(input, 8);
    datagram.to = to;
    datagram.path = town_path_from(fuzz_below(input, TOWN_SIZE), DG_OVER_UDP);
    dg_request_write(&from->greeter, from->greeter.prologue,
                     scene.offices[to]->greeter.identity.public_key, &greeting, &noise,
                     datagram.bytes);
    town_deliver(&datagram);
}

/* Loses, repeats, redirects or overwrites the next datagram. */
static void meddle(struct dg_reader *input)
{
    struct town_datagram *datagram = town_intercept();
    const unsigned kind = fuzz_below(input, 256);

    if (!datagram || kind % 4 == 0)
        return;
    if (kind % 4 == 1)
        town_deliver(datagram);
    if (kind % 4 == 2) {
        const struct dg_reader bytes = fuzz_bytes(input, 200);

        dg_put_bytes(datagram->bytes + kind / 4, bytes.at, dg_reader_left(&bytes));
        datagram->size = fuzz_below(input, (unsigned)datagram->size + 1);
    } else {
        datagram->path = town_path_from(kind / 4 % TOWN_SIZE, (enum dg_carrier)(kind / 16 % 2));
    }
    town_deliver(datagram);
}

static void act_with(struct dg_contact *contact, unsigned action, struct dg_reader *input)
{
    struct dg_office *office = contact->office;

    if (action == 0) {
        send_letter(office, contact, input);
    } else if (action <= 2 && contact->line && contact->line->connection.has_path) {
        lie(contact->line, input);
    } else if (action == 3 && contact->line) {
        dg_engine_lock(office->engine);
        dg_connection_end(&contact->line->connection, -ECONNRESET);
        dg_engine_unlock(office->engine);
    } else if (action == 4 && office != scene.offices[DIRECT]) {
        dg_office_forget(office, contact->id);
    } else if (action == 11) {
        char key[DG_KEY_TEXT_SIZE];

        dg_key_format(contact->key, key);
        dg_office_add_member(office, key);
    }
}

static void act(struct dg_reader *input)
{
    const unsigned action = fuzz_below(input, 12), who = fuzz_below(input, 256);
    struct dg_office *office = scene.offices[who % TOWN_SIZE];
    struct dg_contact *contact = dg_map_get(&office->contacts, 1 + who / TOWN_SIZE % 8);

    if (action <= 4 || action == 11) {
        if (contact)
            act_with(contact, action, input);
    } else if (action == 5) {
        fetch_letters(office, who / TOWN_SIZE);
    } else if (action == 6) {
        greet_falsely(office, who / TOWN_SIZE % TOWN_SIZE, input);
    } else if (action == 7) {
        meddle(input);
    } else if (action == 8) {
        town_set_network((enum town_network)(who % TOWN_NETWORKS));
    } else {
        const uint64_t step_ns = DG_US + fuzz_amount(input, action == 9 ? 42 : 28);

        for (unsigned i = 0; i <= who % 8; i++)
            town_pass(step_ns);
    }
}

void fuzz(struct dg_reader *input)
{
    set_scene(fuzz_below(input, 256));
    while (dg_reader_left(input) > 0)
        act(input);
    for (unsigned i = 0; i < 4; i++)
        town_pass(DG_MS);
    for (unsigned i = TOWN_SIZE; i-- > 0;) {
        fetch_letters(scene.offices[i], 8);
        dg_office_close(scene.offices[i]);
        town_settle(i, NULL, NULL);
        town_pass(DG_US);
    }
    stage_close();
}

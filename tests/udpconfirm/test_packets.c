/* What a link does with packets that no honest peer would send, and with wrong calls. */
#include <errno.h>
#include <stdlib.h>

#include "base/prng.h"
#include "base/wire.h"
#include "sim/seeds.h"
#include "sim/sim.h"

#define BYTES(text)                               \
    {                                             \
        (const uint8_t *)(text), sizeof(text) - 1 \
    }

struct packet {
    const uint8_t *bytes;
    size_t size;
};

/* Reads every byte, so that a sanitizer sees a wrong pointer. */
static void count_piece(void *context, const struct dg_piece *piece)
{
    uint8_t copy[DG_HEAD_LIMIT];
    static volatile uint8_t sum;

    assert_in_range(piece->lane, 0, DG_LANES - 1);
    assert_in_range(piece->head_size, 0, DG_HEAD_LIMIT);
    assert_true(piece->offset + piece->size <= piece->body_size);
    dg_put_bytes(copy, piece->head, piece->head_size);
    for (size_t i = 0; i < piece->size; i++)
        sum = sum ^ piece->data[i];
    ++*(size_t *)context;
}

static struct dg_link *create_link(size_t *pieces)
{
    struct dg_link *link = dg_link_create(count_piece, pieces, SIM_ETHERNET);

    assert_non_null(link);
    return link;
}

static void a_replayed_packet_is_refused_and_delivers_nothing(void **state)
{
    size_t pieces = 0;
    struct dg_link *sender = create_link(&pieces), *receiver = create_link(&pieces);
    uint8_t packet[SIM_ETHERNET];
    uint64_t number;

    (void)state;
    for (unsigned lane = 0; lane < DG_LANES; lane++) {
        assert_int_equal(dg_link_send(sender, lane, "once", 4), 0);

        const size_t size = dg_link_output(sender, 0, packet, &number);
        assert_int_equal(dg_link_input(receiver, 0, number, packet, size), 0);
        assert_int_equal(dg_link_input(receiver, 0, number, packet, size), -EALREADY);
        /* The same content under a new number is a resend. */
        assert_int_equal(dg_link_input(receiver, 0, number + 1000, packet, size), 0);
        assert_int_equal(pieces, lane + 1);
    }
    dg_link_free(sender);
    dg_link_free(receiver);
}

static void a_malformed_packet_ends_the_link(void **state)
{
    static const struct packet packets[] = {
        BYTES("\x06"),                 /* an unknown frame */
        BYTES("\x30\x00"),             /* another */
        BYTES("\x02"),                 /* an ACK cut short */
        BYTES("\x02\x00\x05\x01\x01"), /* of a packet that was never sent */
        BYTES("\x02\x00\x00\x00"),     /* without ranges */
        BYTES("\x02\x00\x00\x31"),     /* with too many */
        BYTES("\x02\x00\x00\x01\x02"), /* reaching below zero */
        BYTES("\x03\x08\x01"),         /* credit for a loss-tolerant lane */
        BYTES("\x03\x01\x01"),         /* for one that is not in use */
        BYTES("\x10"),                 /* data without an offset */
        BYTES("\x10\x80\x80\x08x"),    /* beyond the credit */
        BYTES("\x10\x00\x51\x00"),     /* with too long a head */
        BYTES("\x10\x00\x00\xff\xff\xff\xff\xff\xff\xff\xff\x7f"), /* or body */
        BYTES("\x1c\x00\x00\x00\x00"),                             /* on no lane */
        BYTES("\x18\x00\x00\x01\x00xx"),        /* a fragment larger than its message */
        BYTES("\x18\x00\x02\x01\x00x"),         /* a head larger than it */
        BYTES("\x18\x00\x00\x81\x80\x40\x00x"), /* a message over the limit */
    };
    uint8_t out[SIM_ETHERNET];
    uint64_t number;

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(packets); i++) {
        size_t pieces = 0;
        struct dg_link *link = create_link(&pieces);

        assert_int_equal(dg_link_send(link, 0, "", 0), 0);
        assert_int_not_equal(dg_link_output(link, 0, out, &number), 0);
        assert_int_equal(dg_link_input(link, 0, 0, packets[i].bytes, packets[i].size), -EPROTO);
        assert_int_equal(pieces, 0);
        assert_int_equal(dg_link_send(link, 0, "", 0), -EPROTO);
        assert_int_equal(dg_link_output(link, DG_SECOND, out, &number), 0);
        assert_int_equal(dg_link_deadline_ns(link), DG_NEVER);
        dg_link_free(link);
    }
}

static void wrong_sends_are_refused_and_leave_the_link_usable(void **state)
{
    size_t pieces = 0;
    struct dg_link *link = create_link(&pieces);

    (void)state;
    assert_int_equal(dg_link_send(link, DG_LANES, "", 0), -EINVAL);
    assert_int_equal(dg_link_send(link, DG_FIRST_LOSSY_LANE, "", DG_LOSSY_LIMIT + 1), -EMSGSIZE);
    assert_int_equal(dg_link_send(link, 0, "", SIZE_MAX), -EMSGSIZE);
    assert_int_equal(dg_link_post(link, 0, &(struct dg_parcel){.head_size = DG_HEAD_LIMIT + 1}),
                     -EINVAL);
    assert_int_equal(dg_link_backlog(link, 0), 0);
    assert_int_equal(dg_link_send(link, 0, NULL, 0), 0);
    dg_link_free(link);
}

static void a_goodbye_confirms_the_last_message_and_gives_the_reason(void **state)
{
    static const int codes[] = {-ESHUTDOWN, -EPROTO, -EMSGSIZE, -ECONNRESET};
    uint8_t packet[SIM_ETHERNET];
    uint64_t number;

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(codes); i++) {
        size_t pieces = 0;
        struct dg_link *stays = create_link(&pieces), *leaves = create_link(&pieces);

        assert_int_equal(dg_link_send(stays, 0, "last", 4), 0);

        size_t size = dg_link_output(stays, 0, packet, &number);
        assert_int_equal(dg_link_input(leaves, 0, number, packet, size), 0);
        dg_link_end(leaves, codes[i]);
        size = dg_link_output_close(leaves, packet, &number);
        assert_int_equal(dg_link_input(stays, DG_MS, number, packet, size), codes[i]);
        assert_int_equal(dg_link_backlog(stays, 0), 0);
        dg_link_free(stays);
        dg_link_free(leaves);
    }
}

/* Changes a few bytes near the start, where the frames' fields are, and sometimes the size. */
static size_t mangle(uint8_t *packet, size_t size, uint64_t *random)
{
    for (uint64_t changes = dg_prng_below(random, 4); changes > 0; changes--) {
        const uint64_t limit = dg_prng_below(random, 2) ? 0x2c : 0x100;

        packet[dg_prng_below(random, DG_MIN(size, 12))] = (uint8_t)dg_prng_below(random, limit);
    }
    return dg_prng_below(random, 4) ? size : dg_prng_below(random, size);
}

static void pass_mangled(struct dg_link *from, struct dg_link *to, uint64_t now_ns,
                         uint64_t *random)
{
    uint8_t packet[SIM_ETHERNET];
    uint64_t number;

    for (size_t size; (size = dg_link_output(from, now_ns, packet, &number)) > 0;) {
        assert_in_range(size, 1, SIM_ETHERNET - DG_SEAL_SIZE);
        if (dg_prng_below(random, 16) == 0)
            size = mangle(packet, size, random);

        uint8_t *exact = sim_allocate(size + 1); /* so that reading past the end shows */
        dg_put_bytes(exact + 1, packet, size);
        const int rc = dg_link_input(to, now_ns, number, exact + 1, size);
        assert_true(rc == dg_link_status(to) || rc == -ENOBUFS);
        free(exact);
    }
    assert_true(dg_link_deadline_ns(from) > now_ns);
}

static void run_mangled(uint64_t random)
{
    static const uint8_t body[5000];
    size_t pieces = 0;
    struct dg_link *links[] = {create_link(&pieces), create_link(&pieces)};
    uint64_t now_ns = 0;

    for (int step = 0; step < 200 && !dg_link_status(links[0]) && !dg_link_status(links[1]);
         step++) {
        const uint64_t side = dg_prng_below(&random, 2);
        const unsigned lane = (unsigned)dg_prng_below(&random, DG_LANES);

        assert_int_equal(
            dg_link_send(links[side], lane, body, dg_prng_below(&random, step % 2 ? 5000 : 10)), 0);
        now_ns += dg_prng_below(&random, 3 * DG_MS);
        pass_mangled(links[side], links[!side], now_ns, &random);
    }
    dg_link_free(links[0]);
    dg_link_free(links[1]);
}

static void mangled_packets_at_worst_end_the_link(void **state)
{
    (void)state;
    sim_for_seeds(4000, run_mangled);
}

static void run_noise(uint64_t random)
{
    size_t pieces = 0;
    struct dg_link *link = create_link(&pieces);
    uint8_t packet[40];

    for (int rc = 0; rc == 0 || rc == -EALREADY;) {
        const size_t size = dg_prng_below(&random, sizeof packet);
        const uint64_t number = dg_prng_next(&random) >> dg_prng_below(&random, 64);

        for (size_t i = 0; i < size; i++)
            packet[i] = (uint8_t)(dg_prng_next(&random) >> (56 + dg_prng_below(&random, 8)));
        rc = dg_link_input(link, 0, number, packet, size);
    }
    assert_true(dg_link_status(link) < 0);
    dg_link_free(link);
}

static void noise_ends_the_link(void **state)
{
    (void)state;
    sim_for_seeds(20000, run_noise);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replayed_packet_is_refused_and_delivers_nothing),
        cmocka_unit_test(a_malformed_packet_ends_the_link),
        cmocka_unit_test(wrong_sends_are_refused_and_leave_the_link_usable),
        cmocka_unit_test(a_goodbye_confirms_the_last_message_and_gives_the_reason),
        seeded_test(mangled_packets_at_worst_end_the_link),
        seeded_test(noise_ends_the_link),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

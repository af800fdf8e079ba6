/* The link's small structures, each against a plain model of it. */
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/prng.h"
#include "sim/seeds.h"
#include "udpconfirm/inlane.h"
#include "udpconfirm/outlane.h"
#include "udpconfirm/pacer.h"

enum {
    SPAN = 200,
    NUMBERS = 600,
    STREAM_SIZE = 40000,
    PREFIX_SIZE = 4, /* of a message of that size */
};

static void assert_ranges_equal(const struct dg_ranges *set, const bool *model)
{
    for (size_t i = 0; i < set->count; i++) {
        assert_true(set->items[i].start < set->items[i].end);
        assert_true(i == 0 || set->items[i - 1].end < set->items[i].start);
    }
    for (size_t value = 0; value < SPAN; value++)
        assert_int_equal(dg_ranges_contain(set, value), model[value]);
}

static void run_ranges(uint64_t random)
{
    struct dg_ranges set = {0};
    bool model[SPAN] = {0};

    for (int step = 0; step < 100; step++) {
        const uint64_t start = dg_prng_below(&random, SPAN - 20), size = dg_prng_below(&random, 20);
        const bool adds = dg_prng_below(&random, 2);

        assert_int_equal((adds ? dg_ranges_add : dg_ranges_remove)(&set, start, start + size), 0);
        memset(model + start, adds, size);
        if (step % 32 == 31) {
            dg_ranges_remove_below(&set, start);
            memset(model, false, start);
        }
        assert_ranges_equal(&set, model);
    }
    dg_ranges_free(&set);
}

static void ranges_hold_what_a_bitmap_would(void **state)
{
    (void)state;
    sim_for_seeds(200, run_ranges);
}

/* Returns whether the ACK that is owed names `news`. */
static bool check_ack(struct dg_receipts *receipts, const bool *model, uint64_t news)
{
    uint8_t frame[800];
    const uint8_t *end = dg_receipts_write_ack(receipts, 0, frame);
    struct dg_reader reader = dg_reader_of(frame + 1, (size_t)(end - frame - 1));
    struct dg_ack ack;
    bool names_news = false;

    assert_true(dg_ack_read(&ack, &reader));
    assert_int_equal(dg_reader_left(&reader), 0);
    for (size_t i = 0; i < ack.count; i++) {
        for (uint64_t number = ack.ranges[i].start; number < ack.ranges[i].end; number++) {
            assert_true(model[number]);
            names_news |= number == news;
        }
    }
    return names_news;
}

static void run_receipts(uint64_t random)
{
    struct dg_receipts receipts = {0};
    bool model[NUMBERS] = {0};

    for (uint64_t base = 0; base < NUMBERS - 30; base++) {
        const uint64_t number = base + dg_prng_below(&random, 30);

        assert_int_equal(dg_receipts_seen(&receipts, number), model[number]);
        if (model[number])
            continue;
        model[number] = true;
        assert_int_equal(dg_receipts_add(&receipts, 0, number, DG_NEEDS_ACK), 0);
        if (dg_prng_below(&random, 3) == 0)
            assert_true(check_ack(&receipts, model, number));
    }
    dg_receipts_free(&receipts);
}

static void receipts_confirm_what_came_and_nothing_else(void **state)
{
    (void)state;
    sim_for_seeds(100, run_receipts);
}

static void endless_gaps_take_bounded_memory_and_admit_no_replay(void **state)
{
    struct dg_receipts receipts = {0};

    (void)state;
    for (uint64_t number = 0; number < 20000; number += 2)
        assert_int_equal(dg_receipts_add(&receipts, 0, number, DG_NEEDS_ACK), 0);
    assert_in_range(receipts.received.capacity, 1, 1024);
    for (uint64_t number = 0; number < 20000; number += 2)
        assert_true(dg_receipts_seen(&receipts, number));
    assert_false(dg_receipts_seen(&receipts, 19901));
    dg_receipts_free(&receipts);
}

static void fill(uint8_t *bytes, size_t size, uint64_t *random)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)dg_prng_next(random);
}

struct collector {
    uint8_t body[STREAM_SIZE];
    size_t size;
};

static void collect(void *context, const struct dg_piece *piece)
{
    struct collector *collector = context;

    assert_int_equal(piece->offset, collector->size);
    memcpy(collector->body + piece->offset, piece->data, piece->size);
    collector->size += piece->size;
}

/* The model is a flag for each byte of the stream that has got through. */
static void run_lanes(uint64_t random)
{
    static struct collector collector;
    static uint8_t body[STREAM_SIZE - PREFIX_SIZE];
    static bool arrived[STREAM_SIZE + 1];
    struct dg_outlane out;
    struct dg_inlane in = {0};
    uint64_t prefix = 0;

    collector.size = 0;
    memset(arrived, false, sizeof arrived);
    fill(body, sizeof body, &random);
    dg_outlane_init(&out);
    assert_int_equal(
        dg_outlane_push(&out, &(struct dg_parcel){.body = body, .body_size = sizeof body}), 0);
    assert_int_equal(out.end, STREAM_SIZE);

    while (prefix < STREAM_SIZE) {
        const uint64_t jump = dg_prng_below(&random, 4) ? dg_prng_below(&random, 30000) : 0;
        const uint64_t offset = DG_MIN(prefix + jump, STREAM_SIZE - 1);
        const uint64_t wanted = 1 + dg_prng_below(&random, 1500);
        const struct dg_span span = {offset, (uint16_t)DG_MIN(wanted, STREAM_SIZE - offset), 0};
        uint8_t bytes[1500];

        dg_outlane_take(&out, span.offset, span.size, bytes);
        assert_int_equal(dg_outlane_lost(&out, &span), 0);
        if (dg_prng_below(&random, 2)) {
            assert_int_equal(dg_inlane_input(&in, 0, span.offset, bytes, span.size,
                                             &(struct dg_receiver){collect, &collector}),
                             0);
            assert_int_equal(dg_outlane_acked(&out, &span), 0);
            memset(arrived + span.offset, true, span.size);
        }
        while (arrived[prefix])
            prefix++;
        assert_int_equal(in.delivered, prefix);
        assert_int_equal(out.confirmed, prefix);
        for (size_t i = 0; i < out.lost.count; i++)
            assert_null(memchr(arrived + out.lost.items[i].start, true,
                               out.lost.items[i].end - out.lost.items[i].start));
    }
    assert_int_equal(collector.size, sizeof body);
    assert_memory_equal(collector.body, body, sizeof body);
    dg_outlane_free(&out, 0);
    dg_inlane_free(&in);
}

static void lanes_rebuild_a_stream_from_overlapping_parts(void **state)
{
    (void)state;
    sim_for_seeds(200, run_lanes);
}

static void the_pacer_keeps_its_rate_and_its_bursts_although_woken_late(void **state)
{
    const struct dg_congestion congestion = {
        .mtu = 1000, .pacing_rate = 50000000, .burst_ns = DG_MS};
    struct dg_pacer pacer = {0};
    uint64_t random = 1, packets = 0;

    (void)state;
    for (uint64_t now_ns = 1; now_ns < DG_SECOND;) {
        uint64_t burst = 0;

        for (; dg_pacer_allows(&pacer, now_ns, false, &congestion); burst++)
            dg_pacer_spend(&pacer, 1000);
        assert_in_range(burst, 1, 51);
        packets += burst;
        now_ns = pacer.resume_ns + dg_prng_below(&random, 500 * DG_US);
    }
    assert_in_range(packets, 49950, 50050);
}

static void the_least_rtt_expires_and_timeouts_stop_growing(void **state)
{
    struct dg_rtt rtt;

    (void)state;
    dg_rtt_init(&rtt, 0);
    dg_rtt_add(&rtt, 0, 11 * DG_MS, DG_MS);
    assert_int_equal(rtt.min_ns, 10 * DG_MS);
    for (uint64_t now_ns = 0; now_ns <= 21 * DG_SECOND; now_ns += 100 * DG_MS)
        dg_rtt_add(&rtt, now_ns, 30 * DG_MS, 0);
    assert_int_equal(rtt.min_ns, 30 * DG_MS);
    assert_in_range(dg_rtt_timeout_ns(&rtt, 0), 30 * DG_MS, 35 * DG_MS);
    assert_int_equal(dg_rtt_timeout_ns(&rtt, 1000), rtt.smoothed_ns + 100 * DG_MS);
}

static void a_stall_leaves_the_rtt_alone_but_a_slower_path_does_not(void **state)
{
    struct dg_rtt rtt;

    (void)state;
    dg_rtt_init(&rtt, 0);
    dg_rtt_add(&rtt, DG_SECOND, DG_MS, 0);
    for (uint64_t left_ms = 8000; left_ms > 0; left_ms -= 100) /* the ACKs that have queued up */
        assert_false(dg_rtt_add(&rtt, 10 * DG_SECOND, left_ms * DG_MS, 0));
    assert_true(dg_rtt_add(&rtt, 11 * DG_SECOND, DG_MS, 0));
    assert_int_equal(rtt.smoothed_ns, DG_MS);

    assert_false(dg_rtt_add(&rtt, 20 * DG_SECOND, 2 * DG_SECOND, 0));
    for (uint64_t now_ns = 22 * DG_SECOND; now_ns < 60 * DG_SECOND; now_ns += DG_SECOND)
        assert_true(dg_rtt_add(&rtt, now_ns, 2 * DG_SECOND, 0));
    assert_in_range(rtt.smoothed_ns, 1900 * DG_MS, 2 * DG_SECOND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        seeded_test(ranges_hold_what_a_bitmap_would),
        seeded_test(receipts_confirm_what_came_and_nothing_else),
        cmocka_unit_test(endless_gaps_take_bounded_memory_and_admit_no_replay),
        seeded_test(lanes_rebuild_a_stream_from_overlapping_parts),
        cmocka_unit_test(the_pacer_keeps_its_rate_and_its_bursts_although_woken_late),
        cmocka_unit_test(the_least_rtt_expires_and_timeouts_stop_growing),
        cmocka_unit_test(a_stall_leaves_the_rtt_alone_but_a_slower_path_does_not),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

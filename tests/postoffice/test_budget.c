/* What senders can make a receiver hold. */
#include "offices.h"
#include "postoffice/mailbox.h"

#define BUDGET (2 * DG_MIB)
/* What each lane may have beyond the budget: its own credit, and its tray's allowance. */
#define LANE_SLACK ((128 + 32 + 16) * DG_KIB)

enum {
    SENDERS = 100,
};

static size_t held_by(struct dg_office *office)
{
    const struct dg_mailbox *mailbox = office->desk_state;

    dg_engine_lock(office->engine);
    const size_t bytes = mailbox->unfetched + mailbox->arriving;
    dg_engine_unlock(office->engine);
    return bytes;
}

static struct dg_office *open_receiver(void)
{
    return open_office((struct dg_office_options){.accept_guests = true, .memory_budget = BUDGET});
}

static void a_slow_receiver_makes_the_sender_wait_and_loses_nothing(void **state)
{
    struct dg_office *receiver = open_receiver(),
                     *sender = open_office((struct dg_office_options){0});
    const dg_peer peer = introduce(sender, receiver);
    uint8_t *bytes = make_bytes(50000, 256, 1);
    int sent = 0, rc;

    (void)state;
    while ((rc = dg_office_send(sender, peer, 0, DG_BINARY, bytes, 50000, 200, NULL)) == 0)
        assert_true(++sent < 1000);
    assert_int_equal(rc, -EAGAIN);
    assert_true(held_by(receiver) <= BUDGET + LANE_SLACK);

    /* Another lane is not held up. */
    assert_ok(dg_office_send(sender, peer, 1, DG_BINARY, "beat", 4, 0, &error));
    for (int i = 0; i <= sent; i++) {
        struct dg_letter *letter;
        dg_peer from = DG_ANYONE;

        assert_ok(dg_office_receive(receiver, &from, WAIT_MS, &letter, &error));
        assert_int_equal(dg_letter_size(letter), dg_letter_lane(letter) == 1 ? 4 : 50000);
        assert_true(i < sent || dg_letter_lane(letter) == 0);
        dg_letter_free(letter);
    }
    free(bytes);
    dg_office_close(sender);
    dg_office_close(receiver);
}

static void small_letters_cost_no_more_than_their_credit(void **state)
{
    struct dg_office *receiver = open_receiver(),
                     *sender = open_office((struct dg_office_options){0});
    const dg_peer peer = introduce(sender, receiver);
    const uint32_t count = 60000;

    (void)state;
    for (uint32_t i = 0; i < count; i++)
        assert_ok(dg_office_send(sender, peer, 0, DG_BINARY, &i, i % 5, 0, &error));
    assert_eventually(held_by(receiver) > BUDGET / 2);
    dg_office_flush(sender, peer, 200, NULL);
    assert_true(held_by(receiver) <= BUDGET + LANE_SLACK);
    for (uint32_t i = 0; i < count; i++)
        expect_bytes(receiver, DG_ANYONE, &i, i % 5);
    assert_int_equal(held_by(receiver), 0);
    dg_office_close(sender);
    dg_office_close(receiver);
}

static void a_hundred_senders_stay_within_the_budget_and_all_get_through(void **state)
{
    const size_t size = 600000;
    struct dg_office *receiver = open_receiver(), *senders[SENDERS];
    uint8_t *bytes = make_bytes(size, 256, 1);

    (void)state;
    for (size_t i = 0; i < SENDERS; i++) {
        senders[i] = open_office((struct dg_office_options){.patience_ms = WAIT_MS});
        assert_ok(dg_office_send(senders[i], introduce(senders[i], receiver), 0, DG_BINARY, bytes,
                                 size, 0, &error));
    }
    for (size_t i = 0; i < SENDERS; i++) {
        assert_true(held_by(receiver) <= BUDGET + size + SENDERS * LANE_SLACK);
        expect_bytes(receiver, DG_ANYONE, bytes, size);
    }
    for (size_t i = 0; i < SENDERS; i++)
        dg_office_close(senders[i]);
    free(bytes);
    dg_office_close(receiver);
}

static void a_full_mailbox_still_takes_the_letter_that_is_waited_for(void **state)
{
    const size_t size = 3 * BUDGET;
    struct dg_office *receiver = open_receiver();
    struct dg_office *hog = open_office((struct dg_office_options){0}),
                     *wanted = open_office((struct dg_office_options){0});
    const dg_peer to_wanted = introduce(receiver, wanted);
    uint8_t *bytes = make_bytes(size, 256, 1);

    (void)state;
    assert_ok(dg_office_send(hog, introduce(hog, receiver), 0, DG_BINARY, bytes, size, 0, &error));
    assert_ok(dg_office_flush(hog, DG_ANYONE, WAIT_MS, &error));
    assert_ok(
        dg_office_send(wanted, introduce(wanted, receiver), 0, DG_BINARY, bytes, size, 0, &error));
    expect_bytes(receiver, to_wanted, bytes, size);
    expect_bytes(receiver, DG_ANYONE, bytes, size);
    free(bytes);
    dg_office_close(hog);
    dg_office_close(wanted);
    dg_office_close(receiver);
}

static void letters_wait_in_their_packed_size(void **state)
{
    const size_t size = 16 * DG_MIB;
    struct dg_office *receiver = open_receiver();
    struct dg_office *sender =
        open_office((struct dg_office_options){.compression = DG_COMPRESSION_ZSTD});
    uint8_t *zeros = calloc(1, size);

    (void)state;
    assert_ok(
        dg_office_send(sender, introduce(sender, receiver), 0, DG_BINARY, zeros, size, 0, &error));
    assert_ok(dg_office_flush(sender, DG_ANYONE, WAIT_MS, &error));
    assert_in_range(held_by(receiver), 1, size / 100);
    expect_bytes(receiver, DG_ANYONE, zeros, size);
    free(zeros);
    dg_office_close(sender);
    dg_office_close(receiver);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_receiver_makes_the_sender_wait_and_loses_nothing),
        cmocka_unit_test(small_letters_cost_no_more_than_their_credit),
        cmocka_unit_test(a_hundred_senders_stay_within_the_budget_and_all_get_through),
        cmocka_unit_test(a_full_mailbox_still_takes_the_letter_that_is_waited_for),
        cmocka_unit_test(letters_wait_in_their_packed_size),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

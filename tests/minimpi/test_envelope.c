#include "testing.h"

#include "minimpi/messages/envelope.h"

/* Ranks of different releases meet only if MM_WIRE_NAME is equal, so these bytes go with it. */
static void the_bytes_are_those_of_the_manual(void **state)
{
    const struct mm_envelope offer = {MM_OFFER, 72, {3, 1, 300}, 9, UINT64_C(1) << 32};
    const uint8_t expected[] = {4, 72, 3, 1, 0xac, 0x02, 0x80, 0x80, 0x80, 0x80, 0x10};
    uint8_t head[MM_ENVELOPE_LIMIT];

    (void)state;
    assert_string_equal(MM_WIRE_NAME, "minimpi/2");
    assert_int_equal(mm_envelope_write(&offer, head), sizeof expected);
    assert_memory_equal(head, expected, sizeof expected);
}

static void the_largest_of_each_kind_is_read_back_and_only_whole(void **state)
{
    (void)state;
    for (enum mm_kind kind = MM_EAGER; kind <= MM_CREDIT; kind++) {
        const struct mm_envelope sent = {
            kind, INT_MAX, {UINT64_MAX, INT_MAX, INT_MAX - 1}, UINT64_MAX - 1, UINT64_MAX - 2};
        struct mm_envelope got = {0};
        uint8_t head[MM_ENVELOPE_LIMIT + 1] = {0};
        const size_t size = mm_envelope_write(&sent, head);

        assert_in_range(size, 2, MM_ENVELOPE_LIMIT);
        for (size_t other_size = 0; other_size <= size + 1; other_size++)
            assert_int_equal(mm_envelope_read(&got, head, other_size), other_size == size);

        assert_true(mm_envelope_read(&got, head, size));
        assert_int_equal(got.kind, kind);
        assert_int_equal(got.credit, sent.credit);
        if (kind <= MM_OFFER)
            assert_memory_equal(&got.label, &sent.label, sizeof got.label);
        assert_int_equal(got.ticket, mm_kind_has_ticket(kind) ? sent.ticket : 0);
        assert_int_equal(got.size, mm_kind_has_size(kind) ? sent.size : 0);
    }
}

static void unknown_kinds_and_wildcards_are_refused(void **state)
{
    const uint8_t unknown[] = {MM_CREDIT + 1, 0};
    uint8_t head[MM_ENVELOPE_LIMIT];
    struct mm_envelope envelope = {.kind = MM_EAGER, .label.source = -1};
    const size_t size = mm_envelope_write(&envelope, head);

    (void)state;
    assert_false(mm_envelope_read(&envelope, head, size));
    assert_false(mm_envelope_read(&envelope, unknown, sizeof unknown));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bytes_are_those_of_the_manual),
        cmocka_unit_test(the_largest_of_each_kind_is_read_back_and_only_whole),
        cmocka_unit_test(unknown_kinds_and_wildcards_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

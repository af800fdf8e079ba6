/* Codecs, the choice between them, and envelopes. */
#include "offices.h"
#include "postoffice/compression/chooser.h"
#include "postoffice/compression/codec.h"
#include "postoffice/compression/envelope.h"

static void a_block_expands_to_exactly_its_stated_size_or_not_at_all(void **state)
{
    static uint8_t plain[5000], packed[500], out[5001];
    struct dg_codec codec = {0};

    (void)state;
    for (enum dg_compression method = DG_COMPRESSION_LZ4; method <= DG_COMPRESSION_ZSTD; method++) {
        const size_t size =
            dg_codec_compress(&codec, method, plain, sizeof plain, packed, sizeof packed);

        assert_int_equal(dg_codec_expand(&codec, method, packed, size, out, 5000), 0);
        assert_int_equal(dg_codec_expand(&codec, method, packed, size, out, 5001), -EINVAL);
        assert_int_equal(dg_codec_expand(&codec, method, packed, size - 1, out, 5000), -EINVAL);
        out[4999] = 1;
        assert_int_equal(dg_codec_expand(&codec, method, packed, size, out, 4999), -EINVAL);
        assert_int_equal(out[4999], 1);
    }
    dg_codec_free(&codec);
}

static enum dg_compression choice_at(struct dg_chooser *chooser, uint64_t megabytes_per_s)
{
    const struct dg_link_stats link = {.rate_bytes_per_s = megabytes_per_s * 1000000};

    return dg_chooser_choose(chooser, DG_BLOCK_SIZE, &link);
}

static void the_slower_the_link_the_harder_it_packs(void **state)
{
    struct dg_chooser chooser;

    (void)state;
    dg_chooser_init(&chooser, DG_COMPRESSION_ADAPTIVE);
    assert_int_equal(choice_at(&chooser, 2000), DG_COMPRESSION_NONE);
    assert_int_equal(choice_at(&chooser, 115), DG_COMPRESSION_LZ4);
    assert_int_equal(choice_at(&chooser, 22), DG_COMPRESSION_ZSTD);

    /* On a processor ten times slower, the same link is better served by the cheaper codec. */
    for (int i = 0; i < 20; i++)
        dg_chooser_learn(&chooser, DG_COMPRESSION_ZSTD, 3600, 1000, 3600 * 40);
    assert_int_equal(choice_at(&chooser, 22), DG_COMPRESSION_LZ4);
}

static void data_that_will_not_shrink_is_seldom_tried_but_not_given_up_on(void **state)
{
    struct dg_chooser chooser;
    int tries = 0;

    (void)state;
    dg_chooser_init(&chooser, DG_COMPRESSION_ADAPTIVE);
    for (int block = 0; block < 1000; block++) {
        const enum dg_compression method = choice_at(&chooser, 22);

        if (method != DG_COMPRESSION_NONE) {
            dg_chooser_learn(&chooser, method, DG_BLOCK_SIZE, 0, 1000);
            tries++;
        }
    }
    assert_in_range(tries, 20, 50);
}

static void a_link_that_keeps_waiting_for_the_compressor_gets_plain_data(void **state)
{
    struct dg_chooser chooser;

    (void)state;
    dg_chooser_init(&chooser, DG_COMPRESSION_ADAPTIVE);
    for (int i = 0; i < 4; i++)
        dg_chooser_note_pace(&chooser, true);
    assert_int_equal(choice_at(&chooser, 50), DG_COMPRESSION_NONE);
}

static bool accepts(struct dg_envelope_reader *lane, struct dg_envelope envelope, size_t body_size)
{
    uint8_t head[DG_HEAD_LIMIT];
    const struct dg_piece piece = {.head = head,
                                   .head_size = dg_envelope_write(&envelope, "up", 2, head),
                                   .body_size = body_size,
                                   .size = body_size};
    struct dg_part part;

    return dg_envelope_read(lane, &piece, &part) && part.piece.head_size == 2;
}

/* The layers above copy to these offsets, so a peer must not be able to bend them. */
static void parts_must_continue_their_message_exactly(void **state)
{
    const enum dg_compression none = DG_COMPRESSION_NONE, zstd = DG_COMPRESSION_ZSTD;
    struct dg_envelope_reader lane = {0};

    (void)state;
    assert_false(accepts(&lane, (struct dg_envelope){zstd, 1000, 1, 500}, 10));
    assert_false(accepts(&lane, (struct dg_envelope){zstd, 1000, 0, 1001}, 10));
    assert_false(accepts(&lane, (struct dg_envelope){zstd, 1000, 0, 500}, 500));
    assert_false(accepts(&lane, (struct dg_envelope){zstd, 1 << 20, 0, DG_BLOCK_SIZE + 1}, 10));
    assert_false(accepts(&lane, (struct dg_envelope){zstd + 1, 1000, 0, 500}, 10));
    assert_true(accepts(&lane, (struct dg_envelope){zstd, 1000, 0, 500}, 10));

    assert_false(accepts(&lane, (struct dg_envelope){none, 8, 0, 8}, 8));
    assert_false(accepts(&lane, (struct dg_envelope){none, 2000, 500, 1500}, 1500));
    assert_false(accepts(&lane, (struct dg_envelope){none, 1000, 500, 500}, 501));
    assert_true(accepts(&lane, (struct dg_envelope){none, 1000, 500, 500}, 500));
    assert_true(accepts(&lane, (struct dg_envelope){none, 8, 0, 8}, 8));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_expands_to_exactly_its_stated_size_or_not_at_all),
        cmocka_unit_test(the_slower_the_link_the_harder_it_packs),
        cmocka_unit_test(data_that_will_not_shrink_is_seldom_tried_but_not_given_up_on),
        cmocka_unit_test(a_link_that_keeps_waiting_for_the_compressor_gets_plain_data),
        cmocka_unit_test(parts_must_continue_their_message_exactly),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

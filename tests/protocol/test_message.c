#include <errno.h>
#include <limits.h>
#include <string.h>

#include "base/prng.h"
#include "protocol/frame.h"
#include "testing.h"

static int decode(struct dg_message *message, const char *xml, struct dg_error *error)
{
    return dg_message_decode(message, xml, strlen(xml), error);
}

static void random_text(uint64_t *seed, char text[64])
{
    static const char *const pieces[] = {"a",
                                         " ",
                                         "\t",
                                         "\n",
                                         "\r",
                                         "<",
                                         "&",
                                         "]]>",
                                         "\"",
                                         "'",
                                         "\x01",
                                         "\xff",
                                         "é",
                                         "😀",
                                         "\\",
                                         "\xc3",
                                         "\xed\xa0\x80",
                                         "\xef\xbf\xbf",
                                         "\xc0\x80",
                                         "\xf4\x90\x80\x80"};

    *text = '\0';
    for (uint64_t count = dg_prng_below(seed, 6); count > 0; count--)
        text = stpcpy(text, pieces[dg_prng_below(seed, DG_LENGTH(pieces))]);
}

static void any_text_survives_as_attribute_and_as_element(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 3000; round++) {
        char text[64];
        const char *arguments[] = {text};
        const struct dg_message sent = {
            .type = DG_MSG_RUN,
            .run = {.spec = {.command = {text, .arguments = {arguments, 1}},
                             .mpi = {3},
                             .transport = DG_TRANSPORT_TCP}},
        };
        struct dg_buffer bytes = {0};
        struct dg_message got;

        random_text(&seed, text);
        assert_int_equal(dg_message_encode(&sent, &bytes), 0);
        assert_int_equal(dg_message_decode(&got, bytes.data, bytes.size, NULL), 0);
        assert_string_equal(got.run.spec.command.program, text);
        assert_string_equal(got.run.spec.command.arguments.items[0], text);
        assert_int_equal(got.run.spec.mpi.ranks, 3);
        assert_int_equal(got.run.spec.transport, DG_TRANSPORT_TCP);
        assert_null(got.run.spec.name);
        dg_arena_free(&got.arena);
        dg_buffer_free(&bytes);
    }
}

static void any_bytes_survive_as_an_excerpt(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 2; round < 1000; round++) {
        char bytes[65] = "";
        struct dg_result result = {.task = 7, .out = {round, bytes, 0}};
        const struct dg_message sent = {.type = DG_MSG_RESULTS, .results = {1, {&result, 1}}};
        struct dg_buffer xml = {0};
        struct dg_message got;

        random_text(&seed, bytes);
        result.out.size = 1 + dg_prng_below(&seed, strlen(bytes) + 1); /* may cut, or take a NUL */
        assert_int_equal(dg_message_encode(&sent, &xml), 0);
        assert_int_equal(dg_message_decode(&got, xml.data, xml.size, NULL), 0);
        assert_int_equal(got.results.results.items[0].out.offset, round);
        assert_int_equal(got.results.results.items[0].out.size, result.out.size);
        assert_memory_equal(got.results.results.items[0].out.data, bytes, result.out.size);
        dg_arena_free(&got.arena);
        dg_buffer_free(&xml);
    }
}

static void every_type_has_a_name_of_its_own(void **state)
{
    (void)state;
    for (int one = 0; one < DG_MESSAGE_TYPES; one++)
        for (int other = 0; other < one; other++)
            assert_string_not_equal(dg_message_name(one), dg_message_name(other));
}

static void what_a_newer_peer_adds_is_ignored(void **state)
{
    struct dg_message message;

    (void)state;
    assert_int_equal(decode(&message, "<status job='7' colour='red'><new/></status>", NULL), 0);
    assert_int_equal(message.type, DG_MSG_STATUS);
    assert_int_equal(message.job, 7);
}

static void faults_are_named(void **state)
{
    static const struct {
        const char *xml, *words;
        int code;
    } cases[] = {
        {"<status version='2'/>", "upgrade", -EPROTONOSUPPORT},
        {"<dance/>", "<dance>", -ENOMSG},
        {"<status job='-1'/>", "attribute job of <status>", -EINVAL},
        {"<exited status='4294967296'/>", "in range", -EINVAL},
        {"<exited stage='late'/>", "\"late\"", -EINVAL},
        {"<hello host='h'/>", "attribute card of <hello>: is missing", -EINVAL},
        {"<run><job/></run>", "lacks a <command>", -EINVAL},
        {"<login secret-base64='AA=='/>", "other than NUL", -EINVAL},
        {"<cards><card encoding='hex'>00</card></cards>", "base64", -EINVAL},
    };

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(cases); i++) {
        struct dg_message message;
        struct dg_error error;

        assert_int_equal(decode(&message, cases[i].xml, &error), cases[i].code);
        assert_non_null(strstr(error.text, cases[i].words));
    }
}

/* Released peers and stored jobs depend on these very words. */
static void the_formats_are_as_documented(void **state)
{
    struct dg_slave_view slave = {"a\"\x1b\xff", DG_SLAVE_BUSY, 4, 1, .dedicated = true};
    const struct dg_message reply = {.type = DG_MSG_REPLY, .reply = {.slaves = {&slave, 1}}};
    struct dg_buffer xml = {0};
    struct dg_buffer json = {0};

    (void)state;
    dg_message_encode(&reply, &xml);
    assert_string_equal(xml.data,
                        "<reply version=\"1\">\n<slave name-base64=\"YSIb/w==\" "
                        "state=\"busy\" slots=\"4\" used=\"1\" dedicated=\"true\"/>\n</reply>\n");
    dg_member_write_json(&json, &dg_reply_schema, "slaves", &reply.reply);
    assert_ptr_equal(strstr(json.data, /* later releases add keys */
                            "[{\"name\": \"a\\\"\\u001b\xef\xbf\xbd\", \"state\": \"busy\", "
                            "\"slots\": 4, \"used\": 1, \"dedicated\": true, \"addresses\": null"),
                     json.data);
    dg_buffer_free(&xml);
    dg_buffer_free(&json);
}

static void a_frame_is_read_only_once_it_is_whole(void **state)
{
    const struct dg_message sent = {.type = DG_MSG_OUTPUT, .payload = "\0<\xff", .payload_size = 3};
    struct dg_buffer whole = {0};
    struct dg_message got;
    size_t offset = 0;

    (void)state;
    dg_buffer_append(&whole, "\6\0\0\0<new/>", 10);
    assert_int_equal(dg_frame_write(&whole, &sent), 0);
    for (struct dg_buffer part = {.data = whole.data}; part.size < whole.size; part.size++)
        assert_int_equal(dg_frame_read(&part, &offset, &got, NULL), -EAGAIN);
    assert_int_equal(dg_frame_read(&whole, &offset, &got, NULL), 0);
    assert_int_equal(got.payload_size, 3);
    assert_memory_equal(got.payload, sent.payload, 3);
    dg_buffer_printf(&whole, "stray text");
    assert_int_equal(dg_frame_read(&whole, &offset, &got, NULL), -EINVAL);
    dg_buffer_free(&whole);
}

static void a_number_beyond_a_readers_range_is_written_as_the_largest(void **state)
{
    struct dg_result result = {
        .status = UINT_MAX, .cpu_us = UINT64_MAX, .out = {UINT64_MAX, "a", 1}};
    const struct dg_message sent = {.type = DG_MSG_RESULTS, .results = {1, {&result, 1}}};
    struct dg_buffer bytes = {0};
    struct dg_message got;

    (void)state;
    assert_int_equal(dg_message_encode(&sent, &bytes), 0);
    assert_int_equal(dg_message_decode(&got, bytes.data, bytes.size, NULL), 0);
    assert_int_equal(got.results.results.items[0].status, INT_MAX);
    assert_int_equal(got.results.results.items[0].cpu_us, INT64_MAX);
    assert_int_equal(got.results.results.items[0].out.offset, INT64_MAX);
    dg_arena_free(&got.arena);
    dg_buffer_free(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_text_survives_as_attribute_and_as_element),
        cmocka_unit_test(any_bytes_survive_as_an_excerpt),
        cmocka_unit_test(every_type_has_a_name_of_its_own),
        cmocka_unit_test(what_a_newer_peer_adds_is_ignored),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(a_number_beyond_a_readers_range_is_written_as_the_largest),
        cmocka_unit_test(the_formats_are_as_documented),
        cmocka_unit_test(a_frame_is_read_only_once_it_is_whole),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <sys/socket.h>

#include "protocol/channel.h"
#include "scratch.h"

static const struct dg_message word = {.type = DG_MSG_INIT};

struct pair {
    struct dg_loop loop;
    struct dg_channel channel;
    int other_fd;
    unsigned heard;
};

/* So that there is always more to read. */
static void hear_and_provoke(void *context, struct dg_message *message)
{
    struct pair *pair = context;

    (void)message;
    assert_true(++pair->heard < 100);
    assert_int_equal(dg_frame_send(pair->other_fd, &word, 0), 0);
}

static void open_pair(struct pair *pair)
{
    static const struct dg_channel_handler handler = {.message = hear_and_provoke};
    int ends[2];

    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    *pair = (struct pair){.other_fd = ends[1]};
    dg_loop_init(&pair->loop);
    dg_channel_open(&pair->channel, &pair->loop, ends[0], &handler, pair);
}

static void close_pair(struct pair *pair)
{
    close(pair->other_fd);
    dg_channel_close(&pair->channel);
    dg_loop_free(&pair->loop);
}

static void draining_ends_though_more_keeps_coming(void **state)
{
    struct pair pair;

    (void)state;
    open_pair(&pair);
    for (int i = 0; i < 3; i++)
        assert_int_equal(dg_frame_send(pair.other_fd, &word, 0), 0);
    dg_channel_drain(&pair.channel);
    assert_true(pair.heard >= 3);
    close_pair(&pair);
}

static void offers_that_nobody_reads_stop_at_the_limit(void **state)
{
    static const char bytes[DG_MIB];
    const struct dg_message piece = {
        .type = DG_MSG_OUTPUT, .payload = bytes, .payload_size = sizeof bytes};
    struct pair pair;

    (void)state;
    open_pair(&pair);
    for (int i = 0; i < 32; i++)
        dg_channel_offer(&pair.channel, &piece);
    assert_in_range(pair.channel.out.size, 16 * DG_MIB, 18 * DG_MIB);
    close_pair(&pair);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(draining_ends_though_more_keeps_coming),
        cmocka_unit_test(offers_that_nobody_reads_stop_at_the_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

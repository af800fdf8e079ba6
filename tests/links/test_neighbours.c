#include "links/neighbours.h"
#include "testing.h"

/* Lets all that is pending happen now. */
static void fire_timers(struct dg_loop *loop)
{
    for (struct dg_list *node; (node = dg_list_pop(&loop->timers));) {
        const struct dg_timer *timer = DG_OWNER(node, struct dg_timer, node);

        timer->fire(timer->context);
    }
}

static void no_neighbour_outlasts_its_measurements(void **state)
{
    static const struct dg_courier_handler handler = {0};
    const struct dg_office_options options = {.listen = "127.0.0.1:0"};
    struct dg_courier courier;
    struct dg_neighbours neighbours = {.courier = &courier};
    struct dg_office *other;
    struct dg_loop loop;
    char card[DG_CARD_SIZE];
    dg_peer peer;

    (void)state;
    dg_loop_init(&loop);
    assert_int_equal(dg_courier_open(&courier, &loop, &options, &handler, NULL, NULL), 0);
    assert_int_equal(dg_office_open(&other, &options, NULL), 0);
    dg_office_card(other, card);

    dg_neighbours_measure(&neighbours, &(struct dg_measure){.slave = 1, .card = "no card"});
    dg_neighbours_measure(&neighbours, &(struct dg_measure){.slave = 2, .card = card});
    /* As the end of a trial with that slave does. */
    assert_int_equal(dg_office_introduce(courier.office, card, &peer, NULL), 0);
    dg_courier_forget(&courier, peer);
    dg_neighbours_measure(&neighbours, &(struct dg_measure){.slave = 2, .card = card});
    assert_true(neighbours.by_peer.count > 0);

    fire_timers(&loop);
    assert_int_equal(neighbours.by_peer.count, 0);
    dg_neighbours_free(&neighbours);
    dg_office_close(other);
    dg_courier_close(&courier);
    dg_loop_free(&loop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_neighbour_outlasts_its_measurements)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}

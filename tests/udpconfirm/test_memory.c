/* A link's allocations: none for a small message, and any one may fail. The linker sends malloc,
 * calloc and realloc here. */
#include <errno.h>

#include "sim/seeds.h"
#include "sim/workloads.h"

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *memory, size_t size);

static uint64_t allocations, doomed; /* counted from 1 */

void *__wrap_malloc(size_t size)
{
    return ++allocations == doomed ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return ++allocations == doomed ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return ++allocations == doomed ? NULL : __real_realloc(memory, size);
}

static void doom(uint64_t allocation)
{
    allocations = 0;
    doomed = allocation;
}

static void a_steady_exchange_of_small_messages_allocates_nothing(void **state)
{
    const struct sim_network network = {.wire = {.delay_ns = 5 * DG_US}};
    struct sim *sim = sim_create_pair(&network, 1);

    (void)state;
    sim_ping_pong(sim, 8, 10);
    doom(0);
    sim_ping_pong(sim, 8, 5000);
    assert_int_equal(allocations, 0);
    sim_free(sim);
}

static void a_link_that_cannot_be_made_is_null(void **state)
{
    struct dg_link *link = NULL;

    (void)state;
    for (uint64_t allocation = 1; !link; allocation++) {
        doom(allocation);
        link = dg_link_create(NULL, NULL, SIM_ETHERNET);
        assert_int_equal(link == NULL, allocations >= doomed);
    }
    doom(0);
    dg_link_free(link);
}

static void send_mixture(struct sim *sim)
{
    static const unsigned lanes[] = {0, 1, DG_FIRST_LOSSY_LANE};

    for (size_t i = 0; i < 24; i++) {
        const struct sim_message message = {lanes[i % 3], i, i * i * 150, i % 4 < 2};
        const int rc = sim_post(sim->ends[i % 2], message);

        assert_true(rc == 0 || rc == -ENOMEM);
        if (i == 12)
            dg_link_set_path(sim->a->link, &(struct dg_link_path){.largest_datagram = SIM_JUMBO});
        sim_run_for(sim, 2 * DG_MS);
    }
}

static void run_failing(uint64_t seed)
{
    const struct sim_network network = {
        .wire = {.delay_ns = DG_MS, .loss = 0.1, .reordering = 0.1, .reordering_ns = 3 * DG_MS}};

    for (uint64_t allocation = 1, total = 1; allocation <= total; allocation++) {
        struct sim *sim = sim_create_pair(&network, seed);

        sim->links_may_end = true;
        doom(allocation);
        send_mixture(sim);
        sim_run_for(sim, 10 * DG_SECOND);
        total = DG_MAX(total, allocations);
        doom(0);
        assert_true(sim_is_settled(sim) || dg_link_status(sim->a->link) == -ENOMEM ||
                    dg_link_status(sim->b->link) == -ENOMEM);
        sim_free(sim);
    }
}

static void a_failed_allocation_refuses_the_send_or_ends_the_link_or_is_survived(void **state)
{
    (void)state;
    sim_for_seeds(5, run_failing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_exchange_of_small_messages_allocates_nothing),
        cmocka_unit_test(a_link_that_cannot_be_made_is_null),
        seeded_test(a_failed_allocation_refuses_the_send_or_ends_the_link_or_is_survived),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

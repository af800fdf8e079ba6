#include "base/clock.h"
#include "base/macros.h"
#include "links/bandwidth.h"
#include "testing.h"

/* Returns the bytes that it has sent. */
static uint64_t probe(struct dg_bandwidth_run *run, uint64_t kb_per_s, uint64_t rtt_ns)
{
    uint64_t bytes = 0, now_ns = 0;

    do {
        bytes += dg_bandwidth_next_size(run);
        run->sent_ns = now_ns;
        now_ns += rtt_ns + run->size * DG_MS / kb_per_s;
    } while (dg_bandwidth_hear(run, now_ns, rtt_ns));
    return bytes;
}

static void a_link_is_measured_with_no_more_than_it_takes(void **state)
{
    struct dg_bandwidth_run narrow = {0}, wide = {0}, far = {0};

    (void)state;
    assert_int_equal(probe(&narrow, 250, DG_MS), (32 + 64) * DG_KIB);
    assert_in_range(narrow.kb_per_s, 249, 250);
    assert_in_range(probe(&wide, 1000000, 100 * DG_US), 2 * DG_MIB, 4 * DG_MIB);
    assert_in_range(wide.kb_per_s, 999000, 1000000);
    probe(&far, 25000, 40 * DG_MS);
    assert_in_range(far.kb_per_s, 24900, 25000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_link_is_measured_with_no_more_than_it_takes)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}

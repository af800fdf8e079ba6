/* The diagnosis of made-up pools, and the order in which their links are tried. */
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/prng.h"
#include "doctor/diagnosis.h"
#include "doctor/rota.h"
#include "testing.h"

#define EACH_LINK(link)                                                                        \
    for (struct dg_tried_link * (link) = facts.links; (link) < facts.links + facts.link_count; \
         (link)++)

static const struct dg_link_facts sound = {DG_ROUTE_UDP, 1500, 200, .packets = 1200};
static struct dg_arena arena;
static struct dg_facts facts;
static struct dg_diagnosis diagnosis;

static int tear_down(void **state)
{
    (void)state;
    dg_arena_free(&arena);
    return 0;
}

static void make_hosts(unsigned slaves, enum dg_standing standing)
{
    facts = (struct dg_facts){dg_arena_array(&arena, slaves + 1, sizeof *facts.hosts),
                              .host_count = slaves + 1};
    assert_non_null(facts.hosts);
    for (unsigned i = 0; i <= slaves; i++)
        facts.hosts[i] =
            (struct dg_host_facts){i == 0 ? "the master" : dg_arena_printf(&arena, "s%u", i),
                                   i == 0 ? DG_HOST_EXAMINED : standing,
                                   "1.9.0",
                                   "full",
                                   .slots = 4,
                                   .vitals = {50000 * DG_MIB, 4 * DG_MIB, .interface_mtu = 1500},
                                   .reaches_master_by_udp = true};
}

static void make_pool(unsigned slaves)
{
    make_hosts(slaves, DG_HOST_EXAMINED);
    facts.links = dg_arena_array(&arena, (size_t)slaves * slaves + 1, sizeof *facts.links);
    assert_non_null(facts.links);
    for (unsigned one = 0; one <= slaves; one++)
        for (unsigned other = one + 1; other <= slaves; other++)
            facts.links[facts.link_count++] = (struct dg_tried_link){{one, other}, sound};
}

static bool touches(const struct dg_tried_link *link, unsigned host)
{
    return link->ends[0] == host || link->ends[1] == host;
}

/* Each finding as "KIND:HOST,HOST", with '!' before a problem. */
static const char *diagnose(void)
{
    const char *text = "";

    diagnosis = dg_diagnose(&facts, &arena);
    for (size_t i = 0; i < diagnosis.findings.count; i++) {
        const struct dg_pool_finding *finding = &diagnosis.findings.items[i];

        text = dg_arena_printf(&arena, "%s%s%s%s:%s", text, i > 0 ? " " : "",
                               finding->severity == DG_PROBLEM ? "!" : "",
                               dg_ailment_names[finding->kind], finding->master ? "master" : "");
        for (size_t j = 0; j < finding->slaves.count; j++)
            text = dg_arena_printf(&arena, "%s%s%s", text, j > 0 || finding->master ? "," : "",
                                   finding->slaves.items[j]);
    }
    return text;
}

static void assert_says(const char *words)
{
    if (!strstr(diagnosis.findings.items[0].text, words))
        fail_msg("\"%s\" lacks \"%s\"", diagnosis.findings.items[0].text, words);
}

static void a_sound_pool_has_no_findings(void **state)
{
    (void)state;
    make_pool(50);
    facts.links[7].facts.lost = 4;
    facts.links[8].facts.mtu = 1492;
    assert_string_equal(diagnose(), "");
    assert_int_equal(diagnosis.pairs, 50 * 49 / 2);
    assert_int_equal(diagnosis.tried_pairs, diagnosis.pairs);
    make_pool(0);
    assert_string_equal(diagnose(), "!no-slaves:");
}

static void firewalled_slaves_are_one_finding_that_names_them(void **state)
{
    (void)state;
    for (unsigned slaves = 5; slaves <= 50; slaves += 15) {
        make_pool(slaves);
        EACH_LINK(link)
        if (touches(link, 2) || (touches(link, 5) && !touches(link, DG_MASTER_HOST)))
            link->facts.route = DG_ROUTE_TCP;
        assert_string_equal(diagnose(), "!blocked-udp:s2,s5");
    }
    assert_string_equal(diagnosis.findings.items->commands.items[0],
                        "sudo ufw allow 7420:7424/udp");
    facts.hosts[2].vitals.first_port = facts.hosts[5].vitals.first_port = 5000;
    facts.hosts[2].vitals.last_port = facts.hosts[5].vitals.last_port = 5009;
    diagnose();
    assert_string_equal(diagnosis.findings.items->commands.items[0],
                        "sudo ufw allow 5000:5009/udp");
}

static void the_master_or_the_whole_network_may_be_the_culprit(void **state)
{
    (void)state;
    make_pool(30);
    EACH_LINK(link)
    link->facts.route = touches(link, DG_MASTER_HOST) ? DG_ROUTE_TCP : DG_ROUTE_UDP;
    assert_string_equal(diagnose(), "!blocked-udp:master");
    make_pool(3);
    EACH_LINK(link)
    link->facts.route = touches(link, DG_MASTER_HOST) ? DG_ROUTE_UDP : DG_ROUTE_RELAY;
    assert_string_equal(diagnose(), "!blocked-udp:s1,s2,s3");
    assert_says("between all slaves");
    make_pool(2);
    EACH_LINK(link)
    link->facts.route = DG_ROUTE_TCP;
    assert_string_equal(diagnose(), "!blocked-udp:master,s1,s2");
    assert_says("throughout the pool");
}

static void a_fault_between_two_sites_or_one_pair_blames_no_single_host(void **state)
{
    (void)state;
    make_pool(14);
    EACH_LINK(link)
    link->facts.lost = link->ends[0] <= 10 && link->ends[1] > 10 ? 24 : 0;
    diagnose();
    assert_int_equal(diagnosis.findings.count, 1);
    assert_says("2.0 % between the master, s1, s2, s3, s4, s5, s6, s7 and 3 more on one side and "
                "s11, s12, s13 and s14 on the other");
    make_pool(6);
    EACH_LINK(link)
    link->facts.route = touches(link, 3) && touches(link, 4) ? DG_ROUTE_NONE : DG_ROUTE_UDP;
    assert_string_equal(diagnose(), "!no-route:s3,s4");
}

static void one_percent_of_loss_is_traced_to_its_host(void **state)
{
    uint64_t seed = 1;
    unsigned traced = 0;

    (void)state;
    for (unsigned run = 0; run < 100; run++) {
        make_pool(3 + run % 8);
        EACH_LINK(link)
        for (unsigned i = 0; i < link->facts.packets && touches(link, 2); i++)
            link->facts.lost += dg_prng_below(&seed, 100) == 0;
        traced += strcmp(diagnose(), "!loss:s2") == 0;
    }
    assert_in_range(traced, 98, 100);
    facts.hosts[2].is_busy = true;
    assert_string_equal(diagnose(), "loss:s2");
}

static void only_the_nat_that_changes_ports_is_blamed_for_the_relay(void **state)
{
    (void)state;
    make_pool(4);
    facts.hosts[1].is_behind_nat = facts.hosts[2].is_behind_nat = true;
    assert_string_equal(diagnose(), "nat:s1,s2");
    facts.hosts[2].nat_changes_port = true;
    EACH_LINK(link)
    link->facts.route = touches(link, 1) && touches(link, 2) ? DG_ROUTE_RELAY : DG_ROUTE_UDP;
    assert_string_equal(diagnose(), "!nat-relayed:s2 nat:s1");
}

static void a_small_interface_explains_only_as_small_an_mtu(void **state)
{
    (void)state;
    make_pool(5);
    facts.hosts[1].vitals.interface_mtu = 1420;
    EACH_LINK(link)
    link->facts.mtu = touches(link, 1) ? 1414 : 1500;
    assert_string_equal(diagnose(), "small-mtu:s1");
    EACH_LINK(link)
    link->facts.mtu = touches(link, 4) ? 1280 : link->facts.mtu;
    assert_string_equal(diagnose(), "!small-mtu:s4 small-mtu:s1");
}

static void the_clock_that_most_disagree_with_is_wrong(void **state)
{
    (void)state;
    make_pool(3);
    facts.hosts[1].ahead_ms = 2500;
    facts.hosts[1].clock_doubt_ms = 600;
    assert_string_equal(diagnose(), "");
    facts.hosts[1].ahead_ms = -90000;
    assert_string_equal(diagnose(), "!clock-skew:s1");
    facts.hosts[2].ahead_ms = facts.hosts[3].ahead_ms = -90100;
    assert_string_equal(diagnose(), "!clock-skew:master");
    assert_says("1 min 30 s ahead");
}

static void what_stock_machines_have_is_only_a_warning(void **state)
{
    (void)state;
    make_pool(3);
    facts.hosts[0].vitals.socket_buffer = facts.hosts[1].vitals.socket_buffer = 212992;
    facts.hosts[2].sandbox = "landlock";
    assert_string_equal(diagnose(), "weak-sandbox:s2 small-buffers:master,s1");
    assert_int_equal(diagnosis.problems, 0);
    facts.hosts[3].sandbox = "none";
    facts.hosts[0].vitals.free_disk = 0;
    assert_string_equal(
        diagnose(), "!low-disk:master !weak-sandbox:s3 weak-sandbox:s2 small-buffers:master,s1");
}

static void whoever_is_behind_the_newest_version_is_old(void **state)
{
    (void)state;
    make_hosts(3, DG_HOST_EXAMINED);
    facts.hosts[1].standing = DG_HOST_TOO_OLD;
    assert_string_equal(diagnose(), "old-version:s1");
    facts.hosts[2].release = "1.10.0";
    facts.hosts[3].standing = DG_HOST_LOST;
    assert_string_equal(diagnose(), "!lost-slave:s3 old-version:master,s1");
}

/* Every trial takes 100 ms, except that the `mute` slave never reports. */
static void go_through_rota(struct dg_rota *rota, unsigned slaves, uint64_t end_ns, unsigned mute)
{
    const struct dg_tried tried = {.link = sound, .vitals = {.free_disk = INT64_MAX}};

    make_hosts(slaves, DG_HOST_WAITING);
    assert_true(dg_rota_init(rota, facts.hosts, facts.host_count, slaves, end_ns, &arena));
    for (uint64_t now_ns = 0;; now_ns += 100 * DG_MS) {
        dg_rota_expire(rota, now_ns);
        while (dg_rota_next(rota, now_ns))
            continue;
        if (dg_rota_is_over(rota))
            break;
        for (size_t i = rota->running_count; i-- > 0;)
            if (rota->running[i].leader != mute)
                assert_true(dg_rota_record(rota, rota->running[i].leader, rota->running[i].follower,
                                           &tried));
    }
    facts = rota->facts;
}

static void every_pair_is_tried_once(void **state)
{
    static struct dg_rota rota;

    (void)state;
    for (unsigned slaves = 0; slaves <= 40; slaves++) {
        bool is_tried[41][41] = {0};

        go_through_rota(&rota, slaves, DG_NEVER, 0);
        assert_int_equal(facts.link_count, slaves * (slaves + 1) / 2);
        EACH_LINK(link)
        {
            assert_false(link->ends[0] == link->ends[1] || is_tried[link->ends[0]][link->ends[1]]);
            is_tried[link->ends[0]][link->ends[1]] = is_tried[link->ends[1]][link->ends[0]] = true;
        }
    }
    go_through_rota(&rota, 5, DG_NEVER, 3);
    dg_rota_lose(&rota, 4);
    facts = rota.facts;
    assert_string_equal(diagnose(), "!lost-slave:s4 !silent-slave:s3");
    assert_int_equal(diagnosis.tried_pairs, 3);
}

static void when_time_runs_out_all_have_had_partners(void **state)
{
    static struct dg_rota rota;
    unsigned partners[501] = {0};

    (void)state;
    go_through_rota(&rota, 500, 5 * DG_SECOND, 0);
    EACH_LINK(link)
    {
        partners[link->ends[0]]++;
        partners[link->ends[1]]++;
        link->facts.route = touches(link, 77) ? DG_ROUTE_TCP : DG_ROUTE_UDP;
    }
    for (unsigned i = 1; i <= 500; i++)
        assert_in_range(partners[i], 30, 50); /* 4 s of 256 pairs in 100 ms make 41 each */
    assert_string_equal(diagnose(), "!blocked-udp:s77");
    assert_true(diagnosis.tried_pairs < diagnosis.pairs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sound_pool_has_no_findings),
        cmocka_unit_test(firewalled_slaves_are_one_finding_that_names_them),
        cmocka_unit_test(the_master_or_the_whole_network_may_be_the_culprit),
        cmocka_unit_test(a_fault_between_two_sites_or_one_pair_blames_no_single_host),
        cmocka_unit_test(one_percent_of_loss_is_traced_to_its_host),
        cmocka_unit_test(only_the_nat_that_changes_ports_is_blamed_for_the_relay),
        cmocka_unit_test(a_small_interface_explains_only_as_small_an_mtu),
        cmocka_unit_test(the_clock_that_most_disagree_with_is_wrong),
        cmocka_unit_test(what_stock_machines_have_is_only_a_warning),
        cmocka_unit_test(whoever_is_behind_the_newest_version_is_old),
        cmocka_unit_test(every_pair_is_tried_once),
        cmocka_unit_test(when_time_runs_out_all_have_had_partners),
    };

    return cmocka_run_group_tests(tests, NULL, tear_down);
}

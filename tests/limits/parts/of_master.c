/* What a master keeps for its users and slaves. */
#include <sys/eventfd.h>

#include "doctor/rota.h"
#include "pool.h"
#include "protocol/array.h"
#include "scheduler/gang.h"
#include "store/logins.h"
#include "store/plans.h"

#define SUBMIT_WITH_FILE "<submit><job><command program='%s'/>" ANY_FILE "</job></submit>"

static void expect_refusal(size_t count, const char *words)
{
    assert_int_equal(pool.counts[DG_MSG_ERROR], count);
    assert_true(count == 0 || strstr(pool.last[DG_MSG_ERROR].error.text, words));
}

static void unsent_jobs(const size_t *limits)
{
    open_pool();
    for (size_t count = 1; count <= FAR * limits[0]; count++) {
        say(USER, SUBMIT_WITH_FILE, "p");
        expect_refusal(count - DG_MIN(count, limits[0]), "jobs already: try again later");
    }
}

static void descriptions(const size_t *limits)
{
    const size_t size = 8 * DG_MIB, fitting = limits[0] / size;
    const struct dg_job_spec spec = {.name = "n", .command = {.program = filler(size)}, .mpi = {1}};

    open_pool();
    for (size_t count = 1; count <= fitting * 3 / 2; count++) {
        tell(USER, (struct dg_message){.type = DG_MSG_SUBMIT, .submit = {.spec = spec}});
        expect_refusal(count - DG_MIN(count, fitting), "descriptions: try again later");
    }
}

static void tickets(const size_t *limits)
{
    const size_t sizes[] = {limits[0], limits[0] + 1, 1000 * limits[0]};

    open_pool();
    for (size_t i = 0; i < DG_LENGTH(sizes); i++) {
        say(USER, "<submit ticket='%s'><job><command program='p'/></job></submit>",
            filler(sizes[i]));
        expect_refusal(i, "use a shorter one");
    }
}

static struct dg_buffer granted; /* results, one for each unit */

static void note_grant(dg_peer to, const struct dg_message *message)
{
    (void)to;
    for (size_t i = 0; message->type == DG_MSG_GRANT && i < message->grant.units.count; i++) {
        const struct dg_unit unit = message->grant.units.items[i];

        dg_buffer_append(&granted, &(struct dg_result){unit.task, unit.attempt, .run_us = 1},
                         sizeof(struct dg_result));
    }
}

/* Tasks that prove short are granted as far ahead as they may be. */
static void granted_tasks(const size_t *limits)
{
    size_t count = 0;

    open_pool();
    pool.watch = note_grant;
    grow_pool(1, DG_SLOT_LIMIT, 0);
    ask("<submit><job><command program='p'/><array tasks='1-%d'/></job></submit>", DG_TASK_LIMIT);
    for (uint64_t batch = 1; batch <= 2; batch++) {
        struct dg_buffer done = granted;

        granted = (struct dg_buffer){0};
        tell(FIRST_SLAVE,
             (struct dg_message){
                 .type = DG_MSG_RESULTS,
                 .job = 1,
                 .results = {batch, {(void *)done.data, done.size / sizeof(struct dg_result)}}});
        pass(DG_SECOND);
        count = granted.size / sizeof(struct dg_result);
        assert_in_range(count, limits[0] - DG_SLOT_LIMIT, limits[0]);
    }
}

/* All its later reports wait behind one whose file never comes. */
static void hold_up_reports(void)
{
    open_pool();
    grow_pool(1, 1, 0);
    ask("<submit><job><command program='p'/></job></submit>");
    say(FIRST_SLAVE, "<results job='1'><result attempt='1'>" ANY_FILE "</result></results>");
}

static void many_reports(const size_t *limits)
{
    hold_up_reports();
    for (size_t count = 2; count <= FAR * limits[0]; count++) {
        tell(FIRST_SLAVE, (struct dg_message){.type = DG_MSG_RESULTS, .job = 1});
        expect_refusal(count > limits[0], "more reports than it has work");
    }
    assert_null(slave_at(FIRST_SLAVE));
}

static void heavy_reports(const size_t *limits)
{
    struct dg_result result = {.attempt = 1, .problem = filler(DG_MIB)};
    const size_t fitting = limits[0] / DG_MIB - 1;

    hold_up_reports();
    for (size_t count = 1; count <= FAR * fitting; count++) {
        tell(FIRST_SLAVE, (struct dg_message){.type = DG_MSG_RESULTS,
                                              .job = 1,
                                              .results = {.results = {&result, 1}}});
        assert_int_equal(slave_at(FIRST_SLAVE) != NULL, count <= fitting);
    }
}

static void unread_replies(const size_t *limits)
{
    const struct dg_message chunk = {.type = DG_MSG_CHUNK,
                                     .chunk = {.hash = "h"},
                                     .payload = filler(DG_MIB),
                                     .payload_size = DG_MIB};
    const size_t fitting = limits[0] / DG_MIB - 1;

    open_pool();
    grow_pool(2, 1, 0);
    pool.deaf = FIRST_SLAVE;
    for (size_t count = 1; count <= fitting + 1; count++) {
        dg_courier_send(&pool.master->courier, FIRST_SLAVE, &chunk);
        pass(10 * DG_MS);
        assert_int_equal(slave_at(FIRST_SLAVE) != NULL, count <= fitting);
    }
    assert_int_equal(pool.master->courier.backlog_size, 0);
    assert_non_null(slave_at(FIRST_SLAVE + 1));
}

/* Saves so many, and returns how many are kept. Those must be the newest. */
static size_t keep_plans(const char *user, unsigned count, size_t size)
{
    struct dg_program_key key = {.user = user};
    struct dg_recorded_plan plan = {filler(size), 1};
    size_t kept = 0;

    for (key.ranks = 1; key.ranks <= count; key.ranks++)
        dg_store_save_plan(pool.master->store, &key, plan, true);
    assert_int_equal(dg_store_commit(pool.master->store, false, NULL), 0);
    for (key.ranks = 1; key.ranks <= count; key.ranks++) {
        struct dg_arena arena = {0};

        assert_int_equal(dg_store_find_plan(pool.master->store, &key, &arena, &plan, NULL), 0);
        assert_true(plan.text || kept == 0);
        kept += plan.text != NULL;
        dg_arena_free(&arena);
    }
    return kept;
}

static void recorded_plans(const size_t *limits)
{
    const unsigned count = (unsigned)limits[0];

    open_pool();
    assert_int_equal(keep_plans("ann", count, 1), count);
    assert_int_equal(keep_plans("bob", FAR * count, 1), count);
    assert_int_equal(keep_plans("cy", 16, limits[1] / 16), 16);
    assert_int_equal(keep_plans("di", 64, limits[1] / 16), 16);
}

static void logins(const size_t *limits)
{
    struct dg_member member;
    char text[32];

    open_pool();
    for (enum dg_login_kind kind = DG_LOGIN_LINK; kind <= DG_LOGIN_SESSION; kind++) {
        const struct dg_login_secret secret = {kind, text};

        for (size_t count = 1; count <= FAR * limits[0]; count++) {
            snprintf(text, sizeof text, "%u-%zu", kind, count);
            assert_int_equal(
                dg_store_add_login(pool.master->store, secret, pool.user.id, 1, 9, NULL), 0);
            for (size_t age = limits[0] - 1; age <= limits[0] && age < count; age++) {
                snprintf(text, sizeof text, "%u-%zu", kind, count - age);
                assert_int_equal(dg_store_find_login(pool.master->store, secret, 1, &member, NULL),
                                 age < limits[0] ? 0 : -ENOENT);
            }
        }
    }
}

static struct dg_map pairs;
static struct dg_buffer leads; /* that have yet to be answered: a peer, and its partner's id */

static void note_measure(dg_peer to, const struct dg_message *message)
{
    if (message->type == DG_MSG_MEASURE && message->measure.lead)
        dg_buffer_append(&leads, (uint64_t[]){to, message->measure.slave}, 2 * sizeof(uint64_t));
}

static size_t count_measured_pairs(unsigned slaves, unsigned seconds)
{
    dg_map_free(&pairs);
    dg_buffer_free(&leads);
    open_pool();
    pool.watch = note_measure;
    grow_pool(slaves, 1, 0);
    while (seconds-- > 0) {
        for (uint64_t lead[2]; leads.size > 0;) {
            memcpy(lead, leads.data, sizeof lead);
            dg_buffer_consume(&leads, sizeof lead);

            const uint64_t id = slave_at((dg_peer)lead[0])->id;
            dg_map_put(&pairs, DG_MIN(id, lead[1]) << 32 | DG_MAX(id, lead[1]), &pairs);
            tell((dg_peer)lead[0],
                 (struct dg_message){.type = DG_MSG_MEASURED,
                                     .measured = {lead[1], 9000, 5, .done = true}});
        }
        pass(DG_SECOND);
    }
    return pairs.count;
}

static void measured_pairs(const size_t *limits)
{
    const unsigned count = (unsigned)limits[0], many = 3 * count;

    assert_int_equal(count_measured_pairs(count, 60), count * (count - 1) / 2);
    assert_in_range(count_measured_pairs(many, 10), many, many * many / 8);
}

static size_t ranks_off_the_chart(const struct dg_job *job)
{
    size_t count = 0;

    for (unsigned i = 0; i < job->gang->share_count; i++)
        count +=
            dg_chart_host(pool.master->surveyor.chart, job->gang->shares[i].slave) == DG_UNCHARTED;
    return count;
}

static void charted_slaves(const size_t *limits)
{
    open_pool();
    grow_pool(2 * (unsigned)limits[0], 1, 0);
    pass(DG_SECOND);
    assert_int_equal(pool.master->surveyor.chart->count, limits[0]);
    assert_int_equal(ranks_off_the_chart(start_gang((unsigned)limits[0])), 0);
    assert_int_equal(ranks_off_the_chart(start_gang(8)), 8);
}

/* Returns how many links are tried, and gives the most that are at once. */
static size_t examine(size_t slaves, size_t *at_once)
{
    static struct dg_rota rota;
    struct dg_arena arena = {0};
    struct dg_host_facts *hosts = dg_arena_array(&arena, slaves + 1, sizeof *hosts);

    for (size_t i = 1; i <= slaves; i++)
        hosts[i].standing = DG_HOST_WAITING;
    assert_true(dg_rota_init(&rota, hosts, slaves + 1, 1, DG_NEVER, &arena));
    for (;;) {
        while (dg_rota_next(&rota, 0))
            *at_once = DG_MAX(*at_once, rota.running_count);
        if (dg_rota_is_over(&rota))
            break;
        while (rota.running_count > 0)
            dg_rota_record(&rota, rota.running->leader, rota.running->follower,
                           &(struct dg_tried){.link = {.route = DG_ROUTE_UDP}});
    }
    dg_arena_free(&arena);
    return rota.facts.link_count;
}

static void tried_links(const size_t *limits)
{
    size_t slaves = 1, at_once = 0;

    while ((slaves + 1) * (slaves + 2) / 2 <= limits[0])
        slaves++;
    assert_int_equal(examine(slaves, &at_once), slaves * (slaves + 1) / 2);
    assert_int_equal(examine(FAR * slaves, &at_once), limits[0]);
    assert_int_equal(at_once, limits[1]);
}

/* No socket is opened, and nothing is sent. */

static size_t lan_answers;

WRAP(int, dg_lan_listen, unsigned family, uint16_t port)
{
    (void)family, (void)port;
    return eventfd(0, EFD_CLOEXEC);
}

WRAP(void, dg_lan_answer, struct dg_address own, const struct dg_address *to, const void *data,
     size_t size)
{
    (void)own, (void)to, (void)data, (void)size;
    lan_answers++;
}

static void searches(const size_t *limits)
{
    const size_t counts[] = {limits[0], FAR * limits[0], limits[0] + 1};
    char key[DG_KEY_TEXT_SIZE];
    struct dg_beacon beacon = {0};
    uint8_t hail[DG_HAIL_SIZE];

    stage_open();
    unsetenv("DESKGRID_DISCOVERY");
    dg_key_format((uint8_t[DG_KEY_SIZE]){1}, key);
    assert_true(dg_beacon_open(&beacon, &loop, key, "192.0.2.1:1"));
    dg_hail_write(hail, beacon.key);
    for (size_t second = 0; second < DG_LENGTH(counts); second++) {
        lan_answers = 0;
        for (size_t i = 0; i < counts[second]; i++)
            beacon.receiver.hear(&beacon, hail, sizeof hail, (struct dg_address){0});
        assert_int_equal(lan_answers, limits[0]);
        stage_move_clock(DG_SECOND);
    }
}

const struct trial master_trials[] = {
    {"Jobs whose files one user is sending", .run = unsent_jobs},
    {"Their descriptions", descriptions, .is_heavy = true},
    {"Ticket of a job", .run = tickets},
    {"Tasks that a slave has at once, running or queued", granted_tasks, .is_heavy = true},
    {"Such reports for one job", .run = many_reports},
    {"Reports of one slave that wait for their files", .run = heavy_reports},
    {"Replies that nobody reads", unread_replies, .is_heavy = true},
    {"Recorded plans of one user", recorded_plans, .is_heavy = true},
    {"Login links of one key, and its sessions", .run = logins},
    {"Slaves between which every pair is measured", measured_pairs, .is_heavy = true},
    {"Slaves in the table that ranks are placed by", charted_slaves, .is_heavy = true},
    {"Links that doctor tries", .run = tried_links},
    {"Answers to searches on the LAN", .run = searches},
    {0},
};

/* What a slave keeps, and what it reports of its machine. */
#include <fcntl.h>
#include <unistd.h>

#include "machine/machine.h"
#include "protocol/channel.h"
#include "scheduler/pool.h"
#include "shares/shares.h"
#include "trial.h"

enum {
    RESULT_SIZE = 1 << 20,
    NO_PID = 1 << 30, /* which Linux never gives out */
};

static struct dg_channel keeper;
static size_t started;

/* The keeper is played here. It ends each task at once, with a large result. */
static void run_tasks(void *context, struct dg_message *message)
{
    (void)context;
    for (size_t i = 0; message->type == DG_MSG_GRANT && i < message->grant.units.count; i++) {
        struct dg_result result = {message->grant.units.items[i].task, 1, DG_OUTCOME_FAILED,
                                   .problem = filler(RESULT_SIZE), .run_us = 1000000};

        dg_channel_send(&keeper, &(struct dg_message){.type = DG_MSG_RESULTS,
                                                      .results = {.results = {&result, 1}}});
        started++;
    }
}

WRAP(int, dg_keeper_spawn, int channel_fd, pid_t *pid, struct dg_error *error)
{
    static const struct dg_channel_handler handler = {.message = run_tasks};

    (void)error;
    dg_channel_open(&keeper, &loop, dup(channel_fd), &handler, NULL);
    *pid = NO_PID;
    return 0;
}

static void ignore(void *context, const struct dg_message *message)
{
    (void)context, (void)message;
}

static size_t run_until_quiet(void)
{
    size_t before;

    do {
        before = started;
        for (int i = 0; i < 20; i++)
            pass(DG_MS);
    } while (started > before);
    return started;
}

static void waiting_results(const size_t *limits)
{
    static struct dg_shares shares;
    static struct dg_unit units[1000];
    const size_t fitting = limits[0] / RESULT_SIZE;

    stage_open();
    dg_shares_init(&shares, &loop, (struct dg_outlet){ignore, NULL});
    shares.site = (struct dg_site){.slave = "elm", .folder = "jobs", .relay_card = ""};
    assert_int_equal(dg_cache_open(&shares.supplier.cache, ".", DG_MIB, NULL), 0);
    for (unsigned i = 0; i < DG_LENGTH(units); i++)
        units[i] = (struct dg_unit){i, 1};
    dg_shares_connect(&shares, true);
    dg_shares_handle(&shares,
                     &(struct dg_message){.type = DG_MSG_BRIEF,
                                          .job = 1,
                                          .brief = {.spec = {.command = {.program = "p"}}}});
    dg_shares_handle(
        &shares,
        &(struct dg_message){.type = DG_MSG_GRANT, .job = 1, .grant = {1, .units = {units, 1000}}});
    pass(0);
    dg_shares_connect(&shares, false);
    assert_in_range(run_until_quiet(), fitting, fitting + 2);

    dg_shares_connect(&shares, true);
    for (uint64_t batch = 1; batch <= fitting / 2; batch++)
        dg_shares_handle(&shares,
                         &(struct dg_message){.type = DG_MSG_STORED, .job = 1, .stored = {batch}});
    assert_in_range(run_until_quiet(), fitting * 3 / 2, fitting * 3 / 2 + 2);
}

/* Adds programs with names of that size until there are so many. Returns how many a master then
 * knows of. */
static size_t offer_programs(const char *folder, size_t count, int size)
{
    struct dg_survey survey = {0};
    struct dg_pool_slave slave = {0};
    struct dg_condition condition = {0};
    char path[PATH_MAX];
    size_t known = 0;

    close(open("program", O_CREAT | O_WRONLY | O_CLOEXEC, 0700));
    assert_int_equal(dg_folder_make(folder, 0700, NULL), 0);
    assert_int_equal(setenv("PATH", realpath(folder, path), 1), 0);
    for (size_t i = 0; i < count; i++) {
        snprintf(path, sizeof path, "%s/%0*zx", folder, size, i);
        assert_true(symlink("../program", path) == 0 || errno == EEXIST);
    }
    dg_survey_refresh(&survey, &(struct dg_machine_options){0}, ".", &condition);
    assert_int_equal(dg_slave_set_condition(&slave, &condition), 0);
    for (size_t i = 0; i < count; i++) {
        snprintf(path, sizeof path, "%0*zx", size, i);
        known += dg_slave_has_software(&slave, path);
    }
    return known;
}

static void programs(const size_t *limits)
{
    const size_t fitting = limits[0] / (NAME_MAX + 1);

    assert_int_equal(offer_programs("long", fitting, NAME_MAX), fitting);
    assert_in_range(offer_programs("long", FAR * fitting, NAME_MAX), fitting, fitting + 1);
    assert_int_equal(offer_programs("short", limits[1] * 3 / 2, 5), limits[1]);
}

const struct trial slave_trials[] = {
    {"Results that wait for an absent master", waiting_results, .is_heavy = true},
    {"Names of programs that a slave reports", programs, .is_heavy = true},
    {0},
};

/* A scheduler among simulated slaves, with a simulated disk and clock. One step is 10 ms: messages
 * arrive, tasks run on, and the master takes a turn. Jobs and slaves count from 1. */
#ifndef DESKGRID_TESTS_WORLD_H
#define DESKGRID_TESTS_WORLD_H

#include <stdio.h>
#include <string.h>

#include "scheduler/bag.h"
#include "scheduler/gang.h"
#include "testing.h"

#define STEP_NS (10 * DG_MS)

enum {
    JOBS = 5,
    SLAVES = 5,
    TASKS = 400,
    STEPS_PER_SECOND = 100,
};

struct disk {
    struct {
        struct dg_job_view view;
        struct dg_progress progress;
        struct dg_task_record tasks[TASKS];
    } jobs[JOBS];
};

struct sim_unit {
    struct dg_result result;
    enum {
        WAITING,
        RUNNING,
        ENDED
    } phase;
    unsigned steps_left;
};

struct sim_slave {
    struct dg_pool_slave *known;
    unsigned slots;
    bool is_connected, is_returning;
    unsigned seats[JOBS], counts[JOBS];
    struct sim_unit units[JOBS][TASKS];
};

struct world {
    struct dg_scheduler scheduler;
    struct dg_job_spec specs[JOBS];
    struct dg_job jobs[JOBS];
    struct sim_slave slaves[SLAVES];
    struct disk written, committed;
    uint64_t steps;
    struct dg_job *placed;
    bool refuses; /* that job has found no sub-network */
    struct dg_pool_slave *slave_of[TASKS];
    /* How long an attempt takes, and how it ends. By default: `task_steps`, and well. */
    unsigned (*play)(unsigned slave, struct dg_result *result);
    unsigned task_steps;
    unsigned starts[JOBS][TASKS], told[DG_MESSAGE_TYPES], dropped_checkpoints, most_running;
    struct dg_message last[DG_MESSAGE_TYPES]; /* whose lists are gone */
};

static struct world world;

static inline void slave_recall(struct sim_slave *slave, uint64_t job,
                                const struct dg_recall *recall)
{
    for (struct sim_unit *unit = slave->units[job]; unit < slave->units[job] + slave->counts[job];
         unit++) {
        bool is_meant = recall->all || (recall->unstarted && unit->phase == WAITING);

        for (size_t i = 0; i < recall->units.count; i++)
            is_meant |= recall->units.items[i].task == unit->result.task &&
                        recall->units.items[i].attempt == unit->result.attempt;
        if (is_meant && unit->phase != ENDED) {
            unit->result.outcome =
                unit->phase == WAITING ? DG_OUTCOME_RETURNED : DG_OUTCOME_STOPPED;
            unit->phase = ENDED;
        }
    }
}

/* What the master sends waits here for its commit. */
static struct dg_buffer outbox;

static inline int sim_to_slave(void *context, const struct dg_pool_slave *slave,
                               const struct dg_message *message)
{
    struct dg_buffer bytes = {0};

    (void)context;
    world.told[message->type]++;
    world.last[message->type] = *message;
    if (slave->presence != DG_PRESENT)
        return 0;
    assert_int_equal(dg_message_encode(message, &bytes), 0);
    dg_buffer_printf(&outbox, "%c%s%c", (char)slave->id, bytes.data, 0);
    dg_buffer_free(&bytes);
    return 0;
}

static inline void slave_hear(struct sim_slave *slave, const char *xml)
{
    struct dg_message message;

    assert_int_equal(dg_message_decode(&message, xml, strlen(xml), NULL), 0);

    const uint64_t job = message.job;
    if (message.type == DG_MSG_GRANT) {
        slave->seats[job] = message.grant.seats;
        for (size_t i = 0; i < message.grant.units.count; i++)
            slave->units[job][slave->counts[job]++] =
                (struct sim_unit){{message.grant.units.items[i].task,
                                   .attempt = message.grant.units.items[i].attempt},
                                  WAITING,
                                  0};
    } else if (message.type == DG_MSG_RECALL) {
        slave_recall(slave, job, &message.recall);
    } else if (message.type == DG_MSG_CLOSE) {
        slave->counts[job] = 0;
    }
    dg_arena_free(&message.arena);
}

static inline void sim_to_client(struct dg_job *job, const struct dg_message *message)
{
    (void)job;
    world.told[message->type]++;
}

static inline void sim_changed(struct dg_job *job)
{
    (void)job;
}

static inline void sim_save_task(struct dg_job *job, const struct dg_task_record *record)
{
    struct dg_task_record *row = &world.written.jobs[job->id].tasks[record->view.task];

    assert_int_not_equal(row->view.state, DG_JOB_DONE); /* a result is for good */
    *row = *record;
    row->view.reason = row->view.reason ? "" : NULL;
}

static inline void sim_drop_checkpoint(struct dg_job *job, const struct dg_checkpoint *checkpoint)
{
    (void)job, (void)checkpoint;
    world.dropped_checkpoints++;
}

static inline void sim_charge(struct dg_job *job, const struct dg_pool_slave *slave,
                              struct dg_charge charge)
{
    (void)job, (void)slave, (void)charge;
}

static inline void sim_benched(const struct dg_pool_slave *slave)
{
    (void)slave;
}

static inline void sim_describe_network(const struct dg_job *job, struct dg_arena *arena,
                                        struct dg_cards *network)
{
    (void)job, (void)arena, (void)network;
}

/* Fills the slaves in the order of their ids. */
static inline int sim_place(struct dg_job *job, const struct dg_opening *openings, size_t count,
                            struct dg_error *error)
{
    size_t rank = 0;

    (void)error;
    for (uint64_t id = 1; id < SLAVES; id++)
        for (size_t i = 0; i < count; i++)
            for (unsigned k = 0; openings[i].slave->id == id && k < openings[i].room; k++)
                world.slave_of[rank++] = openings[i].slave;
    world.placed = job;
    return 0;
}

static inline void start_scheduler(void)
{
    static const struct dg_effects effects = {
        .to_slave = sim_to_slave,
        .to_client = sim_to_client,
        .changed = sim_changed,
        .save_task = sim_save_task,
        .drop_checkpoint = sim_drop_checkpoint,
        .charge = sim_charge,
        .benched = sim_benched,
        .describe_network = sim_describe_network,
        .place = sim_place,
    };

    dg_scheduler_init(&world.scheduler, &effects, NULL);
    world.scheduler.now_ns = (1 + world.steps) * STEP_NS;
}

static inline void stop_scheduler(void)
{
    for (int id = 1; id < JOBS; id++) {
        dg_job_free(&world.jobs[id]);
        world.jobs[id] = (struct dg_job){0};
    }
    dg_scheduler_free(&world.scheduler);
    dg_buffer_free(&outbox);
    world.placed = NULL;
}

static inline struct dg_job *find_job(void *context, uint64_t id)
{
    (void)context;
    return world.jobs[id].scheduler && !dg_job_has_ended(&world.jobs[id]) ? &world.jobs[id] : NULL;
}

static inline void connect_slave(unsigned id)
{
    static struct dg_unit units[JOBS][TASKS];
    struct sim_slave *slave = &world.slaves[id];
    struct dg_held_job held[JOBS];
    struct dg_hello hello = {.slots = slave->slots,
                             .level = DG_LEVEL,
                             .returning = slave->is_returning,
                             .machine = {.memory = 8},
                             .held = {held, 0}};

    for (unsigned job = 1; job < JOBS; job++) {
        for (unsigned i = 0; i < slave->counts[job]; i++)
            units[job][i] = (struct dg_unit){slave->units[job][i].result.task,
                                             slave->units[job][i].result.attempt};
        if (slave->counts[job] > 0)
            held[hello.held.count++] =
                (struct dg_held_job){job, 0, slave->seats[job], {units[job], slave->counts[job]}};
    }
    slave->known = dg_pool_get(&world.scheduler.pool, id);
    slave->is_connected = slave->is_returning = true;
    slave->known->presence = DG_PRESENT;
    snprintf(slave->known->name, sizeof slave->known->name, "%c", 'a' + id - 1);
    assert_int_equal(dg_slave_describe(slave->known, &hello), 0);
    dg_scheduler_welcome(&world.scheduler, slave->known, &hello, find_job);
}

static inline void lose_slave(unsigned id, bool is_killed)
{
    struct sim_slave *slave = &world.slaves[id];

    slave->is_connected = false;
    if (is_killed) {
        slave->is_returning = false;
        memset(slave->counts, 0, sizeof slave->counts);
    }
    slave->known->presence = DG_LOST;
    dg_scheduler_lose(&world.scheduler, slave->known, "has gone");
}

static inline void begin_world(unsigned slaves, unsigned slots)
{
    memset(&world, 0, sizeof world);
    world.task_steps = 1;
    start_scheduler();
    for (unsigned id = 1; id <= slaves; id++) {
        world.slaves[id].slots = slots;
        connect_slave(id);
    }
}

static inline void restore_tasks(struct dg_job *job, enum dg_job_state state)
{
    for (unsigned i = 0; i < TASKS; i++) {
        const struct dg_task_record *row = &world.committed.jobs[job->id].tasks[i];

        if (row->view.task == i && row->view.state == state &&
            (job->gang ? i < job->spec->mpi.ranks
                       : i < job->progress.next_task && dg_array_next(&job->bag->array, i) == i))
            assert_int_equal(dg_job_restore_task(job, row), 0);
    }
}

static inline struct dg_job *open_job(uint64_t id)
{
    struct dg_job *job = &world.jobs[id];

    *job = (struct dg_job){id, &world.specs[id], .progress = world.committed.jobs[id].progress};
    assert_int_equal(dg_job_open(job, &world.scheduler, &world.committed.jobs[id].view), 0);
    restore_tasks(job, DG_JOB_RUNNING);
    dg_job_set_ready(job);
    return job;
}

static inline struct dg_job *submit(uint64_t id, const char *user, struct dg_job_spec spec)
{
    world.specs[id] = spec;
    world.specs[id].command.program = "true";
    world.written.jobs[id].view = world.committed.jobs[id].view =
        (struct dg_job_view){.user = user};
    return open_job(id);
}

static inline struct dg_task_counts counts(uint64_t id)
{
    return world.committed.jobs[id].view.tasks;
}

static inline enum dg_job_state state_of(uint64_t id)
{
    return world.committed.jobs[id].view.state;
}

static inline void slave_work(unsigned id, unsigned job)
{
    struct sim_slave *slave = &world.slaves[id];
    unsigned running = 0;

    for (struct sim_unit *unit = slave->units[job]; unit < slave->units[job] + slave->counts[job];
         unit++) {
        if (unit->phase == RUNNING && --unit->steps_left == 0)
            unit->phase = ENDED;
        if (unit->phase == WAITING && running < slave->seats[job]) {
            unit->phase = RUNNING;
            unit->steps_left = world.play ? world.play(id, &unit->result) : world.task_steps;
            unit->result.run_us = unit->steps_left * STEP_NS / DG_US;
            world.starts[job][unit->result.task]++;
        }
        running += unit->phase == RUNNING;
    }
}

static inline unsigned running_on(unsigned slave, unsigned job)
{
    unsigned count = 0;

    for (unsigned i = 0; i < world.slaves[slave].counts[job]; i++)
        count += world.slaves[slave].units[job][i].phase == RUNNING;
    return count;
}

/* Slaves work, and report what has ended. They keep it until the commit. */
static inline void let_slaves_work(void)
{
    unsigned running = 0;

    for (unsigned id = 1; id < SLAVES; id++) {
        struct sim_slave *slave = &world.slaves[id];

        for (unsigned job = 1; job < JOBS; job++) {
            slave_work(id, job);
            running += running_on(id, job);
            for (unsigned i = 0; slave->is_connected && i < slave->counts[job]; i++)
                if (slave->units[job][i].phase == ENDED && find_job(NULL, job))
                    dg_bag_hear(&world.jobs[job], slave->known,
                                &(struct dg_result_list){&slave->units[job][i].result, 1});
        }
    }
    world.most_running = DG_MAX(world.most_running, running);
}

static inline void forget_stored(struct sim_slave *slave)
{
    for (unsigned job = 1; slave->is_connected && job < JOBS; job++) {
        const unsigned count = slave->counts[job];

        slave->counts[job] = 0;
        for (unsigned i = 0; i < count; i++)
            if (slave->units[job][i].phase != ENDED)
                slave->units[job][slave->counts[job]++] = slave->units[job][i];
    }
}

static inline void commit(void)
{
    if (++world.steps % STEPS_PER_SECOND == 0)
        dg_scheduler_tick(&world.scheduler);
    world.scheduler.now_ns += STEP_NS;
    dg_scheduler_review(&world.scheduler);
    if (world.placed)
        dg_scheduler_placed(&world.scheduler, world.placed, world.refuses ? NULL : world.slave_of,
                            "pass");
    if (world.placed && world.refuses)
        dg_gang_put_off(world.placed, DG_NO_SUBNET, 0);
    world.placed = NULL;
    for (uint64_t id = 1; id < JOBS; id++) {
        struct dg_job_view *view = &world.written.jobs[id].view;
        const char *user = view->user;
        struct dg_arena arena = {0};

        if (!world.jobs[id].scheduler)
            continue;
        assert_int_equal(dg_job_view(&world.jobs[id], &arena, view), 0);
        *view = (struct dg_job_view){.state = view->state,
                                     .user = user,
                                     .exit_status = view->exit_status,
                                     .attempt = view->attempt,
                                     .tasks = view->tasks};
        world.written.jobs[id].progress = world.jobs[id].progress;
        world.committed.jobs[id] = world.written.jobs[id];
        if (dg_bag_wants_records(&world.jobs[id]))
            restore_tasks(&world.jobs[id], DG_JOB_QUEUED);
        dg_arena_free(&arena);
    }
}

static inline void deliver(void)
{
    for (unsigned id = 1; id < SLAVES; id++)
        forget_stored(&world.slaves[id]);
    for (size_t at = 0; at < outbox.size; at += strlen(outbox.data + at) + 1)
        if (world.slaves[(int)outbox.data[at]].is_connected)
            slave_hear(&world.slaves[(int)outbox.data[at]], outbox.data + at + 1);
    dg_buffer_free(&outbox);
}

static inline void step(unsigned count)
{
    while (count-- > 0) {
        let_slaves_work();
        commit();
        deliver();
    }
}

/* Returns how many steps it took. */
static inline unsigned run_to_end(uint64_t id)
{
    unsigned steps = 0;

    for (; state_of(id) <= DG_JOB_RUNNING; steps++) {
        assert_true(steps < 50000);
        step(1);
    }
    return steps;
}

static inline void restart_master(void)
{
    stop_scheduler();
    world.written = world.committed;
    start_scheduler();
    for (unsigned id = 1; id < SLAVES; id++) {
        struct sim_slave *slave = &world.slaves[id];

        slave->is_connected = false;
        slave->known = dg_pool_get(&world.scheduler.pool, id);
        slave->known->slots = slave->slots;
        slave->known->presence = slave->slots > 0 ? DG_AWAITED : DG_LOST;
    }
    for (uint64_t id = 1; id < JOBS; id++)
        if (world.committed.jobs[id].view.user && state_of(id) <= DG_JOB_RUNNING)
            open_job(id);
}

static inline int end_world(void **state)
{
    (void)state;
    stop_scheduler();
    return 0;
}

#define world_test(name) cmocka_unit_test_teardown(name, end_world)

#endif

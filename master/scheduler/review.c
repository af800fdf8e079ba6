/* Handing out free slots. */
#include "scheduler/bag.h"
#include "scheduler/gang.h"
#include "scheduler/market.h"

enum {
    RIVALS_SEARCHED = 64,   /* of each user's jobs that want a seat */
    UNSERVED_RECALLED = 16, /* bags that a later gang does not take slaves from */
};

/* One pass over the jobs that want slots, best claim first. */
struct review {
    struct dg_scheduler *scheduler;
    /* The vacant slaves that are not being kept for an earlier job. */
    struct dg_opening *open;
    size_t open_count;
    bool is_thorough;
    bool are_gangs_held_up;
    const struct dg_job *unserved[UNSERVED_RECALLED];
    size_t unserved_count;
};

static bool wants_slots(const struct dg_job *job)
{
    if (!job->gang)
        return dg_bag_wants_seat(job);
    return job->is_ready && job->state == DG_JOB_QUEUED &&
           job->gang->put_off_until_ns <= job->scheduler->now_ns;
}

/* Whether the bag would get another seat on the slave if other bags left it. */
static bool waits_for(const struct dg_job *job, const struct dg_pool_slave *slave)
{
    const struct dg_stint *stint = dg_stint_find(job, slave);
    struct dg_portion staying = dg_spec_resources(job->spec, stint ? stint->seats : 0);

    staying.slots += slave->gang_slots;
    return dg_job_may_use(job, slave) && dg_slave_room(slave, job->spec, staying) > 0 &&
           dg_bag_can_sit(job, slave) && dg_bag_gains_from(job, slave);
}

/* Whether one of the user's bags, before `end`, waits for the slave. */
static bool has_rival(const struct dg_queue *queue, size_t end, const struct dg_pool_slave *slave)
{
    unsigned searched = 0;

    for (size_t i = 0; (i = dg_queue_skip_gangs(queue, i)) < end && searched < RIVALS_SEARCHED;
         i++) {
        const struct dg_job *job = queue->entries[i].job;

        if (!dg_bag_wants_seat(job))
            continue;
        if (waits_for(job, slave))
            return true;
        searched++;
    }
    return false;
}

/* Whether no job with a better claim waits for its slave. If one does, the stint gets no more
 * units, so that it gives up a seat when it has run dry. */
static bool is_entitled(const struct dg_stint *stint)
{
    const struct dg_job *job = stint->job;
    const struct dg_scheduler *scheduler = job->scheduler;
    const struct dg_job *first = scheduler->first_gang;

    if (stint->seats == 0 || !dg_job_may_use(job, stint->slave) ||
        (first && first->gang->is_gathering && dg_job_may_use(first, stint->slave)))
        return false;

    const double score =
        dg_account_score(job->account, dg_spec_cores(job->spec), scheduler->now_ns);
    DG_LIST_EACH (node, &scheduler->accounts) {
        struct dg_account *account = DG_OWNER(node, struct dg_account, node);
        const struct dg_queue *queue = &account->queue;
        const bool is_own = account == job->account;

        if ((is_own || dg_account_score(account, 0, scheduler->now_ns) < score) &&
            has_rival(queue, is_own ? dg_queue_find(queue, job) : queue->count, stint->slave))
            return false;
    }
    return true;
}

static void list_open_slaves(struct review *review)
{
    struct dg_scheduler *scheduler = review->scheduler;

    dg_buffer_consume(&scheduler->open, scheduler->open.size);
    DG_LIST_EACH (node, &scheduler->pool.vacant) {
        const struct dg_opening opening = {DG_OWNER(node, struct dg_pool_slave, vacancy), 0};

        if (dg_slave_takes_work(opening.slave, scheduler->now_ns))
            dg_buffer_append(&scheduler->open, &opening, sizeof opening);
    }
    review->open = (void *)scheduler->open.data;
    review->open_count = scheduler->open.size / sizeof *review->open;
}

static void close_opening(struct review *review, size_t at)
{
    review->open[at] = review->open[--review->open_count];
}

/* Keeps later jobs off the open slaves that this one waits for. */
static void keep_for(struct review *review, const struct dg_job *job,
                     bool (*wants)(const struct dg_job *, const struct dg_pool_slave *),
                     size_t limit)
{
    for (size_t i = review->open_count; i-- > 0 && limit > 0;) {
        if (wants(job, review->open[i].slave)) {
            close_opening(review, i);
            limit--;
        }
    }
}

/* Spreads the seats, since a desktop's slots are often halves of cores. `open_count` for none. */
static size_t choose_roomiest(const struct review *review, const struct dg_job *job,
                              bool *lacks_task)
{
    size_t best = review->open_count;
    unsigned best_room = 0;

    for (size_t i = 0; i < review->open_count; i++) {
        const struct dg_pool_slave *slave = review->open[i].slave;
        const unsigned room = dg_slave_room(slave, job->spec, slave->used);

        if (room <= best_room || !dg_job_may_use(job, slave) || !dg_bag_gains_from(job, slave))
            continue;
        if (dg_bag_can_sit(job, slave)) {
            best = i;
            best_room = room;
        } else {
            *lacks_task = true;
        }
    }
    return best;
}

/* Returns whether it has given a seat. */
static bool serve_bag(struct review *review, struct dg_job *job)
{
    size_t best = review->open_count;
    bool lacks_task = false;

    if (review->scheduler->policy != DG_POLICY_SPREAD)
        best = dg_market_choose(job, review->open, review->open_count);
    if (best == review->open_count)
        best = choose_roomiest(review, job, &lacks_task);
    if (best < review->open_count) {
        struct dg_pool_slave *slave = review->open[best].slave;
        const bool has_sat = dg_bag_sit(job, slave);

        if (slave->used.slots >= slave->slots)
            close_opening(review, best);
        return has_sat;
    }
    if (lacks_task)
        dg_bag_steal(job);
    keep_for(review, job, waits_for, (size_t)job->bag->fresh + job->bag->waiting);
    if (review->unserved_count < UNSERVED_RECALLED)
        review->unserved[review->unserved_count++] = job;
    return false;
}

static void place(struct dg_job *job, const struct dg_opening *openings, size_t count)
{
    struct dg_scheduler *scheduler = job->scheduler;
    struct dg_error error;

    scheduler->first_gang = job;
    scheduler->is_placing = scheduler->effects->place(job, openings, count, &error) == 0;
    if (!scheduler->is_placing)
        dg_job_fail(job, 1, "its ranks cannot be placed: %s", error.text);
}

/* In a busy pool, the slaves that suit a reservation would never happen to be free together. So
 * this searches as if no work were there, to learn which to gather. */
static bool try_to_look_ahead(struct dg_job *job)
{
    const struct dg_pool *pool = &job->scheduler->pool;
    struct dg_buffer openings = {0};
    uint64_t room = 0;

    for (size_t i = 0; i < pool->count; i++) {
        const struct dg_opening opening = {
            pool->slaves[i],
            dg_slave_room_for_ranks(pool->slaves[i], job->spec, (struct dg_portion){0})};

        if (opening.room > 0 && dg_job_may_use(job, opening.slave) &&
            dg_buffer_append(&openings, &opening, sizeof opening) == 0)
            room += opening.room;
    }
    if (room >= job->spec->mpi.ranks)
        place(job, (void *)openings.data, openings.size / sizeof(struct dg_opening));
    dg_buffer_free(&openings);
    return room >= job->spec->mpi.ranks;
}

/* Has the gang placed if the open slaves suffice. */
static bool try_to_place(struct review *review, struct dg_job *job)
{
    uint64_t room = 0;
    size_t count = 0;

    if (job->gang->looks_ahead)
        return try_to_look_ahead(job);
    for (size_t i = 0; i < review->open_count; i++) {
        struct dg_opening opening = review->open[i];

        opening.room = dg_slave_room_for_ranks(opening.slave, job->spec, opening.slave->used);
        if (opening.room > 0 && dg_job_may_use(job, opening.slave)) {
            room += opening.room;
            review->open[i] = review->open[count];
            review->open[count++] = opening;
        }
    }
    if (room < job->spec->mpi.ranks)
        return false;
    place(job, review->open, count);
    return true;
}

/* Whether the bag, which has the better claim, keeps the gang from gathering the slave's slots. It
 * holds on to those that it has only by its user's wish: else gangs could starve. */
static bool withholds(const struct dg_job *bag, const struct dg_job *gang,
                      const struct dg_pool_slave *slave)
{
    return waits_for(bag, slave) || (bag->account == gang->account && dg_stint_find(bag, slave) &&
                                     dg_bag_has_task_for(bag, slave));
}

/* How many ranks would fit once the bags had left the slaves that no earlier job waits for. */
static struct dg_gang_room measure(const struct review *review, const struct dg_job *job)
{
    const struct dg_pool *pool = &review->scheduler->pool;
    struct dg_gang_room room = {0};

    for (size_t i = 0; i < pool->count; i++) {
        const struct dg_pool_slave *slave = pool->slaves[i];
        bool is_free = dg_job_may_use(job, slave);

        for (size_t k = 0; is_free && k < review->unserved_count; k++)
            is_free = !withholds(review->unserved[k], job, slave);
        if (!is_free)
            continue;
        room.after_all += dg_slave_room_for_ranks(slave, job->spec, (struct dg_portion){0});
        room.after_bags += dg_slave_room_for_ranks(slave, job->spec,
                                                   (struct dg_portion){.slots = slave->gang_slots});
    }
    return room;
}

/* A gang takes all its slots or none. The first that has to wait has slots gathered for it, and no
 * gang overtakes it; bags go on only while it waits for other gangs anyway. */
static void serve_gang(struct review *review, struct dg_job *job)
{
    struct dg_scheduler *scheduler = review->scheduler;
    struct dg_gang *gang = job->gang;
    const unsigned ranks = job->spec->mpi.ranks;

    if (review->are_gangs_held_up)
        return;
    if (!scheduler->is_placing && !try_to_place(review, job)) {
        if (gang->room_epoch != scheduler->epoch)
            gang->room = measure(review, job);
        gang->room_epoch = scheduler->epoch;
        scheduler->first_gang = gang->room.after_all >= ranks ? job : NULL;
        gang->is_gathering = gang->room.after_bags >= ranks;
        if (!scheduler->first_gang) /* what it has sought is out of reach */
            dg_map_free(&gang->sought);
    }
    review->are_gangs_held_up = scheduler->first_gang != NULL;
    if (scheduler->first_gang && (scheduler->is_placing || gang->is_gathering))
        keep_for(review, job, dg_job_may_use, SIZE_MAX);
}

/* The job with the best claim among those that the review has not passed. */
static struct dg_job *next_claimant(struct dg_scheduler *scheduler)
{
    struct dg_account *best = NULL;
    double best_score = 0;

    DG_LIST_EACH (node, &scheduler->accounts) {
        struct dg_account *account = DG_OWNER(node, struct dg_account, node);

        if (!dg_queue_seek(&account->queue, wants_slots))
            continue;

        const double score = dg_account_score(account, 0, scheduler->now_ns);
        if (!best || score < best_score) {
            best = account;
            best_score = score;
        }
    }
    return best ? best->queue.entries[best->queue.cursor].job : NULL;
}

/* Whether, after the job that it has just passed, the review can do nothing for any with the same
 * needs. The open slaves only get fewer. */
static bool are_needs_unmet(const struct review *review, const struct dg_job *job)
{
    if (job->gang)
        return review->are_gangs_held_up ||
               (job->bars.count == 0 && !review->scheduler->is_placing);
    if (review->unserved_count < UNSERVED_RECALLED)
        return false;
    for (size_t i = 0; i < review->open_count; i++) {
        const struct dg_pool_slave *slave = review->open[i].slave;

        if (dg_job_fits(job, slave) &&
            dg_slave_room(slave, job->spec, (struct dg_portion){.slots = slave->gang_slots}) > 0)
            return false;
    }
    return true;
}

static bool has_more_to_do(const struct review *review)
{
    return review->open_count > 0 || (review->is_thorough && !review->are_gangs_held_up &&
                                      review->scheduler->queued_gangs > 0);
}

static void hand_out(struct review *review)
{
    struct dg_scheduler *scheduler = review->scheduler;

    DG_LIST_EACH (node, &scheduler->accounts)
        dg_queue_rewind(&DG_OWNER(node, struct dg_account, node)->queue);
    if (!next_claimant(scheduler))
        return;
    list_open_slaves(review);
    if (scheduler->first_gang)
        serve_gang(review, scheduler->first_gang);
    for (struct dg_job *job; has_more_to_do(review) && (job = next_claimant(scheduler));) {
        if (job->gang)
            serve_gang(review, job);
        if (!dg_job_has_ended(job) && (job->gang || !serve_bag(review, job)))
            dg_queue_pass(&job->account->queue, are_needs_unmet(review, job));
    }
}

static void reconsider(struct dg_scheduler *scheduler)
{
    for (size_t i = 0; i < scheduler->pool.count; i++) {
        DG_LIST_EACH (node, &scheduler->pool.slaves[i]->stints) {
            struct dg_stint *stint = DG_OWNER(node, struct dg_stint, of_slave);

            if (stint->by_unit.count > stint->seats && !is_entitled(stint))
                dg_stint_recall(stint);
        }
    }
    DG_LIST_EACH (node, &scheduler->watched) {
        struct dg_job *job = DG_OWNER(node, struct dg_job, watch);

        if (job->state == DG_JOB_QUEUED)
            dg_gang_review_queued(job);
    }
}

void dg_scheduler_review(struct dg_scheduler *scheduler)
{
    struct review review = {.scheduler = scheduler, .is_thorough = scheduler->has_news};

    scheduler->has_news = false;
    scheduler->reviews++;
    scheduler->epoch += review.is_thorough;
    hand_out(&review);
    if (review.is_thorough)
        reconsider(scheduler);
    for (struct dg_list *node; (node = dg_list_pop(&scheduler->hungry));) {
        struct dg_stint *stint = DG_OWNER(node, struct dg_stint, hunger);

        if (is_entitled(stint))
            dg_stint_feed(stint);
        dg_stint_tell(stint);
    }
}

/* Carries out <doctor>. There is one examination at a time, which all who ask meanwhile share, and
 * which ends early if they all leave. The survey pauses for it. */
#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "doctor/diagnosis.h"
#include "doctor/rota.h"
#include "master/internal.h"
#include "postoffice/card.h"
#include "postoffice/inspect.h"
#include "protocol/link_trial.h"

#define TICK_NS (250 * DG_MS)

struct asker {
    dg_peer peer;
    bool wants_progress;
};

struct subject {
    struct dg_pool_slave *slave; /* pinned */
    dg_peer peer;                /* when the examination began */
};

struct dg_examination {
    struct dg_master *master;
    uint64_t serial, start_ns;
    struct dg_arena arena;
    struct dg_rota rota;
    size_t last_host;
    struct subject *subjects; /* by host */
    struct dg_map by_id;      /* the same, by their slaves' ids */
    struct dg_map askers;     /* by peer */
    struct dg_timer tick;
};

void dg_examination_free(struct dg_examination *exam)
{
    if (!exam)
        return;
    exam->master->examination = NULL;
    exam->master->surveyor.is_paused = false;
    for (size_t i = DG_MASTER_HOST + 1; i <= exam->last_host; i++)
        exam->subjects[i].slave->pins--;
    dg_timer_stop(&exam->tick);
    dg_map_free(&exam->by_id);
    dg_map_free(&exam->askers);
    dg_arena_free(&exam->arena);
    free(exam);
}

static const char *copy(struct dg_examination *exam, const char *text)
{
    return text ? dg_arena_text(&exam->arena, text) : NULL;
}

static struct dg_host_facts describe_master(const struct dg_master *master)
{
    struct dg_office *office = master->courier.office;
    struct dg_host_facts host = {
        "the master", DG_HOST_EXAMINED, DG_VERSION,
        .vitals = dg_measure_vitals(office, DG_ANYONE,
                                    master->cache ? dg_cache_folder(master->cache) : NULL)};

    host.vitals.first_port = host.vitals.last_port = dg_office_port(office);
    return host;
}

static struct dg_host_facts describe_slave(struct dg_examination *exam,
                                           const struct dg_pool_slave *slave)
{
    const enum dg_standing standing = slave->machine.examinable ? DG_HOST_WAITING : DG_HOST_TOO_OLD;

    return (struct dg_host_facts){
        .name = copy(exam, slave->name),
        .standing = slave->presence == DG_PRESENT ? standing : DG_HOST_LOST,
        .release = copy(exam, slave->machine.release),
        .sandbox = copy(exam, slave->machine.sandbox),
        .slots = slave->slots,
        .vitals = {.free_disk = slave->machine.release ? slave->disk : INT64_MAX},
    };
}

static int by_name(const void *one, const void *other)
{
    return strverscmp(((const struct subject *)one)->slave->name,
                      ((const struct subject *)other)->slave->name);
}

static bool list_hosts(struct dg_examination *exam, uint64_t end_ns)
{
    const struct dg_pool *pool = &exam->master->scheduler.pool;
    struct dg_host_facts *hosts = dg_arena_array(&exam->arena, pool->count + 1, sizeof *hosts);
    size_t count = DG_MASTER_HOST + 1;

    exam->subjects = dg_arena_array(&exam->arena, pool->count + 1, sizeof *exam->subjects);
    if (!hosts || !exam->subjects)
        return false;
    for (size_t i = 0; i < pool->count; i++) {
        struct dg_pool_slave *slave = pool->slaves[i];

        if (dg_slave_is_listed(slave)) {
            exam->subjects[count++] = (struct subject){slave, slave->peer};
            slave->pins++;
        }
    }
    exam->last_host = count - 1;
    qsort(exam->subjects + 1, count - 1, sizeof *exam->subjects, by_name);
    hosts[DG_MASTER_HOST] = describe_master(exam->master);
    for (size_t i = DG_MASTER_HOST + 1; i < count; i++) {
        hosts[i] = describe_slave(exam, exam->subjects[i].slave);
        if (dg_map_put(&exam->by_id, exam->subjects[i].slave->id, &exam->subjects[i]) < 0)
            return false;
    }
    return dg_rota_init(&exam->rota, hosts, count, exam->serial, end_ns, &exam->arena);
}

static void order(struct dg_examination *exam, unsigned host, unsigned other, unsigned pings)
{
    const struct dg_pool_slave *partner = exam->subjects[other].slave;
    const struct dg_link_trial trial = {exam->serial, partner ? partner->id : 0,
                                        partner ? partner->card : NULL, pings};

    dg_courier_send(&exam->master->courier, exam->subjects[host].peer,
                    &(struct dg_message){.type = DG_MSG_TRIAL, .link_trial = trial});
}

static void conclude(struct dg_examination *exam)
{
    struct dg_reply reply = {.diagnosis = dg_diagnose(&exam->rota.facts, &exam->arena)};
    struct dg_error error;
    size_t cursor = 0;

    reply.diagnosis.took_ms = (unsigned)((dg_now_ns() - exam->start_ns) / DG_MS);
    for (const struct asker *asker; (asker = dg_map_next(&exam->askers, &cursor));) {
        struct dg_session *session = dg_map_get(&exam->master->sessions, asker->peer);

        if (session && (exam->arena.failed ? dg_error_no_memory(&error)
                                           : dg_session_reply(session, reply, &error)) < 0)
            dg_session_refuse(session, &error);
    }
    dg_examination_free(exam);
}

/* This may free the examination. */
static void proceed(struct dg_examination *exam)
{
    for (const struct dg_appointment *next; (next = dg_rota_next(&exam->rota, dg_now_ns()));) {
        if (next->follower == DG_MASTER_HOST)
            dg_office_reconsider(exam->master->courier.office, exam->subjects[next->leader].peer);
        else
            order(exam, next->follower, next->leader, 0);
        order(exam, next->leader, next->follower, next->pings);
    }
    if (dg_rota_is_over(&exam->rota))
        conclude(exam);
}

static void watch_slaves(struct dg_examination *exam)
{
    for (unsigned i = DG_MASTER_HOST + 1; i < exam->rota.facts.host_count; i++) {
        const struct subject *subject = &exam->subjects[i];
        struct dg_host_facts *host = &exam->rota.facts.hosts[i];

        host->is_busy |= subject->slave->used.slots > 0;
        if (host->standing != DG_HOST_LOST && subject->slave->peer != subject->peer)
            dg_rota_lose(&exam->rota, i);
    }
}

/* Returns whether any of them is still there. */
static bool tell_askers(struct dg_examination *exam)
{
    const struct dg_message progress = {.type = DG_MSG_EXAMINING,
                                        .examining = dg_rota_progress(&exam->rota)};
    bool is_wanted = false;
    size_t cursor = 0;

    for (const struct asker *asker; (asker = dg_map_next(&exam->askers, &cursor));) {
        struct dg_session *session = dg_map_get(&exam->master->sessions, asker->peer);

        if (session && asker->wants_progress)
            dg_session_send(session, &progress);
        is_wanted |= session != NULL;
    }
    return is_wanted;
}

static void tick(void *context)
{
    struct dg_examination *exam = context;

    if (!tell_askers(exam)) {
        dg_examination_free(exam);
        return;
    }
    dg_timer_start(exam->master->loop, &exam->tick, TICK_NS, tick, exam);
    watch_slaves(exam);
    dg_rota_expire(&exam->rota, dg_now_ns());
    proceed(exam);
}

static struct dg_examination *begin(struct dg_master *master, uint64_t end_ns)
{
    struct dg_examination *exam = calloc(1, sizeof *exam);

    if (!exam)
        return NULL;
    exam->master = master;
    exam->serial = randombytes_random();
    exam->start_ns = dg_now_ns();
    if (!list_hosts(exam, end_ns)) {
        dg_examination_free(exam);
        return NULL;
    }
    master->examination = exam;
    master->surveyor.is_paused = true;
    dg_timer_start(master->loop, &exam->tick, 0, tick, exam);
    return exam;
}

int dg_on_doctor(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_master *master = session->master;
    const unsigned time_ms = message->doctor.time_ms;
    const uint64_t end_ns = dg_now_ns() + (time_ms ? time_ms : DG_DOCTOR_DEFAULT_MS) * DG_MS;

    if (time_ms > DG_DOCTOR_LIMIT_MS)
        return dg_error_set(error, -EINVAL, "an examination may take at most 10 min");

    struct dg_examination *exam = master->examination ? master->examination : begin(master, end_ns);
    if (!exam)
        return dg_error_no_memory(error);
    if (dg_map_get(&exam->askers, session->peer))
        return 0;

    struct asker *asker = dg_arena_array(&exam->arena, 1, sizeof *asker);
    if (!asker || dg_map_put(&exam->askers, session->peer, asker) < 0)
        return dg_error_no_memory(error);
    *asker = (struct asker){session->peer, message->doctor.progress};
    exam->rota.end_ns =
        DG_CLAMP(end_ns, exam->rota.end_ns, exam->start_ns + DG_DOCTOR_LIMIT_MS * DG_MS);
    return 0;
}

/* A slave is behind NAT if its datagrams come from an address that it does not have. */
static void look_for_nat(const struct dg_session *session, struct dg_host_facts *host)
{
    struct dg_address seen;
    struct dg_card card;

    if (!dg_office_peer_address(session->master->courier.office, session->peer, &seen) ||
        dg_address_is_loopback(&seen) || dg_card_parse(&card, session->slave->card, NULL) < 0 ||
        card.count == DG_CARD_ADDRESS_LIMIT)
        return;
    for (size_t i = 0; i < card.count; i++)
        if (memcmp(card.addresses[i].ip, seen.ip, sizeof seen.ip) == 0)
            return;
    host->is_behind_nat = true;
    host->nat_changes_port = seen.port != card.addresses[0].port;
}

static unsigned host_of(const struct dg_examination *exam, uint64_t id)
{
    const struct subject *subject = dg_map_get(&exam->by_id, id);

    return subject ? (unsigned)(subject - exam->subjects) : DG_MASTER_HOST;
}

int dg_on_tried(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_examination *exam = session->master->examination;

    (void)error;
    if (!exam || message->tried.serial != exam->serial)
        return 0;

    const unsigned leader = host_of(exam, session->slave->id);
    const unsigned follower = host_of(exam, message->tried.slave);
    if (!dg_rota_record(&exam->rota, leader, follower, &message->tried))
        return 0;
    if (follower == DG_MASTER_HOST)
        look_for_nat(session, &exam->rota.facts.hosts[leader]);
    proceed(exam);
    return 0;
}

int dg_on_ping(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    (void)error;
    if (message->type == DG_MSG_PING)
        dg_answer_ping(&session->master->courier, session->peer, &message->ping);
    return 0;
}

#include "protocol/doctor.h"

#include <string.h>

#include "postoffice/names.h"
#include "protocol/schema_table.h"

const char *const dg_ailment_names[] = {
    [DG_NO_LOGIN] = "no-login",
    [DG_NO_MASTER] = "no-master",
    [DG_NO_SLAVES] = "no-slaves",
    [DG_LOST_SLAVE] = "lost-slave",
    [DG_SILENT_SLAVE] = "silent-slave",
    [DG_NO_ROUTE] = "no-route",
    [DG_BLOCKED_UDP] = "blocked-udp",
    [DG_NAT_RELAYED] = "nat-relayed",
    [DG_NAT_PUNCHED] = "nat",
    [DG_SMALL_MTU] = "small-mtu",
    [DG_LOSS] = "loss",
    [DG_SMALL_BUFFERS] = "small-buffers",
    [DG_CLOCK_SKEW] = "clock-skew",
    [DG_LOW_DISK] = "low-disk",
    [DG_OLD_VERSION] = "old-version",
    [DG_WEAK_SANDBOX] = "weak-sandbox",
    NULL,
};
const char *const dg_severity_names[] = {"warning", "problem", NULL};

/* clang-format off */
const struct dg_schema dg_doctor_schema = SCHEMA(dg_doctor,
    SPARSE_NUMBER(dg_doctor, time_ms),
    FLAG(dg_doctor, progress));

const struct dg_schema dg_examining_schema = SCHEMA(dg_examining,
    NUMBER(dg_examining, done),
    NUMBER(dg_examining, total));

const struct dg_schema dg_link_trial_schema = SCHEMA(dg_link_trial,
    NUMBER(dg_link_trial, serial),
    SPARSE_NUMBER(dg_link_trial, slave),
    OPTIONAL_TEXT(dg_link_trial, card),
    SPARSE_NUMBER(dg_link_trial, pings));

const struct dg_schema dg_ping_schema = SCHEMA(dg_ping,
    NUMBER(dg_ping, number),
    NUMBER(dg_ping, sent_ns),
    FLAG(dg_ping, wants_filler));

static const struct dg_schema link_end = SCHEMA(dg_link_end,
    CHOICE(dg_link_end, route, dg_route_names),
    SPARSE_NUMBER(dg_link_end, mtu),
    SPARSE_NUMBER(dg_link_end, lost_packets));

const struct dg_schema dg_pong_schema = SCHEMA(dg_pong,
    NUMBER(dg_pong, number),
    NUMBER(dg_pong, sent_ns),
    NUMBER(dg_pong, clock_us),
    RECORD(dg_pong, end, "end", link_end));

static const struct dg_schema link_facts = SCHEMA(dg_link_facts,
    CHOICE(dg_link_facts, route, dg_route_names),
    SPARSE_NUMBER(dg_link_facts, mtu),
    NUMBER(dg_link_facts, rtt_us),
    NUMBER(dg_link_facts, packets),
    NUMBER(dg_link_facts, lost),
    FLAG(dg_link_facts, unsettled));

static const struct dg_schema vitals = SCHEMA(dg_vitals,
    NUMBER(dg_vitals, free_disk),
    SPARSE_NUMBER(dg_vitals, socket_buffer),
    SPARSE_NUMBER(dg_vitals, interface_mtu),
    SPARSE_NUMBER(dg_vitals, first_port),
    SPARSE_NUMBER(dg_vitals, last_port));

const struct dg_schema dg_tried_schema = SCHEMA(dg_tried,
    NUMBER(dg_tried, serial),
    SPARSE_NUMBER(dg_tried, slave),
    SPARSE_NUMBER(dg_tried, ahead_ms),
    SPARSE_NUMBER(dg_tried, behind_ms),
    RECORD(dg_tried, link, "link", link_facts),
    OPTIONAL_RECORD(dg_tried, vitals, "vitals", vitals));

static const struct dg_schema finding_schema = SCHEMA(dg_pool_finding,
    CHOICE(dg_pool_finding, kind, dg_ailment_names),
    CHOICE(dg_pool_finding, severity, dg_severity_names),
    TEXT(dg_pool_finding, text),
    TEXT(dg_pool_finding, remedy),
    FLAG(dg_pool_finding, master),
    TEXTS(dg_pool_finding, slaves, "slave"),
    TEXTS(dg_pool_finding, commands, "command"));

const struct dg_schema dg_diagnosis_schema = SCHEMA(dg_diagnosis,
    NUMBER(dg_diagnosis, problems),
    NUMBER(dg_diagnosis, warnings),
    NUMBER(dg_diagnosis, slaves),
    NUMBER(dg_diagnosis, examined_slaves),
    NUMBER(dg_diagnosis, pairs),
    NUMBER(dg_diagnosis, tried_pairs),
    NUMBER(dg_diagnosis, took_ms),
    RECORDS(dg_diagnosis, findings, "finding", finding_schema));
/* clang-format on */

void dg_diagnosis_add(struct dg_diagnosis *diagnosis, const struct dg_pool_finding *finding,
                      struct dg_arena *arena)
{
    struct dg_pool_findings *all = &diagnosis->findings;
    struct dg_pool_finding *items = dg_arena_extend(arena, all->items, all->count, sizeof *items);

    if (!items)
        return;

    const size_t at = finding->severity == DG_PROBLEM ? diagnosis->problems++
                                                      : diagnosis->problems + diagnosis->warnings++;
    memmove(items + at + 1, items + at, (all->count++ - at) * sizeof *items);
    items[at] = *finding;
    all->items = items;
}

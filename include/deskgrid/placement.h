/* Choosing a host for each rank of a parallel program, so that ranks which talk are close.
 *
 * Pure functions: no I/O, no clock, and equal arguments give equal results. Hosts and ranks count
 * from 0, and a function that cannot fail does not check that a host exists. Errors are -EINVAL or
 * -ENOMEM unless stated. docs/placement.md has the text formats. */
#ifndef DESKGRID_PLACEMENT_H
#define DESKGRID_PLACEMENT_H

#include <stddef.h>
#include <stdint.h>

#include <deskgrid/error.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Up to 10,000 hosts: their free slots and speeds, and the latency and bandwidth from each to each.
 * Filling a large table takes longer than placing a small job, so keep it and update it. Many
 * threads may read one table while none changes it. */
struct dg_hosts;

/* Each host starts with one slot, its number as its name, and nothing measured. */
int dg_hosts_create(struct dg_hosts **out, size_t count, struct dg_error *error);

/* Reads a latency table. An error names the line. */
int dg_hosts_parse(struct dg_hosts **out, const char *text, size_t size, struct dg_error *error);

/* Accepts NULL. */
void dg_hosts_free(struct dg_hosts *hosts);

size_t dg_hosts_count(const struct dg_hosts *hosts);
const char *dg_hosts_name(const struct dg_hosts *hosts, size_t host);

/* Copies the name. Control characters become '?'. */
int dg_hosts_set_name(struct dg_hosts *hosts, size_t host, const char *name,
                      struct dg_error *error);

/* How many ranks the host can take, which may be none. Between them the latency is 0. */
void dg_hosts_set_slots(struct dg_hosts *hosts, size_t host, unsigned slots);

/* One direction. A value that is negative or not finite means unmeasured: the opposite direction
 * stands in for it or, failing that, the largest latency between any two hosts. */
void dg_hosts_set_latency(struct dg_hosts *hosts, size_t from, size_t to, double latency_us);

/* With those stand-ins. */
double dg_hosts_latency_us(const struct dg_hosts *hosts, size_t from, size_t to);

/* One direction. A value that is not finite and above 0 means unmeasured: the opposite direction
 * stands in for it, else the narrowest that is measured, else 1 Gbit/s. */
int dg_hosts_set_bandwidth(struct dg_hosts *hosts, size_t from, size_t to, double bytes_per_second,
                           struct dg_error *error);

/* Reads bandwidths, in Mbit/s, from a table of the same hosts in the same order. */
int dg_hosts_parse_bandwidths(struct dg_hosts *hosts, const char *text, size_t size,
                              struct dg_error *error);

/* `speed` is that of one core, in any unit that all hosts share; 0, as at first, is unknown and
 * counts as the mean. `load`, from 0 to 1, is the share of a free slot that other work takes. */
void dg_hosts_set_speed(struct dg_hosts *hosts, size_t host, double speed, double load);

/* Numbers the sites from 0, and returns how many there are. Hosts share a site if a chain of
 * latencies of at most `within_us` joins them. */
size_t dg_hosts_find_sites(const struct dg_hosts *hosts, double within_us, size_t *site_of);

/* The latencies as CSV, for dg_hosts_parse and for spreadsheets. The caller frees the text. */
int dg_hosts_format(const struct dg_hosts *hosts, char **text, struct dg_error *error);

/* Who talks to whom, and how much: weighted, directed links among up to 1,048,576 ranks. */
struct dg_plan;

/* A plan with no links. */
int dg_plan_create(struct dg_plan **out, size_t ranks, struct dg_error *error);

/* For a program of which nothing is known: each rank talks to rank 0 and to its two neighbours. */
int dg_plan_create_default(struct dg_plan **out, size_t ranks, struct dg_error *error);

/* An error names the line. */
int dg_plan_parse(struct dg_plan **out, const char *text, size_t size, struct dg_error *error);

/* Accepts NULL. */
void dg_plan_free(struct dg_plan *plan);

size_t dg_plan_ranks(const struct dg_plan *plan);

/* Repeated links add up. */
int dg_plan_add_link(struct dg_plan *plan, size_t from, size_t to, double weight,
                     struct dg_error *error);

/* A link that costs `messages` times the latency, plus `bytes` over the bandwidth. */
int dg_plan_add_traffic(struct dg_plan *plan, size_t from, size_t to, double messages, double bytes,
                        struct dg_error *error);

/* The plan as dg_plan_parse reads it, with repeated links added up. The caller frees the text. */
int dg_plan_format(const struct dg_plan *plan, char **text, struct dg_error *error);

/* Makes it a plan for a job of that many ranks; those added have no links. It cannot shrink. */
int dg_plan_extend(struct dg_plan *plan, size_t ranks, struct dg_error *error);

/* As `iterations`: only `progress` ends the search. */
#define DG_PLACE_UNLIMITED UINT64_MAX

/* Start from {0}, which gives the defaults. */
struct dg_place_options {
    const char *method; /* "best" (the default), "cid", "mutate", "mutate-random" or "random" */
    uint64_t seed;

    /* The budget: steps of "mutate", or about 30 ns each of "best". With 0 it suits the job's size,
     * from a millisecond to a second, and "best" keeps to one site if the job fits one. */
    uint64_t iterations;

    /* Optional, and called often. Returns how much of the caller's time is used, from 0 to 1. The
     * search paces itself by that, and at 1 returns the best that it has. Without it, or while it
     * returns 0, the result is the same on every machine. */
    double (*progress)(void *context);
    void *context;
};

/* 0 if dg_place knows the method. The error lists those that it knows. */
int dg_place_check_method(const char *method, struct dg_error *error);

/* Writes each rank's host to host_of[rank]. -ENOSPC if there are more ranks than slots.
 * `options` may be NULL. */
int dg_place(const struct dg_hosts *hosts, const struct dg_plan *plan,
             const struct dg_place_options *options, size_t *host_of, struct dg_error *error);

/* The sum over the plan's links of weight times latency and of bytes over bandwidth, in
 * microseconds. Speed and load count in the choice of "best", but are no part of this. */
double dg_place_cost(const struct dg_hosts *hosts, const struct dg_plan *plan,
                     const size_t *host_of);

#ifdef __cplusplus
}
#endif

#endif

/* Choosing a host for each rank of a parallel program, so that ranks which talk are close.
 *
 * Pure functions: no I/O, no clock, and equal arguments give equal results. Hosts and ranks count
 * from 0. Errors are -EINVAL or -ENOMEM unless stated. docs/placement.md has the text formats. */
#ifndef DESKGRID_PLACEMENT_H
#define DESKGRID_PLACEMENT_H

#include <stddef.h>
#include <stdint.h>

#include <deskgrid/error.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Up to 10,000 hosts, their free slots, and the latency from each to each. */
struct dg_hosts;

/* Each host starts with one slot, its number as its name, and nothing measured. */
int dg_hosts_create(struct dg_hosts **out, size_t count, struct dg_error *error);

/* Reads a latency table. An error names the line. */
int dg_hosts_parse(struct dg_hosts **out, const char *text, size_t size, struct dg_error *error);

/* Accepts NULL. */
void dg_hosts_free(struct dg_hosts *hosts);

size_t dg_hosts_count(const struct dg_hosts *hosts);
const char *dg_hosts_name(const struct dg_hosts *hosts, size_t host);

/* How many ranks the host can take, which may be none. Between them the latency is 0. */
void dg_hosts_set_slots(struct dg_hosts *hosts, size_t host, unsigned slots);

/* One direction. A value that is negative or not finite means unmeasured: the opposite direction
 * stands in for it or, failing that, the largest latency between any two hosts. */
void dg_hosts_set_latency(struct dg_hosts *hosts, size_t from, size_t to, double latency_us);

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

/* Makes it a plan for a job of that many ranks; those added have no links. It cannot shrink. */
int dg_plan_extend(struct dg_plan *plan, size_t ranks, struct dg_error *error);

/* Start from {0}, which gives the defaults. */
struct dg_place_options {
    const char *method; /* "cid" (the default) or "random" */
    uint64_t seed;
};

/* 0 if dg_place knows the method. The error lists those that it knows. */
int dg_place_check_method(const char *method, struct dg_error *error);

/* Writes each rank's host to host_of[rank]. -ENOSPC if there are more ranks than slots.
 * `options` may be NULL. */
int dg_place(const struct dg_hosts *hosts, const struct dg_plan *plan,
             const struct dg_place_options *options, size_t *host_of, struct dg_error *error);

/* The sum over the plan's links of weight times latency. */
double dg_place_cost(const struct dg_hosts *hosts, const struct dg_plan *plan,
                     const size_t *host_of);

#ifdef __cplusplus
}
#endif

#endif

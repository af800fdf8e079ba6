/* The master's replies, laid out for people. */
#ifndef DESKGRID_VIEWS_VIEWS_H
#define DESKGRID_VIEWS_VIEWS_H

#include "base/units.h"
#include "protocol/message.h"
#include "views/table.h"

/* Of the pool. */
void dg_write_slaves(struct dg_buffer *out, const struct dg_reply *reply);
void dg_write_latencies(struct dg_buffer *out, const struct dg_reply *reply);
void dg_write_bandwidths(struct dg_buffer *out, const struct dg_reply *reply);
void dg_write_usage(struct dg_buffer *out, const struct dg_reply *reply);
void dg_write_members(struct dg_buffer *out, const struct dg_reply *reply);

void dg_write_diagnosis(struct dg_buffer *out, const struct dg_diagnosis *diagnosis);

enum dg_colour dg_slave_colour(enum dg_slave_state state);
/* Why it takes no work, if it does not. */
void dg_table_slave_note(struct dg_table *table, const struct dg_slave_view *slave);
double dg_mbit_per_s_of(const struct dg_latency_view *leg);

/* Of jobs. */
void dg_write_jobs(struct dg_buffer *out, const struct dg_reply *reply);
void dg_write_status(struct dg_buffer *out, const struct dg_reply *reply);
void dg_write_reasons(struct dg_buffer *out, const struct dg_reply *reply);
void dg_write_placement(struct dg_buffer *out, const struct dg_placement_view *placement);
void dg_write_profile(struct dg_buffer *out, const struct dg_profile *profile);

/* The state of a job, or of a part of it; `job` may be NULL. */
void dg_table_state(struct dg_table *table, const struct dg_job_view *job, enum dg_job_state state);
/* From its start to its end, or to now; "" if it has not started. */
struct dg_amount dg_run_time_text(const struct dg_job_view *job, uint64_t now_s);

/* Tasks come in pages. */
struct dg_table dg_task_table(void);
void dg_task_table_add(struct dg_table *table, const struct dg_task_view *task);

/* Adds the name to a list that ends with NULL, unless it is there. False if the list is full. */
bool dg_add_unique_name(const char **names, size_t limit, const char *name);

#endif

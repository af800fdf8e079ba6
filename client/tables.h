/* The master's replies, laid out for people. */
#ifndef DESKGRID_CLIENT_TABLES_H
#define DESKGRID_CLIENT_TABLES_H

#include "protocol/message.h"

void dg_write_slaves(struct dg_buffer *out, const struct dg_reply *reply);
void dg_write_latencies(struct dg_buffer *out, const struct dg_reply *reply);
void dg_write_jobs(struct dg_buffer *out, const struct dg_reply *reply);
void dg_write_status(struct dg_buffer *out, const struct dg_reply *reply);

#endif

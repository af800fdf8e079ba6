/* The pool's measurements, as the tables that `deskgrid place` reads. */
#ifndef DESKGRID_COMMANDS_LATENCY_CSV_H
#define DESKGRID_COMMANDS_LATENCY_CSV_H

#include "client/client.h"

/* Appends microseconds, or else Mbit/s, among the slaves that are not lost. */
int dg_write_latency_csv(struct dg_client *client, bool of_bandwidths, struct dg_buffer *out,
                         struct dg_error *error);

#endif

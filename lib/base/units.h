/* Sizes, lengths of time and rates, as people write and read them. */
#ifndef DESKGRID_BASE_UNITS_H
#define DESKGRID_BASE_UNITS_H

#include <stdint.h>

#include "base/error.h"

/* These return 0 or -EINVAL, and no value of 2^62 or more. Case and spaces do not matter. */

/* "512M", "1.5G", "2 GiB" or "2gb": every unit is a power of 1,024. A number alone is bytes, and is
 * refused from 1 up to a MiB, because other tools would read it as megabytes. */
int dg_parse_size(const char *text, uint64_t *bytes, struct dg_error *error);

/* "500ms", "90s", "10 min", "1.5h", "1h30m", "7d", "2w", "1:30:00" or "1-12:00:00". A number alone
 * is seconds. */
int dg_parse_duration(const char *text, uint64_t *ms, struct dg_error *error);

/* "100M", "1 Gbit/s", "2.5gbps" or "500k": bits a second, in powers of 1,000. A number alone is
 * Mbit/s. Gives kilobytes a second, from 1 to 2^31 - 1. */
int dg_parse_bandwidth(const char *text, unsigned *kb_per_s, struct dg_error *error);

/* Returned by value, so that a call can be an argument of printf: dg_size_text(n).text */
struct dg_amount {
    char text[32];
};

struct dg_amount dg_size_text(uint64_t bytes);  /* "1.5 GiB" */
struct dg_amount dg_duration_text(uint64_t ms); /* "40 ms", "2.5 s", "3 min 20 s" */
struct dg_amount dg_rate_text(double per_s);    /* "250/s", "1.5/min", "12/h" */

#endif

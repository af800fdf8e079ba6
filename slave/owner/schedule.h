/* The hours of the week in which a machine may be lent. */
#ifndef DESKGRID_SLAVE_OWNER_SCHEDULE_H
#define DESKGRID_SLAVE_OWNER_SCHEDULE_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/error.h"

enum {
    DG_DAY_MINUTES = 24 * 60,
    DG_WEEK_MINUTES = 7 * DG_DAY_MINUTES,
};

struct dg_schedule {
    uint8_t minutes[DG_WEEK_MINUTES / 8]; /* a bit each, from Sunday 00:00 */
};

/* Reads "Mon-Fri 18:00-08:00; Sat,Sun". Hours that pass midnight go on into the next day. */
int dg_schedule_parse(struct dg_schedule *schedule, const char *text, struct dg_error *error);

/* False if the machine may be lent then; otherwise writes when that changes, as "Mon 18:00". */
bool dg_schedule_is_closed(const struct dg_schedule *schedule, const struct tm *now,
                           char opening[16]);

#endif

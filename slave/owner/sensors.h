/* What an ordinary user can see of the owner. `root` is "" but for tests. */
#ifndef DESKGRID_SLAVE_OWNER_SENSORS_H
#define DESKGRID_SLAVE_OWNER_SENSORS_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

struct dg_terminal_use {
    time_t at; /* 0 if never */
    char name[32];
};

/* Which terminal was last typed in, to within 8 s. Times after `now` are taken to be wrong. */
struct dg_terminal_use dg_sense_terminals(const char *root, time_t now);

struct dg_sessions {
    time_t last_login; /* at one of the machine's own seats */
    char desktop[32];  /* the id of the graphical session in the foreground, or "" */
};

struct dg_sessions dg_sense_sessions(const char *root);

/* Asks logind about the session whose id is $1. */
#define DG_DESKTOP_QUESTION \
    "exec loginctl show-session -p IdleHint -p IdleSinceHint -p LockedHint -- \"$1\""

/* Reads its answer. A desktop that has never reported idleness may be one that never does, so it is
 * taken to be in use only if there is no better way to tell. */
bool dg_desktop_is_in_use(const char *answer, bool has_input_devices);

bool dg_sense_battery(const char *root);

/* The processor time that the slave and its work have used, in ticks. */
uint64_t dg_sense_our_time(void);

#endif

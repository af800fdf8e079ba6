/* Deciding whether the owner is there. No I/O: sensors report signs, and any sign wins. */
#ifndef DESKGRID_SLAVE_OWNER_PRESENCE_H
#define DESKGRID_SLAVE_OWNER_PRESENCE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Of several, the first is the one that is shown. */
enum dg_sign {
    DG_SIGN_PAUSE,
    DG_SIGN_SCHEDULE,
    DG_SIGN_COMMAND,
    /* The built-in ones: */
    DG_SIGN_BATTERY,
    DG_SIGN_INPUT,
    DG_SIGN_TERMINAL,
    DG_SIGN_DESKTOP,
    DG_SIGN_LOAD,
    DG_SIGN_NONE,
};

enum {
    DG_SIGN_TEXT_SIZE = 96,
};

/* Start from {0}. */
struct dg_presence {
    struct {
        uint64_t until_ns;
        char text[DG_SIGN_TEXT_SIZE];
    } signs[DG_SIGN_NONE];
};

/* The sign holds until then, or longer if it did already. */
void dg_presence_hold(struct dg_presence *presence, enum dg_sign sign, uint64_t until_ns,
                      const char *text);

/* For a sign that is a state: it holds until this is called with no text. */
void dg_presence_set(struct dg_presence *presence, enum dg_sign sign, const char *text);

enum dg_sign dg_presence_sign(const struct dg_presence *presence, uint64_t now_ns);

/* Sets the bits of built-in signs that are named in a list such as "load,battery". */
int dg_parse_signs(const char *text, unsigned *bits, struct dg_error *error);

/* What --ignore calls a built-in sign. */
const char *dg_sign_name(enum dg_sign sign);

/* Processor time since the machine started, in ticks. */
struct dg_load_sample {
    uint64_t at_ns;
    uint64_t busy, ours;
    bool knows_ours; /* finding that out is costly */
};

/* Start from {0}, with `ticks_per_s` and `cores`. */
struct dg_load {
    unsigned ticks_per_s, cores;
    struct dg_load_sample last;
    unsigned streak;
};

/* Whether the machine has been busy enough since the last sample for `ours` to matter. */
bool dg_load_is_high(const struct dg_load *load, const struct dg_load_sample *sample);

/* Takes the next sample. Returns whether other programs keep the processor busy. */
bool dg_load_is_foreign(struct dg_load *load, const struct dg_load_sample *sample);

#endif

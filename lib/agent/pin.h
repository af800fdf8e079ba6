/* The names and values of tunables, as people write and read them. */
#ifndef DESKGRID_AGENT_PIN_H
#define DESKGRID_AGENT_PIN_H

#include "protocol/tuning.h"

#define DG_PINNED_REASON "pinned by hand"

struct dg_pin {
    enum {
        DG_PIN_AUTO,
        DG_PIN_VALUE, /* or a split */
        DG_PIN_PAPER,
    } kind;
    int value;
    double weight; /* of the paper's rule */
};

/* `split` is NULL, or gets a partition's value. Returns 0 or -EINVAL. */
int dg_pin_parse(const struct dg_tunable_view *tunable, const char *text, struct dg_pin *pin,
                 int64_t *split, struct dg_error *error);

/* Returns the tunable's index, or -EINVAL. */
int dg_tunable_find(const struct dg_tunable_views *tunables, const char *name,
                    struct dg_error *error);

/* Of a choice or a number. */
void dg_value_text(const struct dg_tunable_view *tunable, int value,
                   char text[DG_TUNING_TEXT_SIZE]);

#endif

/* All that a user can say about a job, each both as an option and as part of a job file. */
#ifndef DESKGRID_ORDER_SETTINGS_H
#define DESKGRID_ORDER_SETTINGS_H

#include "base/options.h"
#include "order/order.h"

enum {
    DG_SETTING_LIMIT = 64,
};

enum dg_setting_trait {
    DG_FOR_RUN = 1 << 0,
    DG_FOR_SUBMIT = 1 << 1,
    DG_REPEATABLE = 1 << 2,
    DG_UNKNOWN_TO_OLD_MASTERS = 1 << 3, /* so that they would ignore it */
};

struct dg_setting {
    const char *option, *value, *help; /* as in a dg_option; without a value it is a flag */
    const char *element, *attribute;   /* NULL for none, and for the element's text */
    unsigned traits;
    /* The value must outlive the order. */
    int (*apply)(struct dg_order *order, const char *value, struct dg_error *error);
    size_t flag; /* a flag's offset in the order */
};

/* Ends with one that has no option. */
extern const struct dg_setting dg_settings[];

/* Reads "true" or "false", or another way to say them. */
int dg_parse_flag(const char *text, bool *flag, struct dg_error *error);

/* An os or arch as slaves spell it: "Linux" is "linux", and "amd64" is "x86_64". */
const char *dg_platform_name(struct dg_arena *arena, const char *name);

/* Takes a value from a job file, unless an option has had the last word. */
int dg_setting_apply(const struct dg_setting *setting, struct dg_order *order, const char *value,
                     struct dg_error *error);

/* As dg_options_parse, with the settings of DG_FOR_RUN or DG_FOR_SUBMIT as the options. */
int dg_settings_parse(struct dg_order *order, unsigned command, struct dg_usage usage,
                      char **words);

/* Whether an option was given that has the trait. */
bool dg_settings_given(const struct dg_order *order, unsigned trait);

#endif

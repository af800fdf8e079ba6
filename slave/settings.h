/* What the command line and the config file ask of deskgrid-slave. */
#ifndef DESKGRID_SLAVE_SETTINGS_H
#define DESKGRID_SLAVE_SETTINGS_H

#include "base/config.h"
#include "slave/slave.h"

struct dg_slave_settings {
    struct dg_slave_options options;
    bool in_background;
    struct dg_config config;
    struct dg_token token; /* without --join, it has only the card of the state's master */
    char listen[320], default_state[PATH_MAX];
    struct dg_arena arena;
};

/* Returns what dg_options_parse does. A command such as "pause" is carried out here. Free the
 * settings in any case. */
int dg_slave_settings_read(struct dg_slave_settings *settings, char **words);
void dg_slave_settings_free(struct dg_slave_settings *settings);

#endif

/* Noticing that a keyboard, mouse or touchpad is used, without learning what is typed. */
#ifndef DESKGRID_SLAVE_OWNER_INPUT_H
#define DESKGRID_SLAVE_OWNER_INPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    DG_INPUT_SOURCE_LIMIT = 32,
};

/* Start from {0}. */
struct dg_input_sources {
    struct dg_input_source {
        int fd;
        bool is_counter; /* rather than a stream of events */
        uint64_t count;
    } items[DG_INPUT_SOURCE_LIMIT];
    size_t count;
};

/* Finds the devices anew. `root` is "" but for tests. */
void dg_input_sources_find(struct dg_input_sources *sources, const char *root);

/* Whether any has been used since the last call of either. */
bool dg_input_sources_were_used(struct dg_input_sources *sources);

void dg_input_sources_close(struct dg_input_sources *sources);

#endif

/* Partitions of items among ranks, and the values that people write for any tunable. */
#ifndef DESKGRID_AGENT_SPLIT_H
#define DESKGRID_AGENT_SPLIT_H

#include "protocol/tuning.h"

/* How much more the paper's rule weighs the processors' load than the memory in use. */
#define DG_PAPER_WEIGHT 4.0
#define DG_PINNED_REASON "pinned by hand"

/* A split is the first item of each rank, and then the number of items. */

void dg_split_evenly(const struct dg_tunable_view *partition, int64_t *split);

/* In proportion to the weights, as far as `least` allows. One that is not positive counts as 0. */
void dg_split_by_weights(const struct dg_tunable_view *partition, const double *weights,
                         int64_t *split);

/* The most items that any one rank sends and receives to get from one split to the other. */
int64_t dg_split_distance(const int64_t *from, const int64_t *to, unsigned ranks);

/* "1536,512", cut short with "..." if it must be. */
void dg_split_text(const int64_t *split, unsigned ranks, char text[DG_TUNING_TEXT_SIZE]);

/* A host's weight by the paper's rule. It falls as weight * load + memory rises. */
double dg_paper_share(double weight, double load, double memory);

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

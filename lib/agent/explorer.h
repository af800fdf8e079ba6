/* The consultant for a choice or a number, at any level. It learns by trying.
 *
 * A sweep tries each other variant, or numbers ever closer to the present one, until the trials
 * show each to be better or not. Then it rests, so that trying costs little on the whole. */
#ifndef DESKGRID_AGENT_EXPLORER_H
#define DESKGRID_AGENT_EXPLORER_H

#include "agent/analysis.h"
#include "protocol/tuning.h"

enum {
    DG_TRIAL_LIMIT = 8, /* of one candidate in one sweep */
};

struct dg_explorer {
    int value;                        /* the best so far */
    char reason[DG_TUNING_TEXT_SIZE]; /* why it was taken */

    /* Its own: */
    int low, high;
    bool is_choice, is_sweeping;
    int candidate;
    double ratios[DG_TRIAL_LIMIT]; /* of the candidate */
    unsigned trials, sound_trials;
    struct dg_moments noise;
    int untried;   /* variants; or directions at this step */
    int direction; /* 1 or -1 */
    double step;   /* a share of the range */
    double loss;   /* of this sweep, in looks */
    double rest;   /* in looks, as is the next */
    double rested;
    struct dg_moments usual; /* the cost while it rests */
    unsigned unusual;        /* looks in a row */
};

void dg_explorer_init(struct dg_explorer *explorer, const struct dg_tunable_view *tunable);

/* Takes the present value's cost over so many looks in which no trial ran. */
void dg_explorer_watch(struct dg_explorer *explorer, double cost, double looks);

/* Whether it wants a trial, and of which value. It asks for the same until it has a finding. */
bool dg_explorer_wants(const struct dg_explorer *explorer, int *candidate);

/* Returns whether the value has changed. */
bool dg_explorer_judge(struct dg_explorer *explorer, struct dg_finding finding);

#endif

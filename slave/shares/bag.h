/* A slave's share of a bag. bag.c talks to the master, and seats.c to the keepers. */
#ifndef DESKGRID_SLAVE_SHARES_BAG_H
#define DESKGRID_SLAVE_SHARES_BAG_H

#include "shares/pace.h"
#include "shares/share.h"
#include "shares/units.h"

struct dg_bag_seat {
    struct dg_list node;
    struct dg_tether *keeper;
    struct dg_list dealt;
    size_t count;
    bool is_slow;     /* it has given units back, and is dealt none until it ends one */
    bool is_retiring; /* it goes once it has no unit */
};

struct dg_bag {
    struct dg_share share;
    struct dg_units_held units;
    struct dg_list seats;
    unsigned seat_limit;
    uint64_t limit_ms;
    struct dg_pace pace;
    struct dg_batch batch;
    struct dg_timer timer;        /* for the batch */
    enum dg_owner_state presence; /* as it has been acted on */
    bool is_fetching;
    bool has_streams, has_checkpoints; /* if not, the journal need not be searched for them */
    struct dg_error fault;             /* why it can run nothing, if that is so */
};

#define DG_BAG(a_share) DG_OWNER(a_share, struct dg_bag, share)

/* Gives a unit its result. It must not be in the queue or with a seat. */
void dg_bag_conclude(struct dg_bag *bag, struct dg_granted *granted,
                     const struct dg_result *result);

/* Returns the unit at the head of the queue, or all there, as never started. */
void dg_bag_return_next(struct dg_bag *bag, const char *problem);
void dg_bag_return_queue(struct dg_bag *bag, const char *problem);

/* The rest is in seats.c. */

/* Closes surplus seats, opens those that are needed, and gives them units from the queue. */
void dg_seats_deal(struct dg_bag *bag);
/* Sends it to every seat's keeper. */
void dg_seats_tell(struct dg_bag *bag, const struct dg_message *message);
/* Units that a keeper gives back unasked go to the head of the queue again. */
void dg_seats_take_results(struct dg_bag *bag, struct dg_bag_seat *seat,
                           const struct dg_result_list *results);
/* Its keeper has ended unasked: fails its units as a fault of this machine, and frees it. */
void dg_seats_lose(struct dg_bag *bag, struct dg_bag_seat *seat, const char *problem);
void dg_seats_retire_all(struct dg_bag *bag);
unsigned dg_seats_count_busy(const struct dg_bag *bag);
void dg_seats_free(struct dg_bag *bag);

#endif

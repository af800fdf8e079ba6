/* A share is this slave's part in one job. The slave fetches its files, and passes messages between
 * the master and the share's keeper. */
#ifndef DESKGRID_SLAVE_SHARES_H
#define DESKGRID_SLAVE_SHARES_H

#include "base/loop.h"
#include "protocol/cache.h"

struct dg_shares {
    struct dg_loop *loop;
    struct dg_outlet master;
    struct dg_site site;    /* its folder is the one above those of the jobs */
    struct dg_cache *cache; /* NULL if the site has no folder */
    struct dg_list list;
};

/* Takes any message from the master about a job. */
void dg_shares_handle(struct dg_shares *shares, struct dg_message *message);

/* Tells the master that this slave cannot do its part. */
void dg_shares_refuse(const struct dg_shares *shares, const struct dg_message *launch,
                      const char *problem);

/* Has every job killed and removed, without a word to the master. */
void dg_shares_abandon(struct dg_shares *shares);

/* The same, and waits until that is done. */
void dg_shares_close(struct dg_shares *shares);

#endif

#include "udpconfirm/credit.h"

#include "base/macros.h"
#include "udpconfirm/format.h"

/* A hole holds the window for several round trips, so it must be several times the path's. */
#define WINDOW_LIMIT (16 * DG_MIB)

void dg_credit_init(struct dg_credit *credit)
{
    *credit = (struct dg_credit){.limit = DG_FIRST_CREDIT};
}

static void borrow(struct dg_credit *credit, struct dg_credit_pool *pool, size_t size)
{
    pool->borrowers = pool->borrowers - (credit->borrowed > 0) + (size > 0);
    pool->lent = pool->lent - credit->borrowed + size;
    credit->borrowed = size;
}

/* Grows faster than a congestion window, up to a fair share that leaves some for a newcomer. */
static size_t next_loan(const struct dg_credit *credit, const struct dg_credit_pool *pool)
{
    const size_t wanted = DG_MIN(2 * credit->borrowed + DG_FIRST_CREDIT, WINDOW_LIMIT);
    const size_t share = pool->size / (pool->borrowers + 1);
    const size_t available = credit->borrowed + (pool->size - pool->lent) / 2;

    return DG_MIN(wanted, DG_MIN(share, available));
}

bool dg_credit_update(struct dg_credit *credit, struct dg_credit_pool *pool, uint64_t delivered,
                      uint64_t received)
{
    const size_t window = DG_FIRST_CREDIT + credit->borrowed;
    const size_t unused = credit->limit - delivered;

    if (credit->limit - received > window - window / 4)
        return false;

    /* Credit that was given cannot be taken back, so a loan shrinks only as it is used. */
    const size_t promised = unused > DG_FIRST_CREDIT ? unused - DG_FIRST_CREDIT : 0;
    const size_t loan = credit->is_held ? 0 : next_loan(credit, pool);
    borrow(credit, pool, DG_MAX(loan, promised));

    const uint64_t limit = delivered + DG_FIRST_CREDIT + credit->borrowed;
    if (credit->is_held || limit == credit->limit)
        return false;
    credit->limit = limit;
    return true;
}

void dg_credit_release(struct dg_credit *credit, struct dg_credit_pool *pool)
{
    borrow(credit, pool, 0);
}

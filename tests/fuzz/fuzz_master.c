/* Conversations with a master. pool.h has the peers, and what must hold. */
#include "fuzz.h"
#include "pool.h"

void fuzz(struct dg_reader *input)
{
    pool_open();
    pool_play(input);
    pool_close();
}

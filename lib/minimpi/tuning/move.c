/* Moving the items of an array to their new ranks, in place. */
#include <string.h>

#include "minimpi/tuning/internal.h"

/* Items by their global numbers, in which the outer halos lie below 0 and beyond the last. */
struct range {
    int64_t first, end;
};

struct move {
    const int64_t *from, *to;
    unsigned rank, ranks;
    size_t item_size;
    int halo;
    MPI_Comm comm;
    MPI_Request *requests;
    int request_count;
};

static size_t size_of(const struct move *move, struct range range)
{
    return range.end > range.first ? (size_t)(range.end - range.first) * move->item_size : 0;
}

static struct range stored(const struct move *move, const int64_t *split, unsigned rank)
{
    return (struct range){split[rank] - move->halo, split[rank + 1] + move->halo};
}

/* What one rank has the valid copy of, and another will store. */
static struct range parcel(const struct move *move, unsigned giver, unsigned taker)
{
    const struct range wanted = stored(move, move->to, taker);
    struct range owned = {move->from[giver], move->from[giver + 1]};

    if (owned.first == owned.end)
        return owned;
    owned.first -= owned.first == 0 ? move->halo : 0;
    owned.end += owned.end == move->from[move->ranks] ? move->halo : 0;
    return (struct range){DG_MAX(owned.first, wanted.first), DG_MIN(owned.end, wanted.end)};
}

enum way {
    OUT,
    IN,
};

static struct range parcel_for(const struct move *move, enum way way, unsigned peer)
{
    if (peer == move->rank)
        return (struct range){0, 0};
    return way == OUT ? parcel(move, move->rank, peer) : parcel(move, peer, move->rank);
}

static size_t total_size(const struct move *move, enum way way)
{
    size_t total = 0;

    for (unsigned peer = 0; peer < move->ranks; peer++)
        total += size_of(move, parcel_for(move, way, peer));
    return total;
}

static char *place_of(const struct move *move, enum way way, char *array, int64_t item)
{
    const struct range all = stored(move, way == OUT ? move->from : move->to, move->rank);

    return array + size_of(move, (struct range){all.first, item});
}

/* Between the array and the stage, where the parcels lie end to end. */
static void copy_parcels(const struct move *move, enum way way, char *array, char *stage)
{
    for (unsigned peer = 0; peer < move->ranks; peer++) {
        const struct range range = parcel_for(move, way, peer);
        const size_t size = size_of(move, range);

        if (size > 0 && way == OUT)
            memcpy(stage, place_of(move, way, array, range.first), size);
        else if (size > 0)
            memcpy(place_of(move, way, array, range.first), stage, size);
        stage += size;
    }
}

static void start_parcels(struct move *move, enum way way, char *memory, bool is_stage)
{
    for (unsigned peer = 0; peer < move->ranks; peer++) {
        const struct range range = parcel_for(move, way, peer);
        const size_t size = size_of(move, range);

        if (size == 0)
            continue;

        char *data = is_stage ? memory : place_of(move, way, memory, range.first);
        MPI_Request *request = &move->requests[move->request_count++];
        if (way == OUT)
            PMPI_Isend_c(data, (MPI_Count)size, MPI_BYTE, (int)peer, 0, move->comm, request);
        else
            PMPI_Irecv_c(data, (MPI_Count)size, MPI_BYTE, (int)peer, 0, move->comm, request);
        memory += is_stage ? size : 0;
    }
}

static void shift_kept(const struct move *move, char *array)
{
    const struct range kept = parcel(move, move->rank, move->rank);

    if (size_of(move, kept) > 0 && move->from[move->rank] != move->to[move->rank])
        memmove(place_of(move, IN, array, kept.first), place_of(move, OUT, array, kept.first),
                size_of(move, kept));
}

/* What comes in may land where something else has yet to go out from, so one of the two goes by way
 * of a stage. Fresh memory is slow, so that is the smaller, which is mostly just a halo. */
static void exchange(struct move *move, char *array)
{
    const size_t out_size = total_size(move, OUT), in_size = total_size(move, IN);
    const bool stages_out = out_size < in_size;
    char *stage = mm_agent_memory(malloc(DG_MIN(out_size, in_size) + 1));

    if (stages_out)
        copy_parcels(move, OUT, array, stage);
    start_parcels(move, OUT, stages_out ? stage : array, stages_out);
    if (stages_out)
        shift_kept(move, array);
    start_parcels(move, IN, stages_out ? array : stage, !stages_out);
    PMPI_Waitall(move->request_count, move->requests, MPI_STATUSES_IGNORE);
    if (!stages_out) {
        shift_kept(move, array);
        copy_parcels(move, IN, array, stage);
    }
    free(stage);
}

void *mm_move_items(const struct dg_agent *agent, void *array, size_t item_size, int halo)
{
    const struct dg_process_agent *process = &agent->process;
    struct move move = {
        .from = process->partition->old_split,
        .to = process->partition->split,
        .rank = process->rank,
        .ranks = process->ranks,
        .item_size = item_size,
        .halo = halo,
        .comm = agent->comm,
        .requests = mm_agent_memory(calloc(2 * (size_t)process->ranks, sizeof(MPI_Request))),
    };
    const size_t old_size = size_of(&move, stored(&move, move.from, move.rank));
    const size_t new_size = size_of(&move, stored(&move, move.to, move.rank));

    if (new_size > old_size || !array)
        array = mm_agent_memory(realloc(array, new_size + 1));
    exchange(&move, array);
    free(move.requests);
    return new_size < old_size ? mm_agent_memory(realloc(array, new_size + 1)) : array;
}

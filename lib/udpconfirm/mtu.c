#include "udpconfirm/mtu.h"

#include "base/macros.h"

enum {
    PROBE_TRIES = 3,
    BLACK_HOLE_LOSSES = 3,
    PRECISION = 8,
    ETHERNET_DATAGRAM = 1472,
};

#define SEARCH_INTERVAL_NS (60 * DG_SECOND)

static void start_search(struct dg_mtu *mtu, size_t first_guess)
{
    mtu->too_large = mtu->ceiling + 1;
    mtu->candidate = first_guess > mtu->size ? first_guess : 0;
    mtu->probes_lost = 0;
    mtu->search_again_ns = DG_NEVER;
}

static void continue_search(struct dg_mtu *mtu, uint64_t now_ns)
{
    mtu->probes_lost = 0;
    if (mtu->size < ETHERNET_DATAGRAM && ETHERNET_DATAGRAM < mtu->too_large) {
        mtu->candidate = ETHERNET_DATAGRAM;
    } else if (mtu->too_large > mtu->size + PRECISION) {
        mtu->candidate = (mtu->size + mtu->too_large) / 2;
    } else {
        mtu->candidate = 0;
        mtu->search_again_ns = now_ns + SEARCH_INTERVAL_NS;
    }
}

void dg_mtu_init(struct dg_mtu *mtu, size_t size, size_t ceiling)
{
    *mtu = (struct dg_mtu){.size = size, .ceiling = DG_MAX(size, ceiling)};
    start_search(mtu, mtu->ceiling);
}

size_t dg_mtu_take_probe(struct dg_mtu *mtu, uint64_t now_ns)
{
    if (now_ns >= mtu->search_again_ns)
        start_search(mtu, mtu->ceiling);
    if (!mtu->candidate || mtu->probe_in_flight)
        return 0;
    mtu->probe_in_flight = true;
    return mtu->candidate;
}

void dg_mtu_acked(struct dg_mtu *mtu, uint64_t now_ns, const struct dg_sent *packet)
{
    if (packet->is_mtu_probe) {
        mtu->probe_in_flight = false;
        if (packet->size > mtu->size) {
            mtu->size = packet->size;
            mtu->too_large = DG_MAX(mtu->too_large, mtu->size + 1);
            continue_search(mtu, now_ns);
        }
    }
    if (packet->number >= mtu->newest_acked) {
        mtu->newest_acked = packet->number;
        mtu->newest_acked_size = packet->size;
    }
    /* Only a packet of the full size proves that the full size still works. */
    if (packet->size >= mtu->size && packet->number > mtu->newest_large_acked) {
        mtu->newest_large_acked = packet->number;
        mtu->large_losses = 0;
    }
}

/* Whether it may have been lost for its size: nothing as large has got through since. */
static bool is_suspect(const struct dg_mtu *mtu, const struct dg_sent *packet)
{
    return packet->size > DG_BASE_MTU && packet->size <= mtu->size &&
           packet->size > mtu->newest_acked_size && packet->number > mtu->newest_large_acked;
}

void dg_mtu_lost(struct dg_mtu *mtu, uint64_t now_ns, const struct dg_sent *packet)
{
    if (packet->is_mtu_probe) {
        mtu->probe_in_flight = false;
        if (packet->size == mtu->candidate && ++mtu->probes_lost == PROBE_TRIES) {
            mtu->too_large = mtu->candidate;
            continue_search(mtu, now_ns);
        }
        return;
    }
    if (!is_suspect(mtu, packet) || ++mtu->large_losses < BLACK_HOLE_LOSSES)
        return;

    /* A false alarm costs only the round trip in which the old size proves itself again. */
    const size_t suspect = mtu->size, too_large = mtu->too_large;
    mtu->size = DG_BASE_MTU;
    mtu->large_losses = 0;
    start_search(mtu, suspect);
    mtu->too_large = too_large;
}

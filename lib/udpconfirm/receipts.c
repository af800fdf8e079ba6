#include "udpconfirm/receipts.h"

#include <errno.h>

#include "base/macros.h"

enum {
    /* A packet that arrives more than this many gaps late is taken for a replay. */
    RANGE_LIMIT = 512,
};

bool dg_receipts_seen(const struct dg_receipts *receipts, uint64_t number)
{
    return number < receipts->next &&
           (number < receipts->floor || dg_ranges_contain(&receipts->received, number));
}

static void owe_ack(struct dg_receipts *receipts, uint64_t number, uint64_t due_ns)
{
    uint64_t *lowest = &receipts->lowest_news[receipts->acks_sent % DG_ACK_REPEATS];

    *lowest = receipts->ack_owed ? DG_MIN(*lowest, number) : number;
    receipts->ack_due_ns = DG_MIN(dg_receipts_deadline_ns(receipts), due_ns);
    receipts->ack_owed = true;
}

int dg_receipts_add(struct dg_receipts *receipts, uint64_t now_ns, uint64_t number,
                    enum dg_urgency urgency)
{
    const bool in_order = number == receipts->next;

    if (dg_ranges_add(&receipts->received, number, number + 1) < 0)
        return -ENOMEM;
    receipts->next = DG_MAX(receipts->next, number + 1);
    if (receipts->received.count > RANGE_LIMIT) {
        receipts->floor = receipts->received.items[RANGE_LIMIT / 4].start;
        dg_ranges_remove_below(&receipts->received, receipts->floor);
    }
    if (urgency == DG_NEEDS_NO_ACK)
        return 0;

    if (number >= receipts->next_to_confirm) {
        receipts->next_to_confirm = number + 1;
        receipts->newest_ns = now_ns;
    }
    owe_ack(receipts, number,
            in_order && urgency == DG_NEEDS_ACK ? now_ns + DG_ACK_DELAY_NS : now_ns);
    return 0;
}

uint8_t *dg_receipts_write_ack(struct dg_receipts *receipts, uint64_t now_ns, uint8_t *out)
{
    const struct dg_ranges *received = &receipts->received;
    uint64_t lowest = receipts->next - 1;

    for (size_t i = 0; i < DG_ACK_REPEATS; i++)
        lowest = DG_MIN(lowest, receipts->lowest_news[i]);

    const size_t count =
        DG_MIN(received->count - dg_ranges_search(received, lowest), DG_ACK_RANGE_LIMIT);
    *out++ = DG_FRAME_ACK;
    out = dg_put_varint(out, (now_ns - receipts->newest_ns) / DG_US);
    out = dg_put_varint(out, receipts->next - 1);
    out = dg_put_varint(out, count);
    for (size_t i = 0; i < count; i++) {
        const struct dg_range *range = &received->items[received->count - 1 - i];

        if (i > 0)
            out = dg_put_varint(out, range[1].start - range->end);
        out = dg_put_varint(out, range->end - range->start);
    }
    receipts->ack_owed = false;
    receipts->acks_sent++;
    return out;
}

bool dg_ack_read(struct dg_ack *ack, struct dg_reader *reader)
{
    const uint64_t delay_us = dg_get_varint(reader);
    const uint64_t largest = dg_get_varint(reader);
    const uint64_t count = dg_get_varint(reader);
    uint64_t position = largest + 1;

    if (largest >= DG_NUMBER_LIMIT || count == 0 || count > DG_ACK_RANGE_LIMIT)
        return false;
    ack->delay_ns = DG_MIN(delay_us, UINT32_MAX) * DG_US;
    ack->count = count;
    for (size_t i = 0; i < count; i++) {
        const uint64_t gap = i > 0 ? dg_get_varint(reader) : 0;
        const uint64_t length = dg_get_varint(reader);

        if (length == 0 || gap > position || length > position - gap)
            return false;
        ack->ranges[i] = (struct dg_range){position - gap - length, position - gap};
        position = ack->ranges[i].start;
    }
    return !reader->failed;
}

void dg_receipts_free(struct dg_receipts *receipts)
{
    dg_ranges_free(&receipts->received);
}

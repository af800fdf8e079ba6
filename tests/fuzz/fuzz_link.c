/* Two live links, whose packets the input loses, delays, repeats and forges. Pieces must always fit
 * together. Until something is forged, every reliable message must arrive, intact and in order. */
#include "fuzz.h"
#include "udpconfirm/format.h"
#include "udpconfirm/link.h"

enum {
    MTU = 9000,
    MESSAGE_LIMIT = 32,
    BURST_LIMIT = 400, /* packets */
    BYTE_LIMIT = 600000,
};

struct packet {
    uint64_t number;
    size_t size;
    uint8_t bytes[MTU];
};

struct end {
    struct dg_link *link;
    struct end *other;
    struct packet late;
    size_t sizes[DG_FIRST_LOSSY_LANE][MESSAGE_LIMIT];
    unsigned sent[DG_FIRST_LOSSY_LANE], received[DG_FIRST_LOSSY_LANE];
    uint64_t offsets[DG_LANES];
    struct dg_completion completion;
    unsigned loans;
};

static uint64_t now_ns;
static size_t bytes_sent;
static bool is_forged;

static void on_piece(void *context, const struct dg_piece *piece)
{
    static uint8_t sink[DG_LOSSY_LIMIT + 16 * DG_MIB];
    struct end *end = context;
    const unsigned lane = piece->lane;

    require(lane < DG_LANES && piece->head_size <= DG_HEAD_LIMIT);
    require(piece->offset == end->offsets[lane] && piece->size <= piece->body_size - piece->offset);
    dg_put_bytes(sink, piece->head, piece->head_size);
    dg_put_bytes(sink, piece->data, piece->size);
    end->offsets[lane] = dg_piece_is_last(piece) ? 0 : piece->offset + piece->size;
    if (is_forged)
        return;
    require(memcmp(sink, fuzz_pattern() + piece->offset, piece->size) == 0);
    if (lane < DG_FIRST_LOSSY_LANE && dg_piece_is_last(piece))
        require(end->received[lane] < end->other->sent[lane] &&
                piece->body_size == end->other->sizes[lane][end->received[lane]++]);
}

static void on_returned(struct dg_completion *completion, int status)
{
    (void)status;
    require(DG_OWNER(completion, struct end, completion)->loans-- > 0);
}

static void post(struct end *end, struct dg_reader *input)
{
    const unsigned lane = fuzz_below(input, DG_LANES);
    const size_t head_size = fuzz_below(input, DG_HEAD_LIMIT + 1);
    const size_t size = fuzz_amount(input, 19);
    const bool is_lent = head_size % 2, is_reliable = lane < DG_FIRST_LOSSY_LANE;

    if ((is_reliable && end->sent[lane] == MESSAGE_LIMIT) || bytes_sent + size > BYTE_LIMIT)
        return;
    bytes_sent += size;
    end->loans += is_lent;
    if (dg_link_post(end->link, lane,
                     &(struct dg_parcel){fuzz_pattern(), head_size, fuzz_pattern(), size,
                                         is_lent ? &end->completion : NULL}) < 0)
        end->loans -= is_lent;
    else if (is_reliable)
        end->sizes[lane][end->sent[lane]++] = size;
}

static void receive(struct end *end, uint64_t number, const uint8_t *packet, size_t size)
{
    const int rc = dg_link_input(end->link, now_ns, number, packet, size);

    require(is_forged || rc == 0 || rc == -EALREADY);
}

/* Two bits of `fates` for each packet in turn: it arrives, is lost, is late, or comes twice. */
static void transmit(struct end *end, unsigned fates)
{
    static struct packet packet;

    for (unsigned i = 0; i < BURST_LIMIT; i++) {
        const unsigned fate = fates >> i % 8 * 2 & 3;

        packet.size = dg_link_output(end->link, now_ns, packet.bytes, &packet.number);
        require(packet.size <= MTU - DG_SEAL_SIZE);
        if (packet.size == 0) {
            require(dg_link_status(end->link) < 0 || dg_link_deadline_ns(end->link) > now_ns);
            return;
        }
        if (fate >= 2)
            end->late = packet;
        if (fate == 0 || fate == 3)
            receive(end->other, packet.number, packet.bytes, packet.size);
    }
}

static void forge(struct end *end, struct dg_reader *input)
{
    uint8_t unused[DG_SIGNAL_OVERHEAD];
    uint64_t number;
    const uint64_t leap = dg_get_varint(input);
    const struct dg_reader frames = fuzz_bytes(input, MTU);
    char *packet = fuzz_text(&frames);

    is_forged = true;
    dg_link_output_signal(end->link, unused, 0, &number);
    receive(end->other, number + leap, (uint8_t *)packet, dg_reader_left(&frames));
    free(packet);
}

static void act(struct end *end, unsigned action, struct dg_reader *input)
{
    const unsigned lane = action / 8 % DG_FIRST_LOSSY_LANE;

    switch (action % 8) {
    case 0:
        post(end, input);
        break;
    case 1:
        transmit(end, fuzz_below(input, 1 << 16));
        break;
    case 2:
        now_ns += fuzz_amount(input, 36);
        break;
    case 3:
        if (end->late.size > 0)
            receive(end->other, end->late.number, end->late.bytes, end->late.size);
        break;
    case 4:
        dg_link_hold(end->link, lane, fuzz_below(input, 2));
        break;
    case 5:
        dg_link_set_path(end->link, &(struct dg_link_path){.largest_datagram = MTU >> lane / 4 * 2,
                                                           .rtt_guess_ns = fuzz_amount(input, 32),
                                                           .is_stream = lane == 1});
        break;
    default:
        forge(end, input);
    }
}

static bool has_backlog(const struct end *end)
{
    for (unsigned lane = 0; lane < DG_FIRST_LOSSY_LANE; lane++)
        if (dg_link_backlog(end->link, lane) > 0)
            return true;
    return false;
}

static void finish_on_a_clean_path(struct end ends[2])
{
    for (unsigned i = 0; i < 2 * DG_FIRST_LOSSY_LANE; i++)
        dg_link_hold(ends[i % 2].link, i / 2, false);
    for (unsigned round = 0; has_backlog(&ends[0]) || has_backlog(&ends[1]); round++) {
        const uint64_t due_ns =
            DG_MIN(dg_link_deadline_ns(ends[0].link), dg_link_deadline_ns(ends[1].link));

        require(round < 10000 && (due_ns != DG_NEVER || round == 0));
        now_ns = round == 0 ? now_ns : DG_MAX(now_ns, due_ns);
        for (unsigned i = 0; i < 4; i++)
            transmit(&ends[i % 2], 0);
    }
    for (unsigned i = 0; i < 2; i++)
        require(memcmp(ends[i].sent, ends[!i].received, sizeof ends->sent) == 0);
}

void fuzz(struct dg_reader *input)
{
    struct end ends[2] = {{.other = &ends[1]}, {.other = &ends[0]}};

    now_ns = DG_SECOND;
    bytes_sent = 0;
    is_forged = false;
    for (struct end *end = ends; end < ends + 2; end++) {
        end->completion.call = on_returned;
        end->link = dg_link_create_with(
            &(struct dg_link_options){.receiver = {on_piece, end}, .keepalive_ns = DG_SECOND});
        dg_link_set_path(end->link, &(struct dg_link_path){.largest_datagram = MTU});
    }
    while (dg_reader_left(input) > 0) {
        const unsigned action = fuzz_below(input, 256);

        act(&ends[action % 2], action / 2, input);
    }
    if (!is_forged)
        finish_on_a_clean_path(ends);
    for (struct end *end = ends; end < ends + 2; end++) {
        uint64_t number;

        require(dg_link_output_close(end->link, end->late.bytes, &number) <= DG_BASE_MTU);
        dg_link_free(end->link);
        require(end->loans == 0);
    }
}

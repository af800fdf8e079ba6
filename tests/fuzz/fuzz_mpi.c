/* The engines of two ranks, which send, receive and cancel while the input decides what arrives
 * when, in which pieces, and forges envelopes. A forgery may end the job, and nothing else may. */
#include <setjmp.h>

#include "fuzz.h"
#include "minimpi/launchers/launcher.h"
#include "minimpi/messages/peer.h"

enum {
    LANES = MM_ANSWER_LANE + 1,
    TRANSFER_LIMIT = 12,
    SIZE_BITS = 18,
    TAGS = 3,
};

struct message {
    struct dg_list node;
    struct dg_parcel parcel;
    size_t delivered;
    uint8_t kept[];
};

struct rank {
    struct mm_engine engine;
    struct dg_list lanes[LANES]; /* on their way to it */
    struct mm_transfer sends[TRANSFER_LIMIT], receives[TRANSFER_LIMIT];
    unsigned send_count, receive_count;
};

static struct rank ranks[2];
static bool is_forged;
static jmp_buf job_end;

/* An engine lasts as long as its process, so it need not free what a peer has left unfinished. */
int __lsan_is_turned_off(void);
__attribute__((visibility("default"))) int __lsan_is_turned_off(void)
{
    return true;
}

WRAP(_Noreturn void, mm_fail_job, const char *format, ...)
{
    (void)format;
    require(is_forged);
    longjmp(job_end, 1);
}

/* The contact is the receiving rank. */
WRAP(int, dg_direct_post, struct dg_contact *contact, unsigned lane, const struct dg_parcel *parcel)
{
    struct message *message = calloc(1, sizeof *message + dg_parcel_kept_size(parcel));

    require(message && lane < LANES);
    dg_parcel_keep(&message->parcel, parcel, message->kept);
    dg_list_append(&((struct rank *)contact)->lanes[lane], &message->node);
    return 0;
}

static struct mm_peer *peer_of(struct rank *rank)
{
    return &rank->engine.peers[!rank->engine.rank];
}

static bool deliver(struct rank *rank, unsigned lane, size_t limit)
{
    if (dg_list_is_empty(&rank->lanes[lane]))
        return false;

    struct message *message = DG_OWNER(rank->lanes[lane].next, struct message, node);
    const struct dg_parcel parcel = message->parcel;
    const struct dg_piece piece = {
        .lane = lane,
        .head = parcel.head,
        .head_size = parcel.head_size,
        .body_size = parcel.body_size,
        .offset = message->delivered,
        .data = parcel.body ? (const uint8_t *)parcel.body + message->delivered : NULL,
        .size = DG_MIN(limit, parcel.body_size - message->delivered),
    };

    mm_peer_deliver(peer_of(rank), &piece);
    message->delivered += piece.size;
    if (dg_piece_is_last(&piece)) {
        dg_list_remove(&message->node);
        free(message);
        if (parcel.completion)
            parcel.completion->call(parcel.completion, 0);
    }
    return true;
}

static const uint8_t *content_of(int tag)
{
    return fuzz_pattern() + FUZZ_PATTERN_SIZE / 2 + tag;
}

static void start_send(struct rank *rank, struct dg_reader *input)
{
    const unsigned choice = fuzz_below(input, 3 * TAGS);
    const int tag = (int)(choice % TAGS);
    struct mm_transfer *send = &rank->sends[rank->send_count++];

    send->data = mm_span_of_bytes(content_of(tag), fuzz_amount(input, SIZE_BITS));
    send->label = (struct mm_label){0, rank->engine.rank, tag};
    mm_send(&rank->engine, send, !rank->engine.rank, (enum mm_mode)(choice / TAGS));
}

static void start_receive(struct rank *rank, struct dg_reader *input)
{
    const int tag = (int)fuzz_below(input, TAGS + 1);
    const size_t size = fuzz_amount(input, SIZE_BITS);
    struct mm_transfer *receive = &rank->receives[rank->receive_count++];
    void *buffer = malloc(size + (size == 0));

    receive->data = mm_span_of_bytes(buffer, size);
    receive->data.base = buffer; /* as it is already, for the static analyser */
    receive->label = (struct mm_label){0, MPI_ANY_SOURCE, tag == TAGS ? MPI_ANY_TAG : tag};
    mm_receive(&rank->engine, receive);
}

static void forge(struct rank *rank, unsigned lane, struct dg_reader *input)
{
    const struct dg_reader head = fuzz_bytes(input, MM_ENVELOPE_LIMIT);
    const struct dg_parcel parcel = {head.at, dg_reader_left(&head), fuzz_pattern(),
                                     fuzz_amount(input, 10), NULL};
    struct mm_envelope envelope, again;
    uint8_t written[MM_ENVELOPE_LIMIT];

    if (mm_envelope_read(&envelope, parcel.head, parcel.head_size)) {
        require(mm_envelope_read(&again, written, mm_envelope_write(&envelope, written)));
        require(again.kind == envelope.kind && again.size == envelope.size &&
                again.ticket == envelope.ticket && again.label.tag == envelope.label.tag);
        /* Ranks trust each other with their memory. */
        if (envelope.kind != MM_OFFER && envelope.size > 1 << SIZE_BITS)
            return;
    }
    is_forged = true;
    __wrap_dg_direct_post((struct dg_contact *)rank, lane, &parcel);
}

static void act(struct rank *rank, unsigned action, struct dg_reader *input)
{
    const unsigned kind = action % 8, choice = action / 8;

    if (kind == 0 && rank->send_count < TRANSFER_LIMIT)
        start_send(rank, input);
    else if (kind == 1 && rank->receive_count < TRANSFER_LIMIT)
        start_receive(rank, input);
    else if (kind == 2 && choice < rank->send_count)
        mm_cancel_send(&rank->sends[choice]);
    else if (kind == 3 && choice < rank->receive_count)
        mm_cancel_receive(&rank->engine, &rank->receives[choice]);
    else if (kind == 4)
        forge(rank, choice % LANES, input);
    else if (kind > 4)
        deliver(rank, choice % LANES, kind == 5 ? 1 + fuzz_amount(input, SIZE_BITS) : SIZE_MAX);
}

/* A receive that has been matched is complete once all has arrived. */
static void check_receives(struct rank *rank)
{
    for (struct mm_transfer *receive = rank->receives;
         receive < rank->receives + rank->receive_count; receive++) {
        require(receive->receive.unmatched || mm_transfer_is_done(receive));
        require(receive->receive.unmatched ||
                memcmp(receive->data.base, content_of(receive->label.tag),
                       DG_MIN(receive->message_size, receive->data.size)) == 0);
    }
}

static void play(struct dg_reader *input)
{
    while (dg_reader_left(input) > 0) {
        const unsigned action = fuzz_below(input, 256);

        act(&ranks[action % 2], action / 2, input);
    }
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (unsigned i = 0; i < 2 * LANES; i++)
            has_moved |= deliver(&ranks[i % 2], i / 2, SIZE_MAX);
    }
    for (unsigned i = 0; i < 2 && !is_forged; i++)
        check_receives(&ranks[i]);
}

static void free_rank(struct rank *rank)
{
    for (unsigned lane = 0; lane < LANES; lane++)
        DG_LIST_EACH (node, &rank->lanes[lane])
            free(DG_OWNER(node, struct message, node));
    for (unsigned i = 0; i < rank->receive_count; i++)
        free(rank->receives[i].data.base);
    mm_engine_free(&rank->engine);
}

void fuzz(struct dg_reader *input)
{
    const size_t credit = fuzz_amount(input, SIZE_BITS + 2);

    memset(ranks, 0, sizeof ranks);
    is_forged = false;
    for (int i = 0; i < 2; i++) {
        require(mm_engine_init(&ranks[i].engine, i, 2) == 0);
        ranks[i].engine.full_credit = peer_of(&ranks[i])->credit = credit;
        peer_of(&ranks[i])->contact = (struct dg_contact *)&ranks[!i];
        for (unsigned lane = 0; lane < LANES; lane++)
            dg_list_init(&ranks[i].lanes[lane]);
    }
    if (setjmp(job_end) == 0)
        play(input);
    free_rank(&ranks[0]);
    free_rank(&ranks[1]);
}

/* Each message is a slice of one block of noise, and is noted at the receiving end when sent. */
#include "sim/messages.h"

#include <stdlib.h>
#include <string.h>

#include "base/prng.h"

enum {
    SLICE_STARTS = 65536,
};

struct expected {
    struct dg_list node;
    struct sim_message message;
    const uint8_t *content; /* the head, then the body */
    uint64_t sent_ns;
};

struct loan {
    struct dg_completion completion;
    struct sim_end *end;
    size_t size;
    uint8_t body[];
};

static const uint8_t *pick_content(uint64_t *random)
{
    static uint64_t noise[(SLICE_STARTS + DG_HEAD_LIMIT + SIM_BODY_LIMIT) / sizeof(uint64_t)];

    if (noise[0] == 0) {
        uint64_t state = 0;

        for (size_t i = 0; i < DG_LENGTH(noise); i++)
            noise[i] = dg_prng_next(&state);
    }
    return (const uint8_t *)noise + dg_prng_below(random, SLICE_STARTS);
}

/* The body is wiped, so that reading it after this shows as damage. */
static void end_loan(struct dg_completion *completion, int status)
{
    struct loan *loan = DG_OWNER(completion, struct loan, completion);

    assert_true(loan->end->lent > 0);
    assert_true(status == 0 || status == dg_link_status(loan->end->link));
    loan->end->lent--;
    explicit_bzero(loan->body, loan->size);
    free(loan);
}

static struct loan *lend(struct sim_end *end, struct dg_parcel *parcel)
{
    struct loan *loan = sim_allocate(sizeof *loan + parcel->body_size);

    *loan = (struct loan){.completion = {end_loan}, .end = end, .size = parcel->body_size};
    parcel->body = memcpy(loan->body, parcel->body, parcel->body_size);
    parcel->completion = &loan->completion;
    end->lent++;
    return loan;
}

int sim_post(struct sim_end *end, struct sim_message message)
{
    const uint8_t *content = pick_content(&end->sim->random);
    struct dg_parcel parcel = {content, message.head_size, content + message.head_size,
                               message.size, NULL};

    assert_true(message.size <= SIM_BODY_LIMIT);

    struct loan *loan = message.is_lent ? lend(end, &parcel) : NULL;
    const int rc = dg_link_post(end->link, message.lane, &parcel);
    if (rc < 0) {
        if (loan)
            end_loan(&loan->completion, 0);
        return rc;
    }

    struct expected *expected = sim_allocate(sizeof *expected);
    *expected =
        (struct expected){.message = message, .content = content, .sent_ns = end->sim->now_ns};
    dg_list_append(&end->peer->inboxes[message.lane].expected, &expected->node);
    end->sent_messages++;
    sim_wake(end);
    return 0;
}

void sim_send(struct sim_end *end, unsigned lane, size_t size)
{
    assert_int_equal(sim_post(end, (struct sim_message){.lane = lane, .size = size}), 0);
}

static void forget_first(struct sim_inbox *inbox)
{
    struct dg_list *node = dg_list_pop(&inbox->expected);

    assert_non_null(node);
    free(DG_OWNER(node, struct expected, node));
}

void sim_check_piece(void *context, const struct dg_piece *piece)
{
    struct sim_end *end = context;
    struct sim_inbox *inbox = &end->inboxes[piece->lane];

    assert_true(piece->lane >= DG_FIRST_LOSSY_LANE || piece->gap == 0);
    for (uint64_t i = 0; i < piece->gap; i++)
        forget_first(inbox);
    inbox->gaps += piece->gap;
    assert_false(dg_list_is_empty(&inbox->expected));

    const struct expected *expected = DG_OWNER(inbox->expected.next, struct expected, node);
    const uint8_t *body = expected->content + expected->message.head_size;
    assert_int_equal(piece->head_size, expected->message.head_size);
    assert_int_equal(piece->body_size, expected->message.size);
    assert_int_equal(piece->offset, inbox->offset);
    assert_true(piece->size > 0 || piece->body_size == 0);
    assert_true(piece->offset + piece->size <= piece->body_size);
    assert_true(memcmp(piece->head, expected->content, piece->head_size) == 0);
    assert_true(memcmp(piece->data, body + piece->offset, piece->size) == 0);

    inbox->bytes += piece->size;
    inbox->offset += piece->size;
    if (!dg_piece_is_last(piece))
        return;
    inbox->offset = 0;
    inbox->messages++;
    inbox->latency_ns = end->sim->now_ns - expected->sent_ns;
    inbox->worst_latency_ns = DG_MAX(inbox->worst_latency_ns, inbox->latency_ns);
    forget_first(inbox);
}

void sim_inbox_free(struct sim_inbox *inbox)
{
    while (!dg_list_is_empty(&inbox->expected))
        forget_first(inbox);
}

bool sim_is_settled(const struct sim *sim)
{
    for (size_t i = 0; i < sim->end_count; i++) {
        const struct sim_end *end = sim->ends[i];

        for (unsigned lane = 0; lane < DG_FIRST_LOSSY_LANE; lane++)
            if (end->lent > 0 || !dg_list_is_empty(&end->inboxes[lane].expected) ||
                dg_link_backlog(end->link, lane) > 0)
                return false;
    }
    return true;
}

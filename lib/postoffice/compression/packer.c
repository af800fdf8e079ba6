#include "postoffice/compression/packer.h"

#include <errno.h>
#include <stdlib.h>

#include "postoffice/compression/envelope.h"

enum {
    /* Shorter messages gain little, and are those that hold tokens, whose content compression
     * could show through their length. */
    LEAST_PACKED_SIZE = 1024,
    UNSENT_LIMIT = 2 * DG_BLOCK_SIZE,
    /* A block must shrink by one part in so many. */
    LEAST_GAIN = 16,
    /* One decision against packing holds for at most so many bytes. */
    PLAIN_RUN_LIMIT = 2 * 1024 * 1024,
};

/* A message that goes in parts. Plain parts are lent to the link from its body. */
struct job {
    struct dg_list node; /* in its queue, until all of it is posted */
    struct dg_parcel parcel;
    size_t done;
    bool last_was_packed;
    struct dg_completion loan;
    unsigned users; /* the queue, and each loan */
    int status;
    uint8_t copied[];
};

uint8_t *dg_workbench_block(struct dg_workbench *workbench)
{
    if (!workbench->block)
        workbench->block = malloc(DG_BLOCK_SIZE);
    return workbench->block;
}

void dg_workbench_free(struct dg_workbench *workbench)
{
    dg_codec_free(&workbench->codec);
    free(workbench->block);
}

void dg_packer_init(struct dg_packer *packer, struct dg_connection *connection,
                    struct dg_workbench *workbench, enum dg_compression setting)
{
    *packer = (struct dg_packer){
        .connection = connection, .workbench = workbench, .last_choice = DG_COMPRESSION_NONE};
    dg_chooser_init(&packer->chooser, setting);
    for (size_t i = 0; i < DG_LENGTH(packer->queues); i++)
        dg_list_init(&packer->queues[i]);
}

static void release(struct dg_completion *loan, int status)
{
    struct job *job = DG_OWNER(loan, struct job, loan);
    struct dg_completion *completion = job->parcel.completion;

    status = job->status = job->status ? job->status : status;
    if (--job->users > 0)
        return;
    free(job);
    if (completion)
        completion->call(completion, status);
}

static void dequeue(struct dg_packer *packer, struct job *job, int status)
{
    dg_list_remove(&job->node);
    packer->queued_count--;
    release(&job->loan, status);
}

void dg_packer_free(struct dg_packer *packer, int status)
{
    for (size_t i = 0; i < DG_LENGTH(packer->queues); i++)
        DG_LIST_EACH (node, &packer->queues[i])
            dequeue(packer, DG_OWNER(node, struct job, node), status);
}

static enum dg_compression choose(struct dg_packer *packer, size_t size)
{
    struct dg_link_stats link;

    if (size < LEAST_PACKED_SIZE)
        return DG_COMPRESSION_NONE;
    dg_link_stats(packer->connection->link, &link);
    packer->last_choice = dg_chooser_choose(&packer->chooser, size, &link);
    return packer->last_choice;
}

/* `part` has the message's own head, and the part's body as it is to travel. */
static int post_part(struct dg_packer *packer, unsigned lane, const struct dg_envelope *envelope,
                     struct dg_parcel part)
{
    uint8_t head[DG_HEAD_LIMIT];

    part.head_size = dg_envelope_write(envelope, part.head, part.head_size, head);
    part.head = head;

    const int rc = dg_connection_post(packer->connection, lane, &part);
    if (rc == 0) {
        packer->plain_bytes += envelope->size;
        packer->packed_bytes += part.body_size;
    }
    return rc;
}

static int post_whole(struct dg_packer *packer, unsigned lane, const struct dg_parcel *parcel)
{
    const struct dg_envelope envelope = {DG_COMPRESSION_NONE, parcel->body_size, 0,
                                         parcel->body_size};

    return post_part(packer, lane, &envelope, *parcel);
}

static int enqueue(struct dg_packer *packer, unsigned lane, const struct dg_parcel *parcel)
{
    struct job *job = malloc(sizeof *job + dg_parcel_kept_size(parcel));

    if (!job)
        return -ENOMEM;
    *job = (struct job){.loan = {release}, .users = 1};
    dg_parcel_keep(&job->parcel, parcel, job->copied);
    dg_list_append(&packer->queues[lane], &job->node);
    packer->queued_bytes[lane] += sizeof *job + parcel->body_size;
    packer->queued_count++;
    /* A lone message does not wait for the next step. */
    if (packer->queued_count == 1)
        dg_packer_pump(packer);
    dg_connection_flush(packer->connection);
    return 0;
}

int dg_packer_post(struct dg_packer *packer, unsigned lane, const struct dg_parcel *parcel)
{
    const int status = dg_link_status(packer->connection->link);

    if (status < 0)
        return status;
    if (lane >= DG_FIRST_LOSSY_LANE)
        return post_whole(packer, lane, parcel);

    /* Before the handshake nothing is known of the link, so the choice is put off. */
    const bool is_known = packer->connection->has_path || parcel->body_size < LEAST_PACKED_SIZE;
    if (dg_list_is_empty(&packer->queues[lane]) && is_known &&
        parcel->body_size <= PLAIN_RUN_LIMIT &&
        choose(packer, parcel->body_size) == DG_COMPRESSION_NONE)
        return post_whole(packer, lane, parcel);
    return enqueue(packer, lane, parcel);
}

/* Packs a block on the workbench. Returns its packed size, or 0 if it is to go plain. */
static size_t pack(struct dg_packer *packer, enum dg_compression method, const uint8_t *plain,
                   size_t size)
{
    struct dg_workbench *workbench = packer->workbench;

    if (!dg_workbench_block(workbench))
        return 0;

    const uint64_t start_ns = dg_now_ns();
    const size_t packed_size = dg_codec_compress(&workbench->codec, method, plain, size,
                                                 workbench->block, size - size / LEAST_GAIN);
    dg_chooser_learn(&packer->chooser, method, size, packed_size, dg_now_ns() - start_ns);
    if (packed_size == 0)
        packer->last_choice = DG_COMPRESSION_NONE;
    return packed_size;
}

/* Makes the job's next part: a packed block, or a run of its own bytes. */
static struct dg_parcel next_part(struct dg_packer *packer, struct job *job,
                                  struct dg_envelope *envelope)
{
    const size_t run = DG_MIN(job->parcel.body_size - job->done, PLAIN_RUN_LIMIT);
    const enum dg_compression method = choose(packer, run);
    struct dg_parcel part = job->parcel;

    part.body = job->done > 0 ? (const uint8_t *)part.body + job->done : part.body;
    part.body_size = method == DG_COMPRESSION_NONE ? run : DG_MIN(run, DG_BLOCK_SIZE);
    part.completion = &job->loan;
    *envelope =
        (struct dg_envelope){DG_COMPRESSION_NONE, job->parcel.body_size, job->done, part.body_size};

    const size_t packed_size =
        method == DG_COMPRESSION_NONE ? 0 : pack(packer, method, part.body, part.body_size);
    if (packed_size == 0)
        return part;
    envelope->packing = method;
    return (struct dg_parcel){part.head, part.head_size, packer->workbench->block, packed_size,
                              NULL};
}

static int advance(struct dg_packer *packer, unsigned lane, struct job *job)
{
    struct dg_envelope envelope;

    if (job->last_was_packed)
        dg_chooser_note_pace(&packer->chooser, dg_link_unsent(packer->connection->link, lane) == 0);

    const struct dg_parcel part = next_part(packer, job, &envelope);
    const int rc = post_part(packer, lane, &envelope, part);
    if (rc < 0)
        return rc;
    job->last_was_packed = !part.completion;
    job->users += part.completion != NULL;
    job->done += envelope.size;
    packer->queued_bytes[lane] -= envelope.size;
    if (job->done == job->parcel.body_size) {
        packer->queued_bytes[lane] -= sizeof *job;
        dequeue(packer, job, 0);
    }
    return 0;
}

static bool needs_block(const struct dg_packer *packer, unsigned lane)
{
    return !dg_list_is_empty(&packer->queues[lane]) && packer->connection->has_path &&
           dg_link_unsent(packer->connection->link, lane) < UNSENT_LIMIT;
}

bool dg_packer_has_work(const struct dg_packer *packer)
{
    for (unsigned lane = 0; packer->queued_count > 0 && lane < DG_FIRST_LOSSY_LANE; lane++)
        if (needs_block(packer, lane))
            return true;
    return false;
}

void dg_packer_pump(struct dg_packer *packer)
{
    for (unsigned lane = 0; lane < DG_FIRST_LOSSY_LANE; lane++) {
        const uint64_t goal = packer->plain_bytes + DG_BLOCK_SIZE;

        while (packer->plain_bytes < goal && needs_block(packer, lane)) {
            const int rc =
                advance(packer, lane, DG_OWNER(packer->queues[lane].next, struct job, node));

            if (rc < 0) {
                dg_connection_end(packer->connection, rc);
                return;
            }
        }
    }
}

uint64_t dg_packer_backlog(const struct dg_packer *packer, unsigned lane)
{
    const uint64_t queued = lane < DG_FIRST_LOSSY_LANE ? packer->queued_bytes[lane] : 0;

    return queued + dg_link_backlog(packer->connection->link, lane);
}

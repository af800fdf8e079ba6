#include "postoffice/packer.h"

#include <errno.h>
#include <stdlib.h>

#include "postoffice/envelope.h"

enum {
    /* Shorter messages gain little, and are those that hold tokens, whose content compression
     * could show through their length. */
    LEAST_PACKED_SIZE = 1024,
    UNSENT_LIMIT = 2 * DG_BLOCK_SIZE,
    /* A block must shrink by one part in so many. */
    LEAST_GAIN = 16,
};

/* A message that waits for its turn. */
struct job {
    struct dg_list node;
    struct dg_parcel parcel;
    size_t done;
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

static void finish(struct dg_packer *packer, struct job *job, int status)
{
    struct dg_completion *completion = job->parcel.completion;

    dg_list_remove(&job->node);
    packer->queued_count--;
    free(job);
    if (completion)
        completion->call(completion, status);
}

void dg_packer_free(struct dg_packer *packer, int status)
{
    for (size_t i = 0; i < DG_LENGTH(packer->queues); i++)
        DG_LIST_EACH (node, &packer->queues[i])
            finish(packer, DG_OWNER(node, struct job, node), status);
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

/* Posts all that is left after `done` bytes as it is, and hands the completion on to the link. */
static int post_rest(struct dg_packer *packer, unsigned lane, struct dg_parcel parcel, size_t done)
{
    const struct dg_envelope envelope = {DG_COMPRESSION_NONE, parcel.body_size, done,
                                         parcel.body_size - done};

    if (done > 0)
        parcel.body = (const uint8_t *)parcel.body + done;
    parcel.body_size -= done;
    return post_part(packer, lane, &envelope, parcel);
}

static int enqueue(struct dg_packer *packer, unsigned lane, const struct dg_parcel *parcel)
{
    struct job *job = malloc(sizeof *job + dg_parcel_kept_size(parcel));

    if (!job)
        return -ENOMEM;
    job->done = 0;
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
        return post_rest(packer, lane, *parcel, 0);

    /* Before the handshake nothing is known of the link, so the choice is put off. */
    const bool is_known = packer->connection->has_path || parcel->body_size < LEAST_PACKED_SIZE;
    if (dg_list_is_empty(&packer->queues[lane]) && is_known &&
        choose(packer, parcel->body_size) == DG_COMPRESSION_NONE)
        return post_rest(packer, lane, *parcel, 0);
    return enqueue(packer, lane, parcel);
}

/* Packs the job's next block on the workbench. Returns its packed size, or 0 to send it plain. */
static size_t pack(struct dg_packer *packer, const struct job *job, struct dg_envelope *envelope)
{
    const size_t left = job->parcel.body_size - job->done;

    *envelope = (struct dg_envelope){choose(packer, left), job->parcel.body_size, job->done,
                                     DG_MIN(left, DG_BLOCK_SIZE)};
    if (envelope->packing == DG_COMPRESSION_NONE || !dg_workbench_block(packer->workbench))
        return 0;

    const uint64_t start_ns = dg_now_ns();
    const size_t size = dg_codec_compress(
        &packer->workbench->codec, envelope->packing, (const uint8_t *)job->parcel.body + job->done,
        envelope->size, packer->workbench->block, envelope->size - envelope->size / LEAST_GAIN);
    dg_chooser_learn(&packer->chooser, envelope->packing, envelope->size, size,
                     dg_now_ns() - start_ns);
    if (size == 0)
        packer->last_choice = DG_COMPRESSION_NONE;
    return size;
}

static int advance(struct dg_packer *packer, unsigned lane, struct job *job)
{
    const size_t done_before = job->done;
    struct dg_envelope envelope;
    int rc;

    if (job->done > 0)
        dg_chooser_note_pace(&packer->chooser, dg_link_unsent(packer->connection->link, lane) == 0);

    const size_t packed_size = pack(packer, job, &envelope);
    if (packed_size > 0) {
        rc = post_part(packer, lane, &envelope,
                       (struct dg_parcel){job->parcel.head, job->parcel.head_size,
                                          packer->workbench->block, packed_size, NULL});
    } else {
        rc = post_rest(packer, lane, job->parcel, job->done);
    }
    if (rc < 0)
        return rc;

    job->done = packed_size > 0 ? job->done + envelope.size : job->parcel.body_size;
    packer->queued_bytes[lane] -= job->done - done_before;
    if (packed_size == 0)
        job->parcel.completion = NULL;
    if (job->done == job->parcel.body_size) {
        packer->queued_bytes[lane] -= sizeof *job;
        finish(packer, job, 0);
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

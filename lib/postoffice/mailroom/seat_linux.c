#include "postoffice/mailroom/seat.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/wire.h"
#include "postoffice/mailroom/copier.h"
#include "postoffice/mailroom/mailroom.h"
#include "postoffice/mailroom/mailroom_layout.h"
#include "postoffice/mailroom/ring.h"

enum {
    /* Small enough for the reader to copy one while the writer copies the next. */
    PIECE_LIMIT = 32 * 1024,
    RECORDS_PER_POLL = 32,
    WORD_BITS = 64,
    LEAST_ALIGNED_SIZE = 1024,
    LEAST_BULK_SIZE = 64 * 1024,
};

/* What each seat has in the shared memory. */
struct place {
    alignas(DG_RING_PADDING) atomic_bool wants_bell;
    /* The seats that sleep until this ring has room. */
    alignas(DG_RING_PADDING) _Atomic uint64_t room_waiters[DG_MAILROOM_SEAT_LIMIT / WORD_BITS];
    struct dg_ring ring;
};

static_assert(sizeof(struct place) <= DG_SEAT_BYTES, "a seat must fit what the maker set aside");

/* A record is a label, an extent if it holds only part of the body, the head, padding, and the
 * bytes. */
struct label {
    uint16_t seat;
    uint8_t lane, head_size, padding;
    bool is_part;
};

struct extent {
    uint64_t body_size, offset;
};

/* A message that the ring had no room for. */
struct pending {
    struct dg_list node;
    struct dg_parcel parcel;
    unsigned lane;
    size_t sent;
    uint8_t copied[];
};

struct neighbour {
    struct place *place;
    struct dg_ring_view writer;
    struct dg_copier copier;
    int bell_fd;
    struct dg_list pending, in_backed_up;
};

struct dg_seat {
    struct dg_source source;
    struct dg_seat_handler handler;
    void *memory;
    unsigned count, own;
    struct dg_ring_view reader;
    struct dg_list backed_up;
    struct neighbour neighbours[];
};

static void ring_bell(const struct neighbour *neighbour)
{
    atomic_bool *wants_bell = &neighbour->place->wants_bell;

    if (atomic_load(wants_bell) && atomic_exchange(wants_bell, false))
        eventfd_write(neighbour->bell_fd, 1);
}

/* Gives the bytes the place in a cache line that they have at the sender, and so probably at the
 * receiver. Some processors copy four times faster then. */
static uint8_t padding_for(const struct dg_parcel *parcel, size_t overhead)
{
    const size_t start = offsetof(struct dg_record, bytes) + overhead;

    if (parcel->body_size < LEAST_ALIGNED_SIZE)
        return 0;
    return ((uintptr_t)parcel->body - start) % DG_RECORD_ALIGNMENT;
}

/* Writes pieces while there is room. Returns whether the last one is out. */
static bool write_pieces(const struct dg_seat *seat, struct neighbour *to, unsigned lane,
                         const struct dg_parcel *parcel, size_t *sent)
{
    const bool is_part = parcel->body_size > PIECE_LIMIT;
    const size_t overhead =
        sizeof(struct label) + (is_part ? sizeof(struct extent) : 0) + parcel->head_size;
    const struct label label = {(uint16_t)seat->own, (uint8_t)lane, (uint8_t)parcel->head_size,
                                padding_for(parcel, overhead), is_part};

    do {
        const struct extent extent = {parcel->body_size, *sent};
        const size_t size = DG_MIN(parcel->body_size - *sent, PIECE_LIMIT);
        uint8_t *out = dg_ring_reserve(&to->writer, overhead + label.padding + size);

        if (!out)
            return false;
        out = dg_put_bytes(out, &label, sizeof label);
        if (is_part)
            out = dg_put_bytes(out, &extent, sizeof extent);
        out = dg_put_bytes(out, parcel->head, parcel->head_size);
        if (parcel->body_size >= LEAST_BULK_SIZE && size == PIECE_LIMIT)
            dg_copier_copy(&to->copier, out + label.padding, (const uint8_t *)parcel->body + *sent,
                           size);
        else if (size > 0)
            memcpy(out + label.padding, (const uint8_t *)parcel->body + *sent, size);
        dg_ring_commit(&to->writer);
        ring_bell(to);
        *sent += size;
    } while (*sent < parcel->body_size);
    return true;
}

static void complete(struct dg_completion *completion, int status)
{
    if (completion)
        completion->call(completion, status);
}

static struct pending *create_pending(unsigned lane, const struct dg_parcel *parcel)
{
    struct pending *pending = malloc(sizeof *pending + dg_parcel_kept_size(parcel));

    if (pending) {
        *pending = (struct pending){.lane = lane};
        dg_parcel_keep(&pending->parcel, parcel, pending->copied);
    }
    return pending;
}

int dg_seat_post(struct dg_seat *seat, unsigned to_seat, unsigned lane,
                 const struct dg_parcel *parcel)
{
    struct neighbour *to = &seat->neighbours[to_seat];
    const bool is_first = dg_list_is_empty(&to->pending);
    size_t sent = 0;

    if (is_first && parcel->body_size <= PIECE_LIMIT &&
        write_pieces(seat, to, lane, parcel, &sent)) {
        complete(parcel->completion, 0);
        return 0;
    }

    /* Made before the first piece leaves, since half a message cannot be taken back. */
    struct pending *pending = create_pending(lane, parcel);
    if (!pending)
        return -ENOMEM;
    if (is_first && write_pieces(seat, to, lane, parcel, &pending->sent)) {
        free(pending);
        complete(parcel->completion, 0);
        return 0;
    }
    dg_list_append(&to->pending, &pending->node);
    if (dg_list_is_empty(&to->in_backed_up))
        dg_list_append(&seat->backed_up, &to->in_backed_up);
    return 0;
}

bool dg_seat_is_backed_up(const struct dg_seat *seat)
{
    return !dg_list_is_empty(&seat->backed_up);
}

static void finish_first(struct neighbour *to, int status)
{
    struct pending *pending = DG_OWNER(dg_list_pop(&to->pending), struct pending, node);
    struct dg_completion *completion = pending->parcel.completion;

    free(pending);
    complete(completion, status);
}

static bool write_pending(struct dg_seat *seat, struct neighbour *to)
{
    bool worked = false;

    while (!dg_list_is_empty(&to->pending)) {
        struct pending *pending = DG_OWNER(to->pending.next, struct pending, node);
        const size_t before = pending->sent;

        if (!write_pieces(seat, to, pending->lane, &pending->parcel, &pending->sent))
            return worked || pending->sent > before;
        finish_first(to, 0);
        worked = true;
    }
    dg_list_remove(&to->in_backed_up);
    return worked;
}

static void deliver(const struct dg_seat *seat, const struct dg_record *record)
{
    const uint8_t *at = record->bytes;
    struct extent extent = {0};
    struct label label;

    memcpy(&label, at, sizeof label);
    at += sizeof label;
    if (label.is_part) {
        memcpy(&extent, at, sizeof extent);
        at += sizeof extent;
    }

    const uint8_t *data = at + label.head_size + label.padding;
    const size_t size = record->size - (size_t)(data - record->bytes);
    const struct dg_piece piece = {.lane = label.lane,
                                   .head = at,
                                   .head_size = label.head_size,
                                   .body_size = DG_MAX(extent.body_size, size),
                                   .offset = extent.offset,
                                   .data = data,
                                   .size = size};
    seat->handler.piece(seat->handler.context, label.seat, &piece);
}

static void wake_room_waiters(const struct dg_seat *seat)
{
    struct place *place = seat->neighbours[seat->own].place;

    for (unsigned word = 0; word * WORD_BITS < seat->count; word++) {
        if (atomic_load(&place->room_waiters[word]) == 0)
            continue;
        for (uint64_t bits = atomic_exchange(&place->room_waiters[word], 0); bits; bits &= bits - 1)
            ring_bell(&seat->neighbours[word * WORD_BITS + (unsigned)__builtin_ctzll(bits)]);
    }
}

static bool poll_seat(struct dg_source *source, bool is_readable)
{
    struct dg_seat *seat = DG_OWNER(source, struct dg_seat, source);
    const struct dg_record *record;
    bool worked = false;
    eventfd_t rings;

    if (is_readable)
        eventfd_read(source->fd, &rings);
    for (int i = 0; i < RECORDS_PER_POLL && (record = dg_ring_peek(&seat->reader)); i++) {
        deliver(seat, record);
        if (dg_ring_advance(&seat->reader, record))
            wake_room_waiters(seat);
        worked = true;
    }
    DG_LIST_EACH (node, &seat->backed_up)
        worked |= write_pending(seat, DG_OWNER(node, struct neighbour, in_backed_up));
    return worked;
}

static bool has_work(struct dg_source *source)
{
    struct dg_seat *seat = DG_OWNER(source, struct dg_seat, source);

    DG_LIST_EACH (node, &seat->backed_up)
        if (dg_ring_has_room(&DG_OWNER(node, struct neighbour, in_backed_up)->writer))
            return true;
    return dg_ring_peek(&seat->reader) != NULL;
}

static void arm(struct dg_source *source)
{
    struct dg_seat *seat = DG_OWNER(source, struct dg_seat, source);

    atomic_store(&seat->neighbours[seat->own].place->wants_bell, true);
    DG_LIST_EACH (node, &seat->backed_up) {
        const struct neighbour *to = DG_OWNER(node, struct neighbour, in_backed_up);

        atomic_fetch_or(&to->place->room_waiters[seat->own / WORD_BITS],
                        UINT64_C(1) << seat->own % WORD_BITS);
    }
}

static int map_memory(int fd, unsigned seats, void **memory, struct dg_error *error)
{
    struct stat status;

    if (fstat(fd, &status) < 0 || (size_t)status.st_size < dg_mailroom_size(seats))
        return dg_error_set(error, -EINVAL, "the job's shared memory was not inherited");
    *memory = mmap(NULL, dg_mailroom_size(seats), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return *memory == MAP_FAILED ? dg_error_errno(error, "cannot map the job's shared memory") : 0;
}

static void find_neighbours(struct dg_seat *seat, const int *bell_fds)
{
    const uint64_t salt = dg_load_fixed(seat->memory, 8) | 1;

    for (unsigned i = 0; i < seat->count; i++) {
        struct neighbour *neighbour = &seat->neighbours[i];

        neighbour->place = (void *)((char *)seat->memory + dg_mailroom_size(i));
        neighbour->writer = (struct dg_ring_view){.ring = &neighbour->place->ring, .salt = salt};
        neighbour->bell_fd = bell_fds[i];
        fcntl(neighbour->bell_fd, F_SETFD, FD_CLOEXEC);
        dg_list_init(&neighbour->pending);
        dg_list_init(&neighbour->in_backed_up);
    }
    seat->reader = seat->neighbours[seat->own].writer;
}

int dg_seat_open(struct dg_seat **out, int memory_fd, const int *bell_fds, unsigned seats,
                 unsigned own_seat, const struct dg_seat_handler *handler, struct dg_error *error)
{
    struct dg_seat *seat = calloc(1, sizeof *seat + seats * sizeof *seat->neighbours);
    int rc = 0;

    if (own_seat >= seats || seats > DG_MAILROOM_SEAT_LIMIT)
        rc = dg_error_set(error, -EINVAL, "there is no seat %u of %u", own_seat, seats);
    else if (!seat)
        rc = dg_error_no_memory(error);
    else
        rc = map_memory(memory_fd, seats, &seat->memory, error);
    close(memory_fd);
    if (rc < 0 || !seat) {
        for (unsigned i = 0; i < seats; i++)
            close(bell_fds[i]);
        free(seat);
        return rc;
    }
    seat->source = (struct dg_source){
        .fd = bell_fds[own_seat], .poll = poll_seat, .has_work = has_work, .arm = arm};
    seat->handler = *handler;
    seat->count = seats;
    seat->own = own_seat;
    dg_list_init(&seat->backed_up);
    find_neighbours(seat, bell_fds);
    *out = seat;
    return 0;
}

void dg_seat_close(struct dg_seat *seat)
{
    if (!seat)
        return;
    for (unsigned i = 0; i < seat->count; i++)
        while (!dg_list_is_empty(&seat->neighbours[i].pending))
            finish_first(&seat->neighbours[i], -ESHUTDOWN);
    for (unsigned i = 0; i < seat->count; i++)
        close(seat->neighbours[i].bell_fd);
    munmap(seat->memory, dg_mailroom_size(seat->count));
    free(seat);
}

struct dg_source *dg_seat_source(struct dg_seat *seat)
{
    return &seat->source;
}

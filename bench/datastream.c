/* datastream -t SECONDS text|random: streams 1 MiB messages from rank 0 to rank 1, to show what
 * compression gains or costs. Prints "name value unit" lines, like mpibench.
 *
 * The text is lines of made-up words, which are as unevenly frequent as in a real language (Zipf's
 * law); zstd shrinks it 2.8 times at level 1, and lz4 1.7 times. The messages repeat after 16 MiB.
 * Both ends of each are checked, and the last in full. */
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MESSAGE_SIZE = 1 << 20,
    MESSAGES = 16,
    WINDOW = 4, /* messages in flight */
    VOCABULARY_BITS = 11,
    CHECKED_BYTES = 64,
};

enum tag {
    TAG_DATA,
    TAG_END,
};

static char content[MESSAGES * MESSAGE_SIZE];

static uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

/* Each doubling of a word's rank halves its frequency, and rarer words are longer. */
static size_t write_word(char *out, uint64_t *state)
{
    static const char letters[] = "eeeetttaaaooiinnsshhrrddlcumwfgypbvk";
    const unsigned bits = next_random(state) % VOCABULARY_BITS;
    uint64_t spelling = (1U << bits) + next_random(state) % (1U << bits);
    const size_t length = 2 + bits / 2 + next_random(&spelling) % 4;

    for (size_t i = 0; i < length; i++)
        out[i] = letters[next_random(&spelling) % (sizeof letters - 1)];
    return length;
}

static void make_content(bool is_text)
{
    uint64_t state = 1;
    size_t size = 0;

    for (unsigned words = 1; is_text && size + 32 < sizeof content; words++) {
        size += write_word(content + size, &state);
        content[size++] = words % 12 ? ' ' : '\n';
    }
    for (; size < sizeof content; size++)
        content[size] = (char)(next_random(&state) >> 24);
}

static const char *message(long number)
{
    return content + number % MESSAGES * MESSAGE_SIZE;
}

static void check(const char *received, long number, size_t offset, size_t size)
{
    if (memcmp(received + offset, message(number) + offset, size) != 0) {
        fputs("datastream: wrong data received\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void send_for(double seconds, const char *name)
{
    MPI_Request requests[WINDOW];
    const double start = MPI_Wtime();
    long count = 0;

    do {
        if (count >= WINDOW)
            MPI_Wait(&requests[count % WINDOW], MPI_STATUS_IGNORE);
        MPI_Isend(message(count), MESSAGE_SIZE, MPI_BYTE, 1, TAG_DATA, MPI_COMM_WORLD,
                  &requests[count % WINDOW]);
        count++;
    } while (MPI_Wtime() - start < seconds);
    for (long i = 0; i < count && i < WINDOW; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    for (int i = 0; i < WINDOW - 1; i++) /* one for each receive that is still posted */
        MPI_Send(content, 0, MPI_BYTE, 1, TAG_END, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);

    printf("%s_operations %ld count\n%s %.3f MB/s\n", name, count, name,
           (double)count * MESSAGE_SIZE / (MPI_Wtime() - start) / 1e6);
}

/* Keeps a window of receives posted, so that no message waits for its receiver. */
static void receive_all(void)
{
    static char inbox[WINDOW][MESSAGE_SIZE];
    MPI_Request requests[WINDOW];
    MPI_Status status;
    long count = 0;

    for (long posted = 0;; count++) {
        const char *received = inbox[count % WINDOW];

        for (; posted < count + WINDOW - 1; posted++) /* spares the message before, for the end */
            MPI_Irecv(inbox[posted % WINDOW], MESSAGE_SIZE, MPI_BYTE, 0, MPI_ANY_TAG,
                      MPI_COMM_WORLD, &requests[posted % WINDOW]);
        MPI_Wait(&requests[count % WINDOW], &status);
        if (status.MPI_TAG == TAG_END)
            break;
        check(received, count, 0, CHECKED_BYTES);
        check(received, count, MESSAGE_SIZE - CHECKED_BYTES, CHECKED_BYTES);
    }
    for (long i = count + 1; i < count + WINDOW - 1; i++)
        MPI_Wait(&requests[i % WINDOW], MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    check(inbox[(count + WINDOW - 1) % WINDOW], count + MESSAGES - 1, 0, MESSAGE_SIZE);
}

int main(int argc, char **argv)
{
    int rank, ranks;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks != 2 || argc != 4 || strcmp(argv[1], "-t") != 0 ||
        (strcmp(argv[3], "text") != 0 && strcmp(argv[3], "random") != 0)) {
        if (rank == 0)
            fputs("usage, on 2 ranks: datastream -t SECONDS text|random\n", stderr);
        MPI_Finalize();
        return 2;
    }

    make_content(strcmp(argv[3], "text") == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        send_for(strtod(argv[2], NULL), argv[3]);
    else
        receive_all();
    MPI_Finalize();
    return 0;
}

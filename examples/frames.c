/* Streams frames, as of a video, over a loss-tolerant lane, and reports loss against sending rate.
 *
 *     frames receive ADDRESS:PORT          prints its card, and serves one sender
 *     frames send CARD MBIT...             two seconds at each of these rates
 *
 * Each step ends with a letter on a reliable lane, which the receiver answers with its counts. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <deskgrid/postoffice.h>

enum {
    CONTROL_LANE = 0,
    FRAME_LANE = DG_FIRST_LOSSY_LANE,
    FRAME_SIZE = 4000,
    STEP_SECONDS = 2,
};

static double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void sleep_until(double seconds)
{
    const time_t whole = (time_t)seconds;
    const struct timespec until = {whole, (long)((seconds - (double)whole) * 1e9)};

    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static int receive_frames(struct dg_office *office, struct dg_error *error)
{
    char card[DG_CARD_SIZE], counts[128];
    unsigned long frames = 0, gaps = 0;
    double first = 0, last = 0;
    struct dg_letter *letter;
    dg_peer sender = DG_ANYONE;
    int rc;

    dg_office_card(office, card);
    printf("%s\n", card);
    fflush(stdout);
    while ((rc = dg_office_receive(office, &sender, DG_FOREVER, &letter, error)) == 0) {
        if (dg_letter_lane(letter) == FRAME_LANE) {
            last = seconds_now();
            first = frames++ ? first : last;
            gaps += dg_letter_gap(letter) > 0;
        } else {
            snprintf(counts, sizeof counts, "<counts frames='%lu' gaps='%lu' ms='%.0f'/>", frames,
                     gaps, (last - first) * 1000);
            dg_office_send(office, sender, CONTROL_LANE, DG_XML, counts, strlen(counts), 0, NULL);
            frames = gaps = 0;
        }
        dg_letter_free(letter);
    }
    return rc == -ESHUTDOWN ? 0 : rc;
}

static double number_in(const struct dg_letter *letter, const char *name)
{
    const struct dg_xml *xml = dg_letter_xml(letter);
    const char *text = xml ? dg_xml_attribute(xml, name) : NULL;

    return text ? strtod(text, NULL) : 0;
}

static int fetch_counts(struct dg_office *office, dg_peer receiver, struct dg_letter **counts,
                        struct dg_error *error)
{
    int rc = dg_office_flush(office, receiver, DG_FOREVER, error);

    if (rc == 0)
        rc = dg_office_send(office, receiver, CONTROL_LANE, DG_XML, "<end/>", 6, DG_FOREVER, error);
    return rc < 0 ? rc : dg_office_receive(office, &receiver, DG_FOREVER, counts, error);
}

static int send_at_rate(struct dg_office *office, dg_peer receiver, double mbit,
                        struct dg_error *error)
{
    static const char frame[FRAME_SIZE];
    const double frame_mbit = 8 * FRAME_SIZE / 1e6, start = seconds_now();
    const long total = (long)(STEP_SECONDS * mbit / frame_mbit) + 1;
    struct dg_letter *counts = NULL;
    int rc = 0;

    for (long i = 0; i < total && rc == 0; i++) {
        sleep_until(start + (double)i * frame_mbit / mbit);
        rc = dg_office_send(office, receiver, FRAME_LANE, DG_BINARY, frame, sizeof frame, 0, error);
    }
    if (rc == 0)
        rc = fetch_counts(office, receiver, &counts, error);
    if (rc < 0)
        return rc;

    const double frames = number_in(counts, "frames"), ms = number_in(counts, "ms");
    printf("%12.1f %16.1f %8.1f %8.0f\n", mbit, ms > 0 ? frames * frame_mbit * 1000 / ms : 0,
           100 - 100 * frames / (double)total, number_in(counts, "gaps"));
    fflush(stdout);
    dg_letter_free(counts);
    return 0;
}

static int send_frames(struct dg_office *office, const char *card, char **rates,
                       struct dg_error *error)
{
    struct dg_letter *counts = NULL;
    dg_peer receiver;
    int rc = dg_office_introduce(office, card, &receiver, error);

    /* An empty step opens the connection before the clock starts. */
    if (rc == 0)
        rc = fetch_counts(office, receiver, &counts, error);
    dg_letter_free(counts);
    if (rc == 0)
        printf("%12s %16s %8s %8s\n", "sent Mbit/s", "received Mbit/s", "lost %", "gaps");
    for (; *rates && rc == 0; rates++)
        rc = send_at_rate(office, receiver, strtod(*rates, NULL), error);
    return rc;
}

static bool are_rates(char **words)
{
    for (char *end; *words; words++) {
        const double mbit = strtod(*words, &end);

        if (*end || !(mbit >= 0.1 && mbit <= 100000))
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    const bool receives = argc == 3 && strcmp(argv[1], "receive") == 0;
    const bool sends = argc > 3 && strcmp(argv[1], "send") == 0 && are_rates(argv + 3);
    const struct dg_office_options options = {.listen = receives ? argv[2] : NULL,
                                              .accept_guests = receives};
    struct dg_office *office = NULL;
    struct dg_error error;

    if (!receives && !sends) {
        fprintf(stderr, "usage: frames receive ADDRESS:PORT\n"
                        "       frames send CARD MBIT...     (each from 0.1 to 100000)\n");
        return 2;
    }

    int rc = dg_office_open(&office, &options, &error);
    if (rc == 0)
        rc = receives ? receive_frames(office, &error)
                      : send_frames(office, argv[2], argv + 3, &error);
    if (rc < 0)
        fprintf(stderr, "frames: %s\n", error.text);
    dg_office_close(office);
    return rc < 0;
}

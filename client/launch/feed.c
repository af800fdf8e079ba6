#include "launch/feed.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define INPUT_BLOCK (64 * DG_KIB)
#define BACKGROUND_PAUSE_NS (500 * DG_MS)

/* Sends the last `size` bytes that were read; none for the end. */
static void send_tail(struct dg_feed *feed, size_t size)
{
    const struct dg_buffer *bytes = &feed->unconfirmed;

    feed->master.send(feed->master.context,
                      &(struct dg_message){
                          .type = DG_MSG_INPUT,
                          .job = feed->job,
                          .attempt = feed->attempt,
                          .input = {.end = feed->confirmed + bytes->size},
                          .payload = size ? bytes->data + bytes->size - size : NULL,
                          .payload_size = size,
                      });
}

static void heed_window(void *context)
{
    struct dg_feed *feed = context;

    feed->input.events = feed->unconfirmed.size < DG_INPUT_WINDOW ? POLLIN : 0;
}

/* nohup leaves a standard input that cannot be read, and so does a terminal that has hung up. */
static bool means_no_input(int cause)
{
    struct stat status;

    return cause == EBADF || (fstat(STDIN_FILENO, &status) == 0 && S_ISCHR(status.st_mode));
}

static void on_input(void *context)
{
    struct dg_feed *feed = context;
    char *end = dg_buffer_reserve(&feed->unconfirmed, INPUT_BLOCK);
    const ssize_t size = end ? read(STDIN_FILENO, end, INPUT_BLOCK) : -1;
    const int cause = size >= 0 ? 0 : end ? errno : ENOMEM;

    if (cause == EAGAIN || cause == EINTR)
        return;
    if (cause == EIO && isatty(STDIN_FILENO)) { /* we are in the background, for now */
        feed->input.events = 0;
        dg_timer_start(feed->loop, &feed->pause, BACKGROUND_PAUSE_NS, heed_window, feed);
        return;
    }
    if (cause != 0 && !means_no_input(cause))
        feed->failure = cause;
    if (size > 0)
        dg_buffer_commit(&feed->unconfirmed, (size_t)size);
    send_tail(feed, (size_t)DG_MAX(size, 0));
    heed_window(feed);
    feed->has_ended = size <= 0;
    if (feed->has_ended)
        dg_feed_stop(feed);
}

void dg_feed_start(struct dg_feed *feed, uint64_t job, unsigned attempt)
{
    dg_feed_stop(feed);
    feed->job = job;
    feed->attempt = attempt;
    if (feed->unconfirmed.size > 0)
        send_tail(feed, feed->unconfirmed.size);
    if (feed->has_ended) {
        send_tail(feed, 0);
        return;
    }
    /* Reading the terminal from the background then fails, instead of stopping us. */
    signal(SIGTTIN, SIG_IGN);
    dg_watch_start(feed->loop, &feed->input, STDIN_FILENO, on_input, feed);
    heed_window(feed);
}

void dg_feed_stop(struct dg_feed *feed)
{
    dg_watch_stop(&feed->input);
    dg_timer_stop(&feed->pause);
}

void dg_feed_confirm(struct dg_feed *feed, const struct dg_message *receipt)
{
    /* A slave of the first release does not say where it is. */
    const uint64_t end =
        receipt->receipt.end ? receipt->receipt.end : feed->confirmed + receipt->receipt.bytes;
    const size_t size = (size_t)DG_MIN(end - DG_MIN(end, feed->confirmed), feed->unconfirmed.size);

    if (receipt->attempt != 0 && receipt->attempt < feed->attempt)
        return;
    dg_buffer_consume(&feed->unconfirmed, size);
    feed->confirmed += size;
    heed_window(feed);
}

bool dg_feed_rewind(struct dg_feed *feed)
{
    const uint64_t read_size = feed->confirmed + feed->unconfirmed.size;
    const bool has_all = feed->confirmed == 0;

    dg_feed_stop(feed);
    feed->confirmed = 0;
    if (has_all || isatty(STDIN_FILENO) || lseek(STDIN_FILENO, -(off_t)read_size, SEEK_CUR) < 0)
        return has_all;
    dg_buffer_consume(&feed->unconfirmed, feed->unconfirmed.size);
    feed->has_ended = false;
    feed->failure = 0;
    return true;
}

void dg_feed_free(struct dg_feed *feed)
{
    dg_feed_stop(feed);
    dg_buffer_free(&feed->unconfirmed);
}

#include "launch/console.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"

enum {
    IMPATIENCE_MS = 1000,
};

int dg_console_open(struct dg_console *console, unsigned attempt, struct dg_error *error)
{
    struct stat out = {0};
    struct stat err = {0};

    fstat(STDOUT_FILENO, &out);
    fstat(STDERR_FILENO, &err);
    console->streams[0].is_file = S_ISREG(out.st_mode);
    console->streams[1].is_file = S_ISREG(err.st_mode);
    console->is_one_stream = out.st_dev == err.st_dev && out.st_ino == err.st_ino;
    if (attempt == console->attempt)
        return 0;
    dg_console_free(console);
    console->attempt = attempt;
    if (attempt > 0 && !(console->shown = calloc(console->ranks, sizeof *console->shown)))
        return dg_error_no_memory(error);
    return 0;
}

void dg_console_free(struct dg_console *console)
{
    free(console->shown);
    console->shown = NULL;
    console->gap.shown = NULL;
}

/* The descriptor is shared with other processes, so it is not ours to make non-blocking. Once poll
 * agrees, though, a pipe takes PIPE_BUF bytes at once. */
static bool wait_for_reader(struct dg_console *console, int fd)
{
    for (;;) {
        struct pollfd fds[] = {{fd, POLLOUT, 0}, {console->signals->fd, POLLIN, 0}};

        if (poll(fds, DG_LENGTH(fds), console->is_impatient ? IMPATIENCE_MS : -1) == 0)
            return false;
        if (fds[1].revents)
            console->signals->ready(console->signals->context);
        if (fds[0].revents)
            return true;
    }
}

static int write_out(struct dg_console *console, struct dg_console_stream *stream, int fd,
                     const char *data, size_t size)
{
    while (size > 0 && !stream->is_given_up) {
        if (!stream->is_file && !wait_for_reader(console, fd)) {
            stream->is_given_up = true;
            break;
        }

        const ssize_t written = write(fd, data, stream->is_file ? size : DG_MIN(size, PIPE_BUF));
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return -errno;
        data += DG_MAX(written, 0);
        size -= (size_t)DG_MAX(written, 0);
    }
    return 0;
}

static struct dg_console_stream *stream_of(struct dg_console *console, bool is_stderr)
{
    return &console->streams[is_stderr && !console->is_one_stream];
}

/* Whether it comes after a piece that was lost with a connection. Both will then come again. */
static bool is_early(struct dg_console *console, const struct dg_message *output, uint64_t end)
{
    if (!console->shown || output->rank >= console->ranks)
        return false;

    const uint64_t *shown = &console->shown[output->rank][output->output.is_stderr];
    if (output->output.offset <= *shown)
        return false;
    console->gap = (struct dg_console_gap){shown, end};
    return true;
}

static bool has_gap(const struct dg_console *console)
{
    return console->gap.shown && *console->gap.shown < console->gap.end;
}

/* Returns how many of its bytes have not been shown, and counts them as shown. */
static size_t take_unshown(struct dg_console *console, const struct dg_message *output,
                           uint64_t end)
{
    if (!console->shown || output->rank >= console->ranks)
        return output->payload_size;

    uint64_t *shown = &console->shown[output->rank][output->output.is_stderr];
    const uint64_t count = DG_MIN(end - DG_MIN(end, *shown), output->payload_size);
    *shown = DG_MAX(*shown, end);
    return (size_t)count;
}

static int write_tail(struct dg_console *console, const struct dg_message *output, size_t size)
{
    struct dg_console_stream *stream = stream_of(console, output->output.is_stderr);
    const int fd = output->output.is_stderr ? STDERR_FILENO : STDOUT_FILENO;
    const char *data = (const char *)output->payload + output->payload_size - size;
    int rc = 0;

    if (stream->is_mid_line && stream->last_rank != output->rank) /* two ranks never share a line */
        rc = write_out(console, stream, fd, "\n", 1);
    stream->is_mid_line = data[size - 1] != '\n';
    stream->last_rank = output->rank;
    return rc < 0 ? rc : write_out(console, stream, fd, data, size);
}

int dg_console_show(struct dg_console *console, const struct dg_message *output,
                    struct dg_error *error)
{
    const uint64_t end = output->output.offset + output->payload_size;

    if (is_early(console, output, end))
        return 0;

    const size_t size = take_unshown(console, output, end);
    const int rc = size > 0 ? write_tail(console, output, size) : 0;
    const struct dg_message receipt = {
        .type = DG_MSG_OUTPUT_RECEIPT,
        .job = output->job,
        .attempt = output->attempt,
        .rank = output->rank,
        .receipt = {output->output.receipt, output->output.is_stderr, end},
    };

    if (rc < 0) {
        errno = -rc;
        return dg_error_errno(error, "cannot write the job's output");
    }
    if (output->output.receipt > 0)
        console->master.send(console->master.context, &receipt);
    return 0;
}

static void end_line(struct dg_console *console)
{
    struct dg_console_stream *stream = stream_of(console, true);

    if (stream->is_mid_line)
        write_out(console, stream, STDERR_FILENO, "\n", 1);
    stream->is_mid_line = false;
}

void dg_console_log(struct dg_console *console, const char *format, ...)
{
    char text[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    end_line(console);
    dg_log("%s", text);
}

bool dg_console_report_loss(struct dg_console *console)
{
    if (has_gap(console)) {
        dg_console_log(console,
                       "the end of the job's output was lost with the connection to the master");
        return true;
    }
    if (!console->streams[0].is_given_up && !console->streams[1].is_given_up)
        return false;
    end_line(console);
    if (wait_for_reader(console, STDERR_FILENO))
        dg_log("some of the job's output was dropped, because nothing was reading it");
    return true;
}

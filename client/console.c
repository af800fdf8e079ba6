#include "client/console.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"

#define INPUT_BLOCK (64 * DG_KIB)
#define BACKGROUND_PAUSE_NS (500 * DG_MS)

enum {
    IMPATIENCE_MS = 1000,
};

static void resume_input(void *context)
{
    struct dg_console *console = context;

    console->input.events = console->unconfirmed_input < DG_INPUT_WINDOW ? POLLIN : 0;
}

static void on_input(void *context)
{
    struct dg_console *console = context;
    char block[INPUT_BLOCK];
    const ssize_t size = read(STDIN_FILENO, block, sizeof block);

    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (size < 0 && errno == EIO && isatty(STDIN_FILENO)) { /* we are in the background, for now */
        console->input.events = 0;
        dg_timer_start(console->loop, &console->input_pause, BACKGROUND_PAUSE_NS, resume_input,
                       console);
        return;
    }
    console->master.send(console->master.context, &(struct dg_message){
                                                      .type = DG_MSG_INPUT,
                                                      .job = console->job,
                                                      .payload = block,
                                                      .payload_size = (size_t)DG_MAX(size, 0),
                                                  });
    console->unconfirmed_input += (size_t)DG_MAX(size, 0);
    resume_input(console);
    if (size <= 0)
        dg_console_close(console);
}

void dg_console_confirm_input(struct dg_console *console, size_t bytes)
{
    console->unconfirmed_input -= DG_MIN(bytes, console->unconfirmed_input);
    resume_input(console);
}

void dg_console_open(struct dg_console *console)
{
    struct stat out = {0};
    struct stat err = {0};

    fstat(STDOUT_FILENO, &out);
    fstat(STDERR_FILENO, &err);
    console->screens[0].is_file = S_ISREG(out.st_mode);
    console->screens[1].is_file = S_ISREG(err.st_mode);
    console->is_one_screen = out.st_dev == err.st_dev && out.st_ino == err.st_ino;
    /* Reading the terminal from the background then fails, instead of stopping us. */
    signal(SIGTTIN, SIG_IGN);
    dg_watch_start(console->loop, &console->input, STDIN_FILENO, on_input, console);
}

void dg_console_close(struct dg_console *console)
{
    dg_watch_stop(&console->input);
    dg_timer_stop(&console->input_pause);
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

static int write_out(struct dg_console *console, struct dg_screen *screen, int fd, const char *data,
                     size_t size)
{
    while (size > 0 && !screen->is_given_up) {
        if (!screen->is_file && !wait_for_reader(console, fd)) {
            screen->is_given_up = true;
            break;
        }

        const ssize_t written = write(fd, data, screen->is_file ? size : DG_MIN(size, PIPE_BUF));
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return -errno;
        data += DG_MAX(written, 0);
        size -= (size_t)DG_MAX(written, 0);
    }
    return 0;
}

static struct dg_screen *screen_of(struct dg_console *console, bool is_stderr)
{
    return &console->screens[is_stderr && !console->is_one_screen];
}

int dg_console_show(struct dg_console *console, const struct dg_message *output,
                    struct dg_error *error)
{
    struct dg_screen *screen = screen_of(console, output->output.is_stderr);
    const int fd = output->output.is_stderr ? STDERR_FILENO : STDOUT_FILENO;
    const char *data = output->payload;
    int rc = 0;

    if (output->payload_size == 0)
        return 0;
    if (screen->is_mid_line && screen->last_rank != output->rank) /* two ranks never share a line */
        rc = write_out(console, screen, fd, "\n", 1);
    if (rc < 0 || (rc = write_out(console, screen, fd, data, output->payload_size)) < 0) {
        errno = -rc;
        return dg_error_errno(error, "cannot write the job's output");
    }
    screen->is_mid_line = data[output->payload_size - 1] != '\n';
    screen->last_rank = output->rank;
    if (output->output.receipt > 0)
        console->master.send(console->master.context, &(struct dg_message){
                                                          .type = DG_MSG_OUTPUT_RECEIPT,
                                                          .job = console->job,
                                                          .rank = output->rank,
                                                          .receipt = {output->output.receipt},
                                                      });
    return 0;
}

bool dg_console_own_up(struct dg_console *console)
{
    if (!console->screens[0].is_given_up && !console->screens[1].is_given_up)
        return false;
    dg_console_make_room(console);
    if (wait_for_reader(console, STDERR_FILENO))
        dg_log("some of the job's output was dropped, because nothing was reading it");
    return true;
}

void dg_console_make_room(struct dg_console *console)
{
    struct dg_screen *screen = screen_of(console, true);

    if (screen->is_mid_line)
        write_out(console, screen, STDERR_FILENO, "\n", 1);
    screen->is_mid_line = false;
}

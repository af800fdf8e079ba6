#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"
#include "base/signals.h"
#include "views/screen.h"
#include "views/table.h"

/* The other screen, no cursor, and no wrapping at the end of a line. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"

/* These are global for the sake of a signal handler. */
static struct termios saved_modes;
static volatile sig_atomic_t has_modes, is_entered;

struct dg_screen_size dg_screen_size(int fd)
{
    struct winsize size = {0};

    ioctl(fd, TIOCGWINSZ, &size);
    return (struct dg_screen_size){size.ws_row ? size.ws_row : 24, size.ws_col ? size.ws_col : 80};
}

static void take_keyboard(void)
{
    if (!has_modes && tcgetattr(STDIN_FILENO, &saved_modes) < 0)
        return;
    has_modes = true;

    struct termios modes = saved_modes;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}

static void give_back(void)
{
    if (is_entered && write(STDOUT_FILENO, LEAVE, sizeof LEAVE - 1) < 0)
        errno = 0; /* the terminal has gone */
    if (has_modes)
        tcsetattr(STDIN_FILENO, TCSANOW, &saved_modes);
    is_entered = has_modes = false;
}

static void on_fatal_signal(int number)
{
    give_back();
    raise(number);
}

static void suspend(void)
{
    sigset_t stop;

    give_back();
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
}

static void on_signal(void *context)
{
    struct dg_screen *screen = context;
    const int number = dg_signals_take(screen->signals.fd);

    if (number == SIGINT || number == SIGTERM || number == SIGHUP) {
        screen->quit(screen->context);
        return;
    }
    if (number == SIGTSTP)
        suspend();
    if (number != SIGWINCH) /* a shell may have had the terminal meanwhile */
        take_keyboard();
    screen->redraw(screen->context);
}

static void on_keys(void *context)
{
    struct dg_screen *screen = context;
    char key = 0;
    const ssize_t size = read(STDIN_FILENO, &key, 1);

    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (size <= 0 || key == 'q' || key == 'Q')
        screen->quit(screen->context);
    else if (key == CTRL('l'))
        screen->redraw(screen->context);
}

int dg_screen_open(struct dg_screen *screen, struct dg_loop *loop, struct dg_error *error)
{
    static const int heeded[] = {SIGINT, SIGTERM, SIGHUP, SIGWINCH, SIGTSTP, SIGCONT};
    static const int fatal[] = {SIGQUIT, SIGABRT, SIGSEGV, SIGBUS,  SIGFPE,
                                SIGILL,  SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};
    const struct sigaction last_act = {.sa_handler = on_fatal_signal,
                                       .sa_flags = (int)SA_RESETHAND};
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < DG_LENGTH(heeded); i++)
        sigaddset(&set, heeded[i]);

    const int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0)
        return dg_error_errno(error, "cannot watch for signals");
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    for (size_t i = 0; i < DG_LENGTH(fatal); i++)
        sigaction(fatal[i], &last_act, NULL);
    dg_watch_start(loop, &screen->signals, fd, on_signal, screen);
    take_keyboard();
    if (has_modes)
        dg_watch_start(loop, &screen->keys, STDIN_FILENO, on_keys, screen);
    return 0;
}

/* Each line is erased just before it is written, and all go in one write, so nothing flickers. */
void dg_screen_show(const char *lines)
{
    const struct dg_screen_size size = dg_screen_size(STDOUT_FILENO);
    struct dg_buffer out = {0};

    dg_buffer_printf(&out, "%s", is_entered ? "" : ENTER);
    for (size_t row = 1; row <= size.rows; row++) {
        dg_buffer_printf(&out, "\033[%zuH\033[%c", row, *lines ? 'K' : 'J');
        if (!*lines)
            break;
        dg_write_clipped(&out, lines, size.columns);
        lines += strcspn(lines, "\n");
        lines += *lines == '\n';
    }
    if (!out.failed) {
        is_entered = true;
        dg_write_waiting(STDOUT_FILENO, out.data, out.size);
    }
    dg_buffer_free(&out);
}

void dg_screen_close(struct dg_screen *screen)
{
    give_back();
    dg_watch_stop(&screen->keys);
    dg_watch_close(&screen->signals);
}

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/daemon.h"
#include "base/file.h"
#include "base/log.h"
#include "base/places.h"

#define HEADING "deskgrid-pid-1"
#define LOG_LIMIT (4 * DG_MIB)
#define POLITE_NS (30 * DG_SECOND)
#define KILLING_NS (5 * DG_SECOND)

enum {
    ANNOUNCE_FD = 3,
    PID_FILE_FD, /* the first that is opened after all others are closed */
};

struct record {
    pid_t pid;
    char release[32], setup[DG_SETUP_SIZE];
};

static bool is_awaited;

struct dg_option dg_background_option(bool *flag)
{
    return (struct dg_option){"--background",
                              .help = "return once it runs, and log to the state folder",
                              .flag = flag, .is_typed_only = true};
}

static bool has_open(pid_t pid, int pid_file_fd)
{
    char link[64];
    struct stat theirs;
    struct stat ours;

    snprintf(link, sizeof link, "/proc/%d/fd/%d", pid, PID_FILE_FD);
    return stat(link, &theirs) == 0 && fstat(pid_file_fd, &ours) == 0 &&
           theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino;
}

static int read_holder(int fd, const char *path, struct record *record, struct dg_error *error)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    char text[256] = "";
    char host[80] = "";

    if (fcntl(fd, F_GETLK, &lock) < 0 || read(fd, text, sizeof text - 1) < 0)
        return dg_error_errno(error, "cannot examine %s", path);
    if (lock.l_type == F_UNLCK)
        return 0;
    _Static_assert(DG_SETUP_SIZE == 96, "the format below has the size in it");
    sscanf(text, HEADING " %*s %79s %31s %95s", host, record->release, record->setup);

    /* Over NFS the number may be another machine's; but this one may also have been renamed. */
    if (lock.l_pid <= 0 || (strcmp(host, dg_host_name().text) != 0 && !has_open(lock.l_pid, fd)))
        return dg_error_set(error, -EREMOTE, "%s belongs to a process on %s: do this there", path,
                            *host ? host : "another machine");
    record->pid = lock.l_pid;
    return 0;
}

static int find(const char *state, struct record *record, struct dg_error *error)
{
    char path[PATH_MAX];
    int rc = dg_path_join(path, state, "pid", error);

    *record = (struct record){0};
    if (rc < 0)
        return rc;

    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? 0 : dg_error_errno(error, "cannot open %s", path);
    rc = read_holder(fd, path, record, error);
    close(fd);
    return rc;
}

pid_t dg_daemon_find(const char *state, struct dg_error *error)
{
    struct record record;
    const int rc = find(state, &record, error);

    return rc < 0 ? rc : record.pid;
}

static bool has_let_go(const char *state, pid_t pid, uint64_t patience_ns)
{
    const uint64_t deadline_ns = dg_now_ns() + patience_ns;
    const struct timespec pause = dg_timespec(5 * DG_MS);

    while (dg_daemon_find(state, NULL) == pid) {
        if (dg_now_ns() > deadline_ns)
            return false;
        nanosleep(&pause, NULL);
    }
    return true;
}

int dg_daemon_stop(const char *state, struct dg_error *error)
{
    const pid_t pid = dg_daemon_find(state, error);

    if (pid <= 0)
        return pid;
    if (kill(pid, SIGTERM) < 0 && errno != ESRCH)
        return dg_error_errno(error, "cannot stop process %d", pid);
    if (!has_let_go(state, pid, 0))
        kill(pid, SIGCONT);
    if (has_let_go(state, pid, POLITE_NS))
        return 1;
    kill(pid, SIGKILL);
    return has_let_go(state, pid, KILLING_NS)
               ? 1
               : dg_error_set(error, -ETIMEDOUT, "process %d does not end, even when killed", pid);
}

int dg_daemon_obey_stop(const char *state)
{
    struct dg_error error;
    const int rc = dg_daemon_stop(state, &error);

    if (rc < 0)
        return dg_log_error(&error);
    dg_log(rc > 0 ? "the one in %s has ended" : "none runs in the background in %s", state);
    return DG_EXIT_SUCCESS;
}

/* The descriptor stays open, and so the lock held, until the process ends. */
static int claim_pid_file(const char *state, const char *setup, struct dg_error *error)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    char path[PATH_MAX];
    const int rc = dg_path_join(path, state, "pid", error);

    if (rc < 0)
        return rc;

    const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && fcntl(fd, F_SETLK, &lock) < 0)
        return dg_error_errno(error, "cannot lock %s, which another start may have taken", path);
    if (fd < 0 || ftruncate(fd, 0) < 0 ||
        dprintf(fd, HEADING " %d %s " DG_VERSION " %s\n", getpid(), dg_host_name().text, setup) < 0)
        return dg_error_errno(error, "cannot write %s", path);
    return 0;
}

/* Nothing of the caller's stays open, or whoever reads its output would wait for ever. */
static int detach(int log_fd, int announce_fd, struct dg_error *error)
{
    const int null_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);

    if (null_fd < 0 || setsid() < 0 || dup2(null_fd, STDIN_FILENO) < 0 ||
        dup2(log_fd, STDOUT_FILENO) < 0 || dup2(log_fd, STDERR_FILENO) < 0 ||
        dup2(announce_fd, ANNOUNCE_FD) < 0 || fcntl(ANNOUNCE_FD, F_SETFD, FD_CLOEXEC) < 0)
        return dg_error_errno(error, "cannot go to the background");
    closefrom(ANNOUNCE_FD + 1);
    is_awaited = true;
    return 0;
}

void dg_daemon_announce(void)
{
    if (!is_awaited)
        return;
    is_awaited = false;
    dg_write_all(ANNOUNCE_FD, "", 1);
    close(ANNOUNCE_FD);
}

static int open_log(const char *state, char path[PATH_MAX], struct dg_error *error)
{
    char older[PATH_MAX];
    struct stat status;
    int rc;

    if ((rc = dg_state_folder_make(state, error)) < 0 ||
        (rc = dg_path_join(path, state, "log", error)) < 0 ||
        (rc = dg_path_join(older, state, "log.old", error)) < 0)
        return rc;
    if (stat(path, &status) == 0 && (size_t)status.st_size > LOG_LIMIT)
        rename(path, older);

    const int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    return fd < 0 ? dg_error_errno(error, "cannot write %s", path) : fd;
}

static void show_log(const char *path, off_t from)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    char bytes[4096];

    if (fd < 0)
        return;
    for (ssize_t size; (size = pread(fd, bytes, sizeof bytes, from)) > 0; from += size)
        dg_write_all(STDERR_FILENO, bytes, (size_t)size);
    close(fd);
}

static int await_start(pid_t child, int announce_fd, const char *log, off_t log_start)
{
    int status = 0;
    char byte;
    const bool has_started = TEMP_FAILURE_RETRY(read(announce_fd, &byte, 1)) == 1;

    close(announce_fd);
    if (!has_started)
        waitpid(child, &status, 0);
    show_log(log, log_start);
    if (has_started) {
        dg_log("running in the background as process %d; its log is %s", child, log);
        return DG_EXIT_SUCCESS;
    }
    if (WIFEXITED(status) && WEXITSTATUS(status) != 0)
        return WEXITSTATUS(status);
    dg_log("it was ended before it had started");
    return DG_EXIT_FAILURE;
}

static int spawn(const char *state, const char *setup)
{
    struct dg_error error;
    char log[PATH_MAX];
    int ends[2];
    const int log_fd = open_log(state, log, &error);

    if (log_fd < 0)
        return dg_log_error(&error);

    const off_t log_start = lseek(log_fd, 0, SEEK_END);
    const pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        dg_error_errno(&error, "cannot start a process");
        close(log_fd);
        return dg_log_error(&error);
    }
    if (child == 0)
        return detach(log_fd, ends[1], &error) < 0 || claim_pid_file(state, setup, &error) < 0
                   ? dg_log_error(&error)
                   : DG_OPTIONS_GO_ON;
    close(log_fd);
    close(ends[1]);
    return await_start(child, ends[0], log, log_start);
}

int dg_daemon_start(const char *state, const char *setup)
{
    struct record record;
    struct dg_error error;

    if (find(state, &record, &error) < 0)
        return dg_log_error(&error);
    if (record.pid > 0 && strcmp(record.release, DG_VERSION) == 0 &&
        strcmp(record.setup, setup) == 0) {
        dg_log("already running in the background as process %d; its log is %s/log", record.pid,
               state);
        return DG_EXIT_SUCCESS;
    }
    if (record.pid > 0)
        dg_log("stopping process %d, which has other settings or is of another release",
               record.pid);
    return dg_daemon_stop(state, &error) < 0 ? dg_log_error(&error) : spawn(state, setup);
}

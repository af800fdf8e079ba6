#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/daemon.h"
#include "base/log.h"
#include "base/shell.h"
#include "commands/local_pool.h"

#define NO_PROGRAM "cannot run %s, which belongs beside deskgrid"

enum {
    FIXED_WORDS = 6,
    WORD_LIMIT = 24,
};

static int locate_part(struct dg_local_part *part, const char *folder, const char *role,
                       struct dg_error *error)
{
    char name[32];
    const int rc = dg_path_join(part->state, folder, role, error);

    part->role = role;
    snprintf(name, sizeof name, "%s.conf", role);
    return rc < 0 ? rc : dg_path_join(part->config, folder, name, error);
}

/* The paths are shown for pasting, and are part of the parts' settings, so each has one spelling.
 */
static int make_absolute(char path[PATH_MAX], const char *folder, struct dg_error *error)
{
    return realpath(folder, path) ? 0 : dg_error_errno(error, "there is no pool in %s", folder);
}

int dg_local_pool_locate(struct dg_local_pool *pool, const char *folder, struct dg_error *error)
{
    int rc;

    if ((rc = make_absolute(pool->folder, folder, error)) < 0 ||
        (rc = locate_part(&pool->master, pool->folder, "master", error)) < 0 ||
        (rc = locate_part(&pool->slave, pool->folder, "slave", error)) < 0)
        return rc;
    return dg_path_join(pool->admin_home, pool->master.state, "admin", error);
}

/* The one beside this program, so that the releases match; else its bare name, for the PATH. */
static void find_program(char path[PATH_MAX], const char *role)
{
    char self[PATH_MAX] = "";
    const bool is_known = readlink("/proc/self/exe", self, sizeof self - 1) > 0;

    snprintf(path, PATH_MAX, "%.*sdeskgrid-%s", (int)(dg_path_name(self) - self), self, role);
    if (!is_known || access(path, X_OK) < 0)
        snprintf(path, PATH_MAX, "deskgrid-%s", role);
}

static bool is_on_path(const char *name)
{
    char path[PATH_MAX];

    for (const char *rest = getenv("PATH"); rest && *rest; rest += strspn(rest, ":")) {
        const size_t size = strcspn(rest, ":");

        if (snprintf(path, sizeof path, "%.*s/%s", (int)size, rest, name) < PATH_MAX &&
            access(path, X_OK) == 0)
            return true;
        rest += size;
    }
    return false;
}

void dg_local_slave_command(struct dg_buffer *out)
{
    char path[PATH_MAX];

    find_program(path, "slave");
    dg_append_shell_word(out, is_on_path(dg_path_name(path)) ? dg_path_name(path) : path);
}

int dg_local_master_exec(const char *const *words, struct dg_error *error)
{
    char program[PATH_MAX];
    const char *arguments[WORD_LIMIT] = {program};

    for (size_t count = 1; *words && count + 1 < WORD_LIMIT; count++)
        arguments[count] = *words++;
    find_program(program, "master");
    execvp(program, (char *const *)arguments);
    return dg_error_errno(error, NO_PROGRAM, program);
}

/* Returns its exit status, and gathers what it says. */
static int run(const char *const *arguments, struct dg_buffer *said, struct dg_error *error)
{
    posix_spawn_file_actions_t actions;
    char bytes[4096];
    int status = 0;
    int ends[2];
    pid_t pid;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return dg_error_errno(error, "cannot make a pipe");
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);

    const int cause =
        posix_spawnp(&pid, *arguments, &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(ends[0], bytes, sizeof bytes))) > 0;)
        dg_buffer_append(said, bytes, (size_t)size);
    close(ends[0]);
    errno = cause;
    if (cause != 0 || waitpid(pid, &status, 0) < 0)
        return dg_error_errno(error, NO_PROGRAM, *arguments);
    return WIFEXITED(status) ? WEXITSTATUS(status) : DG_EXIT_FAILURE;
}

static void pass_on(char *said, bool only_warnings)
{
    for (char *line; (line = strsep(&said, "\n"));)
        if (*line && (!only_warnings || strstr(line, ": warning: ")))
            fprintf(stderr, "%s\n", line);
}

int dg_local_part_start(const struct dg_local_part *part, const char *const *words,
                        struct dg_error *error)
{
    char program[PATH_MAX];
    const char *arguments[WORD_LIMIT] = {program,     "--background", "--state",
                                         part->state, "--config",     part->config};
    const pid_t before = dg_daemon_find(part->state, NULL);
    struct dg_buffer said = {0};

    for (size_t count = FIXED_WORDS; *words && count + 1 < WORD_LIMIT; count++)
        arguments[count] = *words++;
    find_program(program, part->role);

    const int status = run(arguments, &said, error);
    pass_on(said.data, status == DG_EXIT_SUCCESS);
    dg_buffer_free(&said);
    if (status > 0)
        return dg_error_set(error, status == DG_EXIT_BAD_INPUT ? -EINVAL : -ECHILD,
                            "the %s has not started with these settings", part->role);
    return status < 0 ? status : dg_daemon_find(part->state, NULL) != before;
}

#include "query.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static bool spawn(const char *const *words, int output_fd, pid_t *pid)
{
    posix_spawn_file_actions_t actions;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    /* A loader that fails says so, and there may be no /dev/null. */
    posix_spawn_file_actions_addclose(&actions, STDERR_FILENO);

    const int rc = posix_spawnp(pid, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return rc == 0;
}

bool dg_query(const char *const *words, char *answer, size_t capacity)
{
    size_t size = 0;
    int ends[2];
    pid_t pid;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return false;

    const bool has_started = spawn(words, ends[1], &pid);
    close(ends[1]);
    for (ssize_t more = 1; more > 0; size += more > 0 ? (size_t)more : 0)
        more = TEMP_FAILURE_RETRY(read(ends[0], answer + size, capacity - 1 - size));
    close(ends[0]);
    answer[size] = '\0';
    if (has_started)
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    return size > 0;
}

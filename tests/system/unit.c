/* A library task for the tests. Its first argument has a letter for each task, from 0 on, that says
 * what the task does. With no argument it does nothing. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <deskgrid/checkpoint.h>
#include <deskgrid/task.h>

static int write_file(const char *path)
{
    FILE *file = fopen(path, "wx");

    return file && fputs(getenv("DESKGRID_TASK"), file) >= 0 && fclose(file) == 0 ? 0 : 1;
}

static int leave_a_daemon(void)
{
    const pid_t pid = fork();

    if (pid == 0) {
        setsid();
        for (;;)
            pause();
    }
    printf("pid %d\n", pid);
    return 0;
}

static int wait_for_a_child_that_returns(void)
{
    const pid_t pid = fork();
    int status;

    if (pid == 0)
        return 9;
    return waitpid(pid, &status, 0) == pid && WEXITSTATUS(status) == 9 ? 0 : 1;
}

static _Noreturn void write_to_every_descriptor(void)
{
    static const char zeros[16];

    for (;;)
        for (int fd = STDERR_FILENO + 1; fd < 256; fd++)
            if (write(fd, zeros, sizeof zeros) > 0)
                usleep(1000);
}

/* Fails until it finds its own checkpoint. */
static int resume(void)
{
    if (chdir(dg_checkpoint_folder()) < 0 || access("state", F_OK) == 0)
        return 0;
    return write_file("state") == 0 && dg_checkpoint_commit(NULL) == 0 ? 3 : 4;
}

int dg_task_run(const struct dg_task *task)
{
    if (task->argc < 2 || task->index >= strlen(task->argv[1]))
        return 0;
    switch (task->argv[1][task->index]) {
    case 'c':
        return raise(SIGKILL);
    case 'd':
        return leave_a_daemon();
    case 'e':
        exit(5);
    case 'f':
        return write_file("out");
    case 'h':
        return pause();
    case 'k':
        return wait_for_a_child_that_returns();
    case 'r':
        return resume();
    case 's':
        return 7;
    case 'w':
        write_to_every_descriptor();
    default:
        printf("task %u %s in %d\n", task->index, task->argv[task->argc - 1], getpid());
        fprintf(stderr, "error %u\n", task->index);
        return 0;
    }
}

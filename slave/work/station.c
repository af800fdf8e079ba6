#include "work/station.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work/invocation.h"
#include "work/program.h"
#include "work/runtime.h"

#define SHELL "/bin/sh"
#define FULL_DISK DG_MIB
#define SCARCE_DISK (1024 * DG_MIB)

void dg_station_init(struct dg_station *station, struct dg_keeper *keeper, unsigned number,
                     enum dg_holdback holdback)
{
    *station = (struct dg_station){
        .keeper = keeper,
        .commits = {keeper, .workspace = &station->workspace},
        .output = {{&keeper->window, false, .holdback = holdback},
                   {&keeper->window, true, .holdback = holdback}},
        .number = number,
        .output_fds = {-1, -1},
    };
}

static int open_workspace(struct dg_station *station, struct dg_error *error)
{
    struct dg_keeper *keeper = station->keeper;
    const struct dg_workspace *twin = station->workspace.twin;
    char path[PATH_MAX];
    int rc;

    if ((rc = dg_keeper_furnish(keeper, error)) < 0 ||
        (rc = dg_workspace_folder(path, keeper->site->folder, station->number, error)) < 0 ||
        (rc = dg_workspace_open(&station->workspace, path, keeper->site->cache, keeper->spec,
                                error)) < 0)
        return rc;
    station->workspace.twin = twin;
    station->folder = dg_arena_printf(&station->arena, "%s/" DG_WORK_FOLDER, path);
    return dg_cell_open(&station->cell, keeper->sandbox, path, error);
}

static int set_up(struct dg_station *station, struct dg_error *error)
{
    const char *program = station->keeper->spec->command.program;
    const int rc = station->keeper->site->folder ? open_workspace(station, error) : 0;
    char found[PATH_MAX];

    if (rc < 0)
        return rc;
    station->settings =
        dg_invocation_settings(station->keeper, station->workspace.path, &station->arena);
    if (strchr(program, '/'))
        station->program = program;
    else if (dg_program_find(program, found))
        station->program = dg_arena_text(&station->arena, found);
    else
        station->program = ""; /* which exec does not find either */
    return station->arena.failed ? dg_error_no_memory(error) : 0;
}

int dg_station_prepare(struct dg_station *station, const struct dg_assignment *assignment,
                       struct dg_error *error)
{
    int rc = station->program ? 0 : set_up(station, error);

    if (rc < 0 || (station->folder &&
                   ((rc = dg_workspace_refresh(&station->workspace, error)) < 0 ||
                    (rc = dg_workspace_assign(&station->workspace, assignment, error)) < 0 ||
                    (rc = dg_commits_begin(&station->commits, assignment, error)) < 0)))
        return rc;
    station->unit = assignment->unit;
    for (size_t i = 0; i < DG_LENGTH(station->output); i++)
        dg_output_pipe_begin(&station->output[i], assignment->unit);
    return 0;
}

/* Pipes serve one task after another, so a flag that the last has set is cleared. */
static int open_pipes(struct dg_station *station, struct dg_error *error)
{
    for (size_t i = 0; i < DG_LENGTH(station->output); i++) {
        if (station->output_fds[i] >= 0)
            fcntl(station->output_fds[i], F_SETFL, 0);
        else if ((station->output_fds[i] = dg_output_pipe_open(&station->output[i])) < 0)
            return dg_error_errno(error, "cannot make pipes");
    }
    return 0;
}

static void read_head(const struct dg_station *station, struct dg_program_head *head)
{
    char path[PATH_MAX];
    const bool is_sent = station->folder && *station->program && *station->program != '/' &&
                         dg_path_join(path, station->folder, station->program, NULL) == 0;

    dg_program_read_head(head, AT_FDCWD, is_sent ? path : station->program);
}

static int start_process(struct dg_station *station, struct dg_process process, int *refusal,
                         struct dg_error *error)
{
    struct dg_arena arena = {0};

    if (station->folder)
        dg_runtime_adapt(&process, station->keeper->site->folder, &arena);

    const int rc = arena.failed ? dg_error_no_memory(error)
                                : dg_process_start(&process, &station->pid, refusal, error);
    dg_arena_free(&arena);
    return rc;
}

/* `arguments` has a free place before the program's name, for a shell. */
static int start_program(struct dg_station *station, struct dg_process process,
                         const char **arguments, struct dg_mishap *mishap)
{
    const char *name = station->keeper->spec->command.program;
    struct dg_program_head head;
    int refusal = 0;

    arguments[1] = name;
    process.path = station->program;
    process.arguments = arguments + 1;

    int rc = start_process(station, process, &refusal, &mishap->why);
    if (rc < 0 || refusal == 0)
        return rc;
    read_head(station, &head);
    if (refusal == ENOEXEC && dg_program_is_script(&head)) {
        process.path = arguments[0] = SHELL;
        arguments[1] = station->program;
        process.arguments = arguments;
        station->pid = 0; /* that child is reaped like any orphan */
        rc = start_process(station, process, &refusal, &mishap->why);
    }
    if (rc == 0 && refusal != 0)
        mishap->outcome = dg_program_explain_refusal(name, &head, refusal, &mishap->why)
                              ? DG_OUTCOME_UNLOADABLE
                              : DG_OUTCOME_FAILED;
    return rc;
}

static int start_worker(struct dg_station *station, struct dg_process process,
                        struct dg_mishap *mishap)
{
    char path[PATH_MAX];
    int rc = dg_path_join(path, station->keeper->site->folder, dg_runtime_worker, &mishap->why);
    int refusal = 0;

    process.path = path;
    if (rc < 0 || (rc = start_process(station, process, &refusal, &mishap->why)) < 0)
        return rc;
    if (refusal != 0) {
        dg_program_explain_refusal(DG_WORKER_NAME, &(struct dg_program_head){0}, refusal,
                                   &mishap->why);
        mishap->outcome = DG_OUTCOME_UNLOADABLE;
    }
    return 0;
}

int dg_station_start(struct dg_station *station, const struct dg_start_options *options,
                     struct dg_mishap *mishap)
{
    struct dg_keeper *keeper = station->keeper;
    struct dg_arena arena = {0};
    int rc = open_pipes(station, &mishap->why);
    const char **arguments = dg_invocation_expand(keeper, &keeper->spec->command.arguments, 2,
                                                  station->unit.task, &arena);
    const struct dg_process process = {
        .arguments = options->worker,
        .environment =
            dg_invocation_environment(&station->settings, station->unit, options->link_fd, &arena),
        .folder = station->folder,
        .cell = station->cell,
        .standard_fds = {options->input_fd, station->output_fds[0], station->output_fds[1]},
        .inherited_fds = options->inherited_fds,
        .inherited_count = options->inherited_count,
    };

    if (rc == 0 && arena.failed)
        rc = dg_error_no_memory(&mishap->why);
    else if (rc == 0 && options->worker)
        rc = start_worker(station, process, mishap);
    else if (rc == 0)
        rc = start_program(station, process, arguments, mishap);
    dg_arena_free(&arena);
    return rc;
}

void dg_station_seal(struct dg_station *station)
{
    for (size_t i = 0; i < DG_LENGTH(station->output); i++) {
        if (station->output_fds[i] >= 0)
            close(station->output_fds[i]);
        station->output_fds[i] = -1;
    }
}

bool dg_station_has_writer(const struct dg_station *station)
{
    return dg_output_pipe_has_writer(&station->output[0]) ||
           dg_output_pipe_has_writer(&station->output[1]);
}

/* Many programs remove what they have written when they find the disk full, but they say so. */
bool dg_station_has_run_out_of_disk(struct dg_station *station)
{
    struct statvfs disk;

    if (!station->folder || fstatvfs(station->workspace.fd, &disk) < 0)
        return false;
    dg_output_pipe_drain(&station->output[1]);

    const uint64_t least = station->output[1].tells_of_full_disk ? SCARCE_DISK : FULL_DISK;
    return (disk.f_blocks > 0 && (uint64_t)disk.f_bavail * disk.f_frsize < least) ||
           (disk.f_files > 0 && disk.f_favail == 0);
}

void dg_station_review(struct dg_station *station, int status, struct dg_mishap *mishap)
{
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    const char *broken = dg_cell_finish(station->cell, signal);
    struct dg_program_head head;

    if (mishap->outcome != DG_OUTCOME_EXITED)
        return;
    if (broken) {
        mishap->outcome = DG_OUTCOME_FAILED;
        dg_error_set(&mishap->why, -EDQUOT, "%s", broken);
    } else if (dg_cell_was_oom_killed(station->cell, signal)) {
        mishap->outcome = DG_OUTCOME_FAULT;
        dg_error_set(&mishap->why, -ENOMEM, "was killed as the machine ran out of memory");
    } else if (status != 0 && dg_station_has_run_out_of_disk(station)) {
        mishap->outcome = DG_OUTCOME_FAULT;
        dg_error_set(&mishap->why, -ENOSPC, DG_FULL_DISK_TEXT);
    } else if (WIFEXITED(status) && WEXITSTATUS(status) != 0) {
        dg_output_pipe_drain(&station->output[1]);
        read_head(station, &head);
        if (dg_program_explain_exit(station->keeper->spec->command.program, &head,
                                    WEXITSTATUS(status), station->output[1].first, &mishap->why))
            mishap->outcome = DG_OUTCOME_UNLOADABLE;
    }
}

int dg_station_collect(struct dg_station *station, struct dg_harvest *harvest,
                       struct dg_error *error)
{
    struct dg_keeper *keeper = station->keeper;
    const struct dg_texts *globs = &keeper->spec->outputs;

    if (!station->folder || globs->count == 0)
        return 0;

    const struct dg_harvest_plan plan = {
        &station->workspace,
        keeper->site->folder,
        DG_WORK_FOLDER,
        {dg_invocation_expand(keeper, globs, 0, station->unit.task, &harvest->arena), globs->count},
        {.unit = station->unit},
        .is_in_use = station->pid != 0,
    };
    return harvest->arena.failed ? dg_error_no_memory(error) : dg_harvest(harvest, &plan, error);
}

void dg_station_close(struct dg_station *station)
{
    dg_station_seal(station);
    for (size_t i = 0; i < DG_LENGTH(station->output); i++)
        dg_output_pipe_close(&station->output[i]);
    dg_commits_close(&station->commits);
    dg_cell_close(station->cell);
    dg_workspace_close(&station->workspace);
    dg_arena_free(&station->arena);
}

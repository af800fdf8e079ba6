#include "protocol/rules.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/prose.h"
#include "base/text.h"
#include "base/tree.h"
#include "protocol/array.h"
#include "protocol/hash.h"

static bool is_printable(const char *text)
{
    char copy[DG_NAME_LIMIT + 1];

    memcpy(copy, text, strlen(text) + 1);
    dg_text_make_printable(copy);
    return strcmp(copy, text) == 0;
}

int dg_check_name(const char *name, struct dg_error *error)
{
    if (*name && strlen(name) <= DG_NAME_LIMIT && is_printable(name))
        return 0;
    return dg_error_set(error, -EINVAL,
                        "a name has 1 to %d bytes of UTF-8, without control characters",
                        DG_NAME_LIMIT);
}

int dg_check_files(const struct dg_files *files, struct dg_error *error)
{
    if (files->count > DG_FILE_LIMIT)
        return dg_error_set(error, -EINVAL, "there are more than %d files: pack them in an archive",
                            DG_FILE_LIMIT);
    for (size_t i = 0; i < files->count; i++) {
        const struct dg_file *file = &files->items[i];

        if (strlen(file->path) > DG_JOB_PATH_LIMIT)
            return dg_error_set(
                error, -EINVAL,
                "the path %.100s... is longer than %d bytes: pack its folder in an archive",
                file->path, DG_JOB_PATH_LIMIT);
        if (!dg_path_is_confined(file->path))
            return dg_error_set(error, -EINVAL, "the path %s leaves the job's folder", file->path);
        if (file->hash && !dg_hash_is_valid(file->hash))
            return dg_error_set(error, -EINVAL, "%s has a malformed hash", file->path);
    }
    return 0;
}

static int check_lengths(const struct dg_texts *words, const char *what, struct dg_error *error)
{
    for (size_t i = 0; i < words->count; i++)
        if (strlen(words->items[i]) > DG_LINE_LIMIT)
            return dg_error_set(error, -EINVAL,
                                "the %s \"%.20s...\" has more than %d bytes, which Linux passes to "
                                "no program: send it as a file",
                                what, words->items[i], DG_LINE_LIMIT);
    return 0;
}

static int check_words(const struct dg_job_spec *spec, struct dg_error *error)
{
    for (size_t i = 0; i < spec->environment.count; i++) {
        const char *setting = spec->environment.items[i];

        if (*setting == '=' || !strchr(setting, '='))
            return dg_error_set(error, -EINVAL, "the variable \"%s\" is not NAME=VALUE", setting);
    }
    for (size_t i = 0; i < spec->outputs.count; i++)
        if (!dg_path_is_confined(spec->outputs.items[i]))
            return dg_error_set(error, -EINVAL,
                                "the output \"%s\" is not inside the job's folder: give a relative "
                                "path without \"..\"",
                                spec->outputs.items[i]);
    return check_lengths(&spec->environment, "variable", error);
}

static int check_program(const struct dg_command *command, const struct dg_files *files,
                         const struct dg_files *libraries, struct dg_error *error)
{
    if (!*command->program)
        return dg_error_set(error, -EINVAL, "the program's name is empty");

    int rc = command->library ? 0 : check_lengths(&command->arguments, "argument", error);
    if (rc == 0)
        rc = dg_check_files(files, error);
    return rc < 0 ? rc : dg_check_files(libraries, error);
}

static int check_shape(const struct dg_job_spec *spec, struct dg_error *error)
{
    struct dg_array array;

    if (spec->mpi.ranks > DG_RANK_LIMIT)
        return dg_error_set(error, -EINVAL, "a job has 1 to %d ranks", DG_RANK_LIMIT);
    if (spec->mpi.ranks > 0 && (spec->array.tasks || spec->array.lines || spec->command.library))
        return dg_error_set(error, -EINVAL,
                            "an MPI job cannot also be an array or a library: submit one job for "
                            "each");
    if (spec->hosts.count > 0 && spec->hosts.count != spec->mpi.ranks)
        return dg_error_set(error, -EINVAL, "a job names a host for each of its ranks, or none");
    if (!spec->array.tasks)
        return 0;

    const int rc = dg_array_parse(&array, spec->array.tasks, error);
    if (rc == 0)
        dg_array_free(&array);
    return rc;
}

static int check_reservation(const struct dg_job_spec *spec, struct dg_error *error)
{
    const struct dg_needs *needs = &spec->needs;
    const unsigned ranks = spec->mpi.ranks;

    if (ranks == 0 && needs->ranks.count + needs->links.count > 0)
        return dg_error_set(
            error, -EINVAL,
            "only an MPI job has needs of ranks and links: say how many ranks it has");
    if (dg_spec_reserves(spec) && (ranks > DG_RESERVED_RANK_LIMIT || spec->hosts.count > 0))
        return dg_error_set(
            error, -EINVAL,
            "a job that needs a speed or a bandwidth has at most %d ranks, and names no hosts: "
            "pick its slaves by a label instead",
            DG_RESERVED_RANK_LIMIT);
    for (size_t i = 0; i < needs->ranks.count; i++)
        if (needs->ranks.items[i].number >= ranks)
            return dg_error_set(error, -EINVAL,
                                "it needs a speed for rank %u, but has the ranks 0 to %u",
                                needs->ranks.items[i].number, ranks - 1);
    for (size_t i = 0; i < needs->links.count; i++) {
        const struct dg_link_need *link = &needs->links.items[i];

        if (link->from >= ranks || link->to >= ranks || link->from == link->to)
            return dg_error_set(
                error, -EINVAL,
                "it needs a link from %u to %u, but a link joins two of the ranks 0 to %u",
                link->from, link->to, ranks - 1);
    }
    return 0;
}

static int check_limits(const struct dg_job_spec *spec, struct dg_error *error)
{
    const struct {
        size_t value, limit;
        const char *what; /* with the remedy */
    } amounts[] = {
        {spec->name ? strlen(spec->name) : 0, DG_JOB_NAME_LIMIT, "bytes in its name: shorten it"},
        {spec->plan ? strlen(spec->plan) : 0, DG_PLAN_LIMIT,
         "bytes in its plan: leave out its lightest links"},
        {spec->needs.cores, DG_SLOT_LIMIT,
         "cores for a task: ask for fewer, or make it an MPI job"},
        {spec->retries, DG_RETRY_LIMIT,
         "retries: ask for fewer, and use 'deskgrid retry' for more"},
        {spec->warning_s, DG_WARNING_LIMIT_S,
         "seconds of warning: ask for less, and commit checkpoints as it runs"},
        {spec->variants.count, DG_LIST_LIMIT, "platforms: split it"},
        {spec->needs.labels.count, DG_LIST_LIMIT, "labels: name fewer"},
        {spec->needs.software.count, DG_LIST_LIMIT,
         "programs that it needs: have a label stand for them"},
        {spec->after.count, DG_LIST_LIMIT,
         "jobs to run after: put a job between that runs after some of them"},
    };

    for (size_t i = 0; i < DG_LENGTH(amounts); i++)
        if (amounts[i].value > amounts[i].limit)
            return dg_error_set(error, -EINVAL, "a job has at most %zu %s", amounts[i].limit,
                                amounts[i].what);
    if (spec->priority < -DG_PRIORITY_LIMIT || spec->priority > DG_PRIORITY_LIMIT)
        return dg_error_set(error, -EINVAL, "a priority is from -%d to %d", DG_PRIORITY_LIMIT,
                            DG_PRIORITY_LIMIT);
    return 0;
}

int dg_check_job(const struct dg_job_spec *spec, struct dg_error *error)
{
    int rc;

    if ((rc = check_shape(spec, error)) < 0 || (rc = check_limits(spec, error)) < 0 ||
        (rc = check_reservation(spec, error)) < 0 || (rc = check_words(spec, error)) < 0 ||
        (rc = check_program(&spec->command, &spec->files, &spec->libraries, error)) < 0)
        return rc;
    for (size_t i = 0; i < spec->variants.count && rc == 0; i++) {
        const struct dg_variant *variant = &spec->variants.items[i];

        rc = check_program(&variant->command, &variant->files, &variant->libraries, error);
    }
    return rc < 0 ? rc : dg_check_files(&spec->task_files, error);
}

bool dg_output_matches(const char *glob, const char *path)
{
    return strcmp(glob, DG_EVERYTHING) == 0 ||
           fnmatch(glob, path, FNM_PATHNAME | FNM_PERIOD | FNM_LEADING_DIR) == 0;
}

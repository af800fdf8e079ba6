#include "protocol/spec.h"

#include "postoffice/names.h"
#include "protocol/schema_table.h"

/* clang-format off */
const struct dg_schema dg_file_schema = SCHEMA(dg_file,
    TEXT(dg_file, path),
    OPTIONAL_TEXT(dg_file, hash),
    SPARSE_NUMBER(dg_file, size),
    FLAG(dg_file, executable),
    SPARSE_NUMBER(dg_file, rank));

static const struct dg_schema command = SCHEMA(dg_command,
    TEXT(dg_command, program),
    FLAG(dg_command, library),
    TEXTS(dg_command, arguments, "arg"));

static const struct dg_schema variant = SCHEMA(dg_variant,
    OPTIONAL_TEXT(dg_variant, os),
    OPTIONAL_TEXT(dg_variant, arch),
    RECORD(dg_variant, command, "command", command),
    RECORDS(dg_variant, files, "file", dg_file_schema),
    RECORDS(dg_variant, libraries, "library", dg_file_schema));

static const struct dg_schema gang_size = SCHEMA(dg_gang_size,
    NUMBER(dg_gang_size, ranks));

static const struct dg_schema task_source = SCHEMA(dg_task_source,
    OPTIONAL_TEXT(dg_task_source, tasks),
    OPTIONAL_TEXT(dg_task_source, lines));

static const struct dg_schema rank_need = SCHEMA(dg_rank_need,
    NUMBER(dg_rank_need, number),
    NUMBER(dg_rank_need, speed));

static const struct dg_schema link_need = SCHEMA(dg_link_need,
    NUMBER(dg_link_need, from),
    NUMBER(dg_link_need, to),
    NUMBER(dg_link_need, kb_per_s));

static const struct dg_schema needs = SCHEMA(dg_needs,
    SPARSE_NUMBER(dg_needs, cores),
    SPARSE_NUMBER(dg_needs, memory),
    SPARSE_NUMBER(dg_needs, disk),
    OPTIONAL_TEXT(dg_needs, os),
    OPTIONAL_TEXT(dg_needs, arch),
    SPARSE_NUMBER(dg_needs, speed),
    SPARSE_NUMBER(dg_needs, kb_per_s),
    RECORDS(dg_needs, ranks, "rank-need", rank_need),
    RECORDS(dg_needs, links, "link-need", link_need),
    TEXTS(dg_needs, software, "software"),
    TEXTS(dg_needs, labels, "label"));

static const struct dg_schema dependency = SCHEMA(dg_dependency,
    NUMBER(dg_dependency, job));

const struct dg_schema dg_job_spec_schema = SCHEMA(dg_job_spec,
    OPTIONAL_TEXT(dg_job_spec, name),
    OPTIONAL_TEXT(dg_job_spec, placement),
    OPTIONAL_TEXT(dg_job_spec, plan),
    CHOICE(dg_job_spec, transport, dg_transport_names),
    CHOICE(dg_job_spec, compression, dg_compression_names),
    FLAG(dg_job_spec, interactive),
    SIGNED(dg_job_spec, priority),
    SPARSE_NUMBER(dg_job_spec, retries),
    SPARSE_NUMBER(dg_job_spec, time_limit_ms),
    FLAG(dg_job_spec, adaptive_limit),
    FLAG(dg_job_spec, speculate),
    FLAG(dg_job_spec, restart),
    SPARSE_NUMBER(dg_job_spec, warning_s),
    SPARSE_NUMBER(dg_job_spec, expiry_ms),
    OPTIONAL_TEXT(dg_job_spec, origin),
    RECORD(dg_job_spec, command, "command", command),
    RECORDS(dg_job_spec, variants, "variant", variant),
    OPTIONAL_RECORD(dg_job_spec, mpi, "mpi", gang_size),
    TEXTS(dg_job_spec, hosts, "host"),
    OPTIONAL_RECORD(dg_job_spec, array, "array", task_source),
    OPTIONAL_RECORD(dg_job_spec, needs, "needs", needs),
    RECORDS(dg_job_spec, after, "after", dependency),
    TEXTS(dg_job_spec, environment, "env"),
    TEXTS(dg_job_spec, outputs, "output"),
    RECORDS(dg_job_spec, files, "file", dg_file_schema),
    RECORDS(dg_job_spec, task_files, "task-file", dg_file_schema),
    RECORDS(dg_job_spec, libraries, "library", dg_file_schema));
/* clang-format on */

/* Returns the file at that place in the list, or else takes the list's length off the place. */
static const struct dg_file *pick(const struct dg_files *files, size_t *place)
{
    if (*place < files->count)
        return &files->items[*place];
    *place -= files->count;
    return NULL;
}

const struct dg_file *dg_spec_file(const struct dg_job_spec *spec, size_t place)
{
    const struct dg_file *file;

    if ((file = pick(&spec->files, &place)) || (file = pick(&spec->libraries, &place)) ||
        (file = pick(&spec->task_files, &place)))
        return file;
    for (size_t i = 0; i < spec->variants.count; i++)
        if ((file = pick(&spec->variants.items[i].files, &place)) ||
            (file = pick(&spec->variants.items[i].libraries, &place)))
            return file;
    return NULL;
}

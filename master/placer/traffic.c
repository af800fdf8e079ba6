#include "placer/traffic.h"

#include <inttypes.h>
#include <string.h>

#include "base/tree.h"
#include "scheduler/gang.h"

enum {
    LINK_LIMIT = 32768,       /* in one plan */
    ARGUMENTS_LOOKED_UP = 16, /* among the job's files */
};

/* With the NUL, so that words do not run together. */
static void add_word(crypto_generichash_state *state, const char *word)
{
    crypto_generichash_update(state, (const unsigned char *)word, strlen(word) + 1);
}

/* NULL unless the word names a file that is sent along. */
static const char *hash_of(const struct dg_files *files, const char *word)
{
    word += strncmp(word, "./", 2) == 0 ? 2 : 0;
    for (size_t i = 0; i < files->count; i++)
        if (strcmp(files->items[i].path, word) == 0)
            return files->items[i].hash;
    return NULL;
}

static bool is_number(const char *word)
{
    return word[strspn(word, "0123456789+-.eE")] == '\0' && strpbrk(word, "0123456789");
}

void dg_identify_program(const struct dg_job_spec *spec, const char *user,
                         struct dg_program_key *key)
{
    const struct dg_variant own = {
        .arch = spec->needs.arch, .command = spec->command, .files = spec->files};
    const struct dg_variant *first = spec->variants.count > 0 ? spec->variants.items : &own;
    const struct dg_texts *arguments = &first->command.arguments;
    const char *path = first->command.program;
    const char *hash = strchr(path, '/') ? hash_of(&first->files, path) : NULL;
    const bool is_binary = hash && first->arch;
    crypto_generichash_state contents, command, program;

    dg_hash_start(&program);
    contents = program;
    add_word(&contents, hash ? hash : path);
    add_word(&program, dg_path_name(path));
    command = program;
    for (size_t i = 0; i < arguments->count; i++) {
        const char *word = arguments->items[i];

        add_word(&command, word);
        if (is_binary || is_number(word))
            continue;
        hash = i < ARGUMENTS_LOOKED_UP ? hash_of(&spec->files, word) : NULL;
        add_word(&contents, hash ? hash : word);
        add_word(&program, word);
    }
    *key = (struct dg_program_key){.user = user, .ranks = spec->mpi.ranks};
    dg_hash_finish(&contents, key->contents);
    dg_hash_finish(&command, key->command);
    dg_hash_finish(&program, key->program);
}

static void write_plan(const struct dg_job *job, struct dg_buffer *text)
{
    const unsigned ranks = job->spec->mpi.ranks;

    for (unsigned rank = 0; rank < ranks; rank++) {
        const struct dg_flows *flows = &job->gang->ranks[rank].flows;

        for (size_t i = 0; i < DG_MIN(flows->count, LINK_LIMIT / ranks); i++) {
            const struct dg_flow *flow = &flows->items[i];

            if (flow->peer < ranks && flow->peer != rank)
                dg_buffer_printf(text, "%u -> %u %" PRIu64 " bytes=%" PRIu64 "\n", rank, flow->peer,
                                 flow->messages, flow->bytes);
        }
    }
}

void dg_record_traffic(struct dg_store *store, const struct dg_job *job)
{
    struct dg_program_key key;
    struct dg_buffer text = {0};

    if (job->gang && job->gang->ranks)
        write_plan(job, &text);
    if (text.size > 0 && !text.failed) {
        dg_identify_program(job->spec, job->account->user, &key);
        dg_store_save_plan(store, &key, (struct dg_recorded_plan){text.data, job->id},
                           job->state == DG_JOB_DONE);
    }
    dg_buffer_free(&text);
}

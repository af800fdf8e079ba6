#include "shares/journal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "protocol/hash.h"

struct shelved {
    struct dg_list node;  /* among its entry's */
    struct dg_list twins; /* a ring of all with this hash */
    struct dg_shelf_mark mark;
    const char *hash;
};

void dg_journal_init(struct dg_journal *journal, const char *job_folder)
{
    *journal = (struct dg_journal){.job_folder = job_folder};
    dg_list_init(&journal->entries);
}

static void index_files(struct dg_journal *journal, struct dg_entry *entry,
                        const struct dg_files *files, unsigned attempt, unsigned checkpoint)
{
    struct dg_arena *arena = &entry->message.arena;
    struct shelved *items =
        files->count ? dg_arena_array(arena, files->count, sizeof *items) : NULL;

    for (size_t i = 0; items && i < files->count; i++) {
        const struct dg_file *file = &files->items[i];
        const uint64_t key = dg_hash_key(file->hash);
        struct shelved *twin = dg_map_get(&journal->shelf, key);

        items[i] =
            (struct shelved){.mark = {{file->rank, attempt}, checkpoint}, .hash = file->hash};
        dg_list_init(&items[i].twins);
        dg_list_append(&entry->files, &items[i].node);
        if (twin)
            dg_list_append(&twin->twins, &items[i].twins);
        else
            arena->failed |= dg_map_put(&journal->shelf, key, &items[i]) < 0;
    }
}

static void index_message(struct dg_journal *journal, struct dg_entry *entry)
{
    const struct dg_message *message = &entry->message;

    if (message->type == DG_MSG_FINISHED)
        index_files(journal, entry, &message->finished.outputs, message->attempt, 0);
    if (message->type == DG_MSG_CHECKPOINT)
        index_files(journal, entry, &message->checkpoint.files, message->attempt,
                    message->checkpoint.number);
    for (size_t i = 0; message->type == DG_MSG_RESULTS && i < message->results.results.count; i++) {
        const struct dg_result *result = &message->results.results.items[i];

        index_files(journal, entry, &result->outputs, result->attempt, 0);
    }
}

struct dg_entry *dg_journal_add(struct dg_journal *journal, struct dg_message *message,
                                unsigned keeper, size_t weight)
{
    struct dg_entry *entry = malloc(sizeof *entry + message->payload_size);

    if (!entry)
        return NULL;
    *entry = (struct dg_entry){.keeper = keeper, .weight = weight};
    dg_message_keep(&entry->message, message);
    if (message->payload_size > 0)
        entry->message.payload = memcpy(entry + 1, message->payload, message->payload_size);
    dg_list_init(&entry->files);
    dg_list_append(&journal->entries, &entry->node);
    journal->weight += weight;
    index_message(journal, entry);
    if (!entry->message.arena.failed)
        return entry;
    dg_journal_remove(journal, entry);
    return NULL;
}

static void unshelve(struct dg_journal *journal, struct shelved *file)
{
    const uint64_t key = dg_hash_key(file->hash);
    char path[PATH_MAX];

    if (dg_list_is_empty(&file->twins))
        dg_map_remove(&journal->shelf, key);
    else
        dg_map_put(&journal->shelf, key, DG_OWNER(file->twins.next, struct shelved, twins));
    dg_list_remove(&file->twins);
    if (dg_shelf_path(path, journal->job_folder, file->mark, file->hash, NULL) == 0)
        unlink(path);
}

void dg_journal_remove(struct dg_journal *journal, struct dg_entry *entry)
{
    DG_LIST_EACH (node, &entry->files)
        unshelve(journal, DG_OWNER(node, struct shelved, node));
    dg_list_remove(&entry->node);
    journal->weight -= entry->weight;
    dg_arena_free(&entry->message.arena);
    free(entry);
}

bool dg_journal_find_file(const struct dg_journal *journal, const char *hash, char path[PATH_MAX])
{
    const struct shelved *file = dg_map_get(&journal->shelf, dg_hash_key(hash));

    return file && dg_shelf_path(path, journal->job_folder, file->mark, file->hash, NULL) == 0;
}

/* A receipt without an `end` is from an older client, which answers each request once, in order. */
static bool answers(const struct dg_message *receipt, const struct dg_message *output, bool is_gang)
{
    if (receipt->receipt.end == 0)
        return is_gang && output->output.receipt > 0;
    return output->rank == receipt->rank && (is_gang || output->attempt == receipt->attempt) &&
           output->output.is_stderr == receipt->receipt.is_stderr &&
           output->output.offset + output->payload_size <= receipt->receipt.end;
}

struct dg_entry *dg_journal_find_output(const struct dg_journal *journal,
                                        const struct dg_message *receipt, bool is_gang)
{
    DG_LIST_EACH (node, &journal->entries) {
        const struct dg_message *message = &DG_ENTRY(node)->message;

        if (message->type == DG_MSG_OUTPUT && answers(receipt, message, is_gang))
            return DG_ENTRY(node);
    }
    return NULL;
}

struct dg_entry *dg_journal_find_checkpoint(const struct dg_journal *journal, struct dg_unit unit,
                                            unsigned number)
{
    DG_LIST_EACH (node, &journal->entries) {
        const struct dg_message *message = &DG_ENTRY(node)->message;

        if (message->type == DG_MSG_CHECKPOINT && message->checkpoint.task == unit.task &&
            message->attempt == unit.attempt && (!number || message->checkpoint.number == number))
            return DG_ENTRY(node);
    }
    return NULL;
}

void dg_journal_free(struct dg_journal *journal)
{
    DG_LIST_EACH (node, &journal->entries) {
        dg_arena_free(&DG_ENTRY(node)->message.arena);
        free(DG_ENTRY(node));
    }
    dg_map_free(&journal->shelf);
    dg_journal_init(journal, journal->job_folder);
}

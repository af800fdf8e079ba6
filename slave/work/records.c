#include "work/records.h"

#include <errno.h>

void dg_files_add(struct dg_files *files, const struct dg_file *file, struct dg_arena *arena)
{
    struct dg_file *items = dg_arena_extend(arena, files->items, files->count, sizeof *items);
    struct dg_file copy = *file;

    copy.path = dg_arena_text(arena, file->path);
    copy.hash = file->hash ? dg_arena_text(arena, file->hash) : NULL;
    if (arena->failed)
        return;
    files->items = items;
    items[files->count++] = copy;
}

void dg_files_add_all(struct dg_files *files, const struct dg_files *more, struct dg_arena *arena)
{
    for (size_t i = 0; i < more->count; i++)
        dg_files_add(files, &more->items[i], arena);
}

int dg_assignment_fill(struct dg_assignment *assignment, const struct dg_files *files,
                       const struct dg_checkpoints *checkpoints)
{
    const unsigned task = assignment->unit.task;

    for (size_t i = 0; i < files->count; i++)
        if (files->items[i].rank == task)
            dg_files_add(&assignment->files, &files->items[i], &assignment->arena);
    for (size_t i = 0; i < checkpoints->count; i++) {
        const struct dg_checkpoint *checkpoint = &checkpoints->items[i];

        if (checkpoint->task != task)
            continue;
        assignment->checkpoint = (struct dg_checkpoint){.task = task, .number = checkpoint->number};
        dg_files_add_all(&assignment->checkpoint.files, &checkpoint->files, &assignment->arena);
    }
    return assignment->arena.failed ? -ENOMEM : 0;
}

void dg_message_keep(struct dg_message *place, struct dg_message *message)
{
    *place = *message;
    place->arena = dg_arena_take(&message->arena);
}

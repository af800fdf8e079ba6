#include "work/batch.h"

#include <string.h>

#include "work/records.h"

#define FULL_BATCH_WEIGHT (512 * DG_KIB)

enum {
    /* Of an element without its texts. */
    FILE_WEIGHT = 160,
    RESULT_WEIGHT = 128,
    LONGEST_ESCAPE = 6, /* &quot; */
};

static size_t text_weight(const char *text, size_t size)
{
    size_t weight = size + size / 3; /* as base64 */

    for (size_t i = 0; i < size; i++)
        if (text[i] < ' ' || strchr("&<>\"", text[i]))
            weight += LONGEST_ESCAPE - 1;
    return weight;
}

size_t dg_file_weight(const struct dg_file *file)
{
    return FILE_WEIGHT + text_weight(file->path, strlen(file->path));
}

static void copy_excerpt(struct dg_batch *batch, struct dg_excerpt *excerpt)
{
    char *data = excerpt->size > 0 ? dg_arena_array(&batch->arena, excerpt->size, 1) : NULL;

    excerpt->data = data ? memcpy(data, excerpt->data, excerpt->size) : NULL;
    batch->weight += excerpt->size * 2;
}

void dg_batch_add(struct dg_batch *batch, const struct dg_result *result)
{
    struct dg_result_list *list = &batch->results;
    struct dg_result *items =
        dg_arena_extend(&batch->arena, list->items, list->count, sizeof *items);
    struct dg_result copy = *result;

    copy.problem = result->problem ? dg_arena_text(&batch->arena, result->problem) : NULL;
    copy.outputs = (struct dg_files){0};
    dg_files_add_all(&copy.outputs, &result->outputs, &batch->arena);
    copy_excerpt(batch, &copy.out);
    copy_excerpt(batch, &copy.err);
    batch->weight += RESULT_WEIGHT + (result->problem ? strlen(result->problem) : 0);
    for (size_t i = 0; i < result->outputs.count; i++)
        batch->weight += dg_file_weight(&result->outputs.items[i]);
    if (batch->arena.failed)
        return;
    list->items = items;
    items[list->count++] = copy;
}

bool dg_batch_is_full(const struct dg_batch *batch)
{
    return batch->weight >= FULL_BATCH_WEIGHT || batch->arena.failed;
}

struct dg_message dg_batch_take(struct dg_batch *batch)
{
    const struct dg_message message = {
        .type = DG_MSG_RESULTS, .results = {.results = batch->results}, .arena = batch->arena};

    *batch = (struct dg_batch){0};
    return message;
}

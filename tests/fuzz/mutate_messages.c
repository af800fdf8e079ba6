/* A mutator for lists of control messages. Changing bytes mostly breaks the XML, so this one
 * decodes a message, changes a field that its schema names, and writes it again. */
#include "base/prng.h"
#include "fuzz.h"
#include "protocol/field.h"
#include "protocol/message.h"

/* Of the one byte "x". */
#define HASH "d161d71145abeec5ef15abcf0459cec60a27321e2f0ac0ef7ace5254f5944476"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t limit);
__attribute__((visibility("default"))) size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                                                      size_t limit, unsigned seed);

static uint64_t random_state;

static size_t below(size_t limit)
{
    require(limit > 0);
    return dg_prng_below(&random_state, limit);
}

static uint64_t some_number(void)
{
    return below(3) ? below(4) : (UINT64_C(2) << below(64)) - below(3);
}

static const char *some_text(const char *old, struct dg_arena *arena)
{
    static const char *const texts[] = {"",    "a",   "ash", "elm",    "ann",   "s@a", "t@a",
                                        "1-9", "../", "A=b", "0 -> 1", "linux", HASH,  "auto"};
    const size_t size = old ? strlen(old) : 0, limit = size + 16;
    char *text = dg_arena_array(arena, limit + 1, 1);

    if (size == 0 || below(2))
        return texts[below(DG_LENGTH(texts))];
    text[LLVMFuzzerMutate(memcpy(text, old, size), size, limit)] = '\0';
    return text;
}

static void fill_in(const struct dg_schema *schema, char *record, struct dg_arena *arena)
{
    for (const struct dg_field *field = schema->fields; field->name; field++) {
        if (field->kind == DG_FIELD_TEXT && field->required && !dg_field_text(field, record))
            *(const char **)(record + field->offset) = some_text(NULL, arena);
        else if (field->kind == DG_FIELD_RECORD && field->required)
            fill_in(field->schema, record + field->offset, arena);
    }
}

static void change_record(const struct dg_schema *schema, char *record, struct dg_arena *arena);

static void change_list(const struct dg_field *field, struct dg_any_list *list,
                        struct dg_arena *arena)
{
    const size_t size = dg_field_item_size(field);

    if (list->count > 0 && below(8) == 0) {
        list->count--;
        return;
    }
    if (list->count == 0 || below(3) == 0) {
        uint8_t *items = dg_arena_array(arena, list->count + 1, size);
        uint8_t *added = dg_put_bytes(items, list->items, list->count * size);

        if (list->count > 0)
            memcpy(added, list->items, size);
        else if (field->schema)
            fill_in(field->schema, (char *)added, arena);
        *list = (struct dg_any_list){(char *)items, list->count + 1};
    }

    void *item = list->items + below(list->count) * size;
    if (field->schema)
        change_record(field->schema, item, arena);
    else
        *(const char **)item = some_text(*(const char **)item, arena);
}

static void change_record(const struct dg_schema *schema, char *record, struct dg_arena *arena)
{
    size_t count = 0, words = 0;

    while (schema->fields[count].name)
        count++;
    if (count == 0)
        return;

    const struct dg_field *field = &schema->fields[below(count)];
    void *member = record + field->offset;
    switch (field->kind) {
    case DG_FIELD_NUMBER:
    case DG_FIELD_SIGNED:
        dg_put_fixed(member, some_number(), field->size);
        break;
    case DG_FIELD_FLAG:
        *(bool *)member = below(2);
        break;
    case DG_FIELD_CHOICE:
        while (field->words[words + 1])
            words++;
        *(unsigned *)member = (unsigned)below(words + 1);
        break;
    case DG_FIELD_TEXT:
        *(const char **)member = some_text(dg_field_text(field, record), arena);
        break;
    case DG_FIELD_EXCERPT:
        *(struct dg_excerpt *)member = (struct dg_excerpt){some_number(), "x\n", 1 + below(2)};
        break;
    case DG_FIELD_RECORD:
        fill_in(field->schema, member, arena);
        change_record(field->schema, member, arena);
        break;
    default:
        change_list(field, member, arena);
    }
}

/* Writes a changed copy of the message, or a new one if there is none. */
static void write_message(struct dg_reader old, struct dg_buffer *out)
{
    static const char senders[] = "Aaabssstx";
    char sender = (char)fuzz_below(&old, 256);
    struct dg_message message;

    if (dg_message_decode(&message, old.at, dg_reader_left(&old), NULL) < 0) {
        memset(&message, 0, sizeof message);
        message.type = (enum dg_message_type)below(DG_MESSAGE_TYPES);
        message.job = message.attempt = 1;
        fill_in(dg_message_schema(message.type), (char *)&message, &message.arena);
        sender = 0;
    }
    if (sender == 0 || below(16) == 0)
        sender = senders[below(strlen(senders))];
    if (below(4) == 0)
        *(below(2) ? &message.attempt : &message.rank) = (unsigned)some_number();
    else if (below(8) == 0)
        message.job = some_number();
    for (size_t changes = below(4); changes > 0; changes--)
        change_record(dg_message_schema(message.type), (char *)&message, &message.arena);
    dg_buffer_append(out, &sender, 1);
    dg_message_encode(&message, out);
    dg_arena_free(&message.arena);
}

static struct dg_reader some_part(const uint8_t *data, size_t size)
{
    struct dg_reader all = dg_reader_of(data, size), chosen = all;

    for (size_t count = 1; dg_reader_left(&all) > 0; count++) {
        const struct dg_reader part = fuzz_until_separator(&all);

        chosen = below(count) == 0 ? part : chosen;
    }
    return chosen;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed)
{
    static const char *const events[] = {"a", "s", "t", "!", "+2", "+A", "+_"};
    struct dg_buffer out = {0};

    random_state = seed;

    const struct dg_reader part = some_part(data, size);
    const size_t kind = below(16);
    if (kind < 2)
        return LLVMFuzzerMutate(data, size, limit);

    /* The part is replaced, removed, or has another put after it. */
    dg_buffer_append(&out, data, (size_t)((kind < 9 ? part.at : part.end) - data));
    if (kind >= 9)
        dg_buffer_printf(&out, "%c", FUZZ_SEPARATOR);
    if (kind > 2 && kind < 9)
        write_message(part, &out);
    else if (kind == 9)
        dg_buffer_printf(&out, "%s", events[below(DG_LENGTH(events))]);
    else if (kind > 9)
        write_message(kind < 13 ? some_part(data, size) : dg_reader_of(data, 0), &out);
    dg_buffer_append(&out, part.end, (size_t)(data + size - part.end));
    if (out.size <= limit)
        size = (size_t)(dg_put_bytes(data, out.data, out.size) - data);
    dg_buffer_free(&out);
    return size;
}

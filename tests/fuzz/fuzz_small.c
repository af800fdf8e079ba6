/* The small parsers. The first byte picks one from `parsers`. */
#include <fcntl.h>

#include "base/base64.h"
#include "base/binary.h"
#include "base/log.h"
#include "base/prose.h"
#include "base/text.h"
#include "base/units.h"
#include "fuzz.h"
#include "minimpiexec/delegation.h"
#include "order/library_index.h"
#include "order/settings.h"
#include "owner/control.h"
#include "owner/presence.h"
#include "owner/schedule.h"
#include "protocol/array.h"
#include "protocol/placeholders.h"
#include "work/lines.h"
#include "work/program.h"

static struct dg_error error;

static void read_units(const char *text, size_t size)
{
    const uint64_t limit = UINT64_C(1) << 62;
    uint64_t amount;
    unsigned kb_per_s;

    (void)size;
    if (fuzz_succeeds(dg_parse_size(text, &amount, &error), &error))
        require(amount < limit && *dg_size_text(amount).text);
    if (fuzz_succeeds(dg_parse_duration(text, &amount, &error), &error))
        require(amount < limit && *dg_duration_text(amount).text);
    if (fuzz_succeeds(dg_parse_bandwidth(text, &kb_per_s, &error), &error))
        require(kb_per_s >= 1 && kb_per_s <= INT_MAX);
    if (dg_parse_whole(text, limit, &amount))
        require(amount <= limit && amount == strtoull(text, NULL, 10));
}

static void read_array(const char *text, size_t size)
{
    struct dg_array array;
    unsigned task = 0;

    (void)size;
    if (!fuzz_succeeds(dg_array_parse(&array, text, &error), &error))
        return;
    require(array.count >= 1 && array.count <= DG_TASK_LIMIT);
    for (unsigned seen = 0; seen < DG_MIN(array.count, 200); seen++, task++) {
        require(dg_array_count_from(&array, task) == array.count - seen);
        require(dg_array_next(&array, task) >= task && dg_array_next(&array, task) <= INT_MAX);
        task = dg_array_next(&array, task);
    }
    require(array.count > 200 || dg_array_next(&array, task) == DG_NO_TASK);
    dg_array_free(&array);
}

static void read_owners_wishes(const char *text, size_t size)
{
    const struct tm now = {.tm_wday = (int)(size % 7), .tm_hour = (int)(size % 24)};
    struct dg_schedule schedule;
    char opening[16];
    unsigned signs = 0;

    if (fuzz_succeeds(dg_schedule_parse(&schedule, text, &error), &error))
        dg_schedule_is_closed(&schedule, &now, opening);
    fuzz_succeeds(dg_parse_signs(text, &signs, &error), &error);
    fuzz_write_file("paused", text, size);
    require(dg_pause_read(".") > 0);
}

/* The slave must find the lines that the client has counted. */
static void read_lines(const char *text, size_t size)
{
    struct dg_buffer tidy = {0};
    struct dg_arena arena = {0};
    size_t count;

    dg_buffer_append(&tidy, text, size);
    if (fuzz_succeeds(dg_prose_tidy_lines(&tidy, &count, &error), &error)) {
        struct dg_lines lines = {.text = tidy.data, .size = tidy.size};

        require(dg_lines_find(&lines, (unsigned)count + 1).size == 0);
        for (unsigned number = 1; number <= DG_MIN(count, 8); number++) {
            const struct dg_excerpt line = dg_lines_find(&lines, number);

            require(line.size > 0 && dg_expand(&arena, text, number, &line, number % 2));
        }
    }
    dg_arena_free(&arena);
    dg_buffer_free(&tidy);
}

static void read_program(const char *bytes, size_t size)
{
    struct dg_program_head head;
    struct dg_arena arena = {0};
    struct dg_binary binary;

    fuzz_write_file("program", bytes, size);
    if (dg_binary_read(&binary, "program", &arena))
        for (size_t i = 0; i < binary.needed_count; i++)
            require(strlen(binary.needed[i]) <= size);
    dg_arena_free(&arena);
    dg_program_read_head(&head, AT_FDCWD, "program");
    dg_program_is_script(&head);
    dg_program_needs_mending(&head);
    dg_program_explain_refusal("program", &head, size % 2 ? ENOENT : ENOEXEC, &error);
    dg_program_explain_exit("program", &head, 127, bytes + strcspn(bytes, "\n"), &error);
}

static void read_library_index(const char *bytes, size_t size)
{
    const struct dg_buffer index = {.data = (char *)bytes, .size = size};
    size_t cursor = 0;

    for (const char *path; (path = dg_library_index_next(&index, "libm.so.6", &cursor));)
        require(strlen(path) <= size);
}

static void read_base64(const char *bytes, size_t size)
{
    struct dg_buffer text = {0};

    dg_buffer_append(&text, bytes, size);
    dg_base64_decode(text.data, &text.size);
    text.size = 0;
    dg_base64_append(&text, bytes, size);
    require(dg_base64_decode(text.data, &text.size) && text.size == size);
    require(memcmp(text.data, bytes, size) == 0);
    dg_buffer_free(&text);
}

/* The words are separated by NULs. */
static void read_command_line(const char *bytes, size_t size)
{
    const struct dg_usage usage = {"deskgrid", .takes_rest = true};
    struct dg_order order = {0};
    char *words[32] = {0};
    size_t count = 0;

    for (size_t at = 0; at < size && count + 1 < DG_LENGTH(words); at += strlen(bytes + at) + 1)
        if (strcmp(bytes + at, "-h") != 0 && strcmp(bytes + at, "--help") != 0 &&
            strcmp(bytes + at, "--version") != 0)
            words[count++] = (char *)bytes + at;

    const int status =
        dg_settings_parse(&order, size % 2 ? DG_FOR_RUN : DG_FOR_SUBMIT, usage, words);
    require(status == DG_OPTIONS_GO_ON || status == DG_EXIT_BAD_INPUT);
    dg_order_free(&order);
}

/* No ssh is started: the file "ssh" has all that it says. */
WRAP(int, dg_ssh_start, const char *command, const char *host, pid_t *pid, int *fd,
     struct dg_error *unused)
{
    (void)host, (void)unused;
    *pid = 0;
    *fd = open(command, O_RDONLY | O_CLOEXEC);
    return 0;
}

WRAP(int, dg_ssh_finish, pid_t pid, uint64_t deadline_ns)
{
    (void)pid, (void)deadline_ns;
    return 0;
}

static void read_envoys_lines(const char *bytes, size_t size)
{
    const struct dg_mapping mapping = {&(struct dg_host){"elm", 1}, .host_count = 1};
    const struct dg_delegation_options options = {&mapping, "ssh", .timeout_s = 60};
    struct dg_delegation *delegation;

    fuzz_write_file("ssh", bytes, size);
    require(dg_delegation_open(&delegation, &options, NULL) == 0);
    if (fuzz_succeeds(dg_delegation_gather(delegation, -1, &error), &error))
        require(memmem(bytes, size, DG_VERSION, strlen(DG_VERSION)));
    dg_delegation_close(delegation);
}

static void (*const parsers[16])(const char *bytes, size_t size) = {
    read_units,         read_array,  read_owners_wishes, read_lines,        read_program,
    read_library_index, read_base64, read_command_line,  read_envoys_lines,
};

void fuzz(struct dg_reader *input)
{
    const unsigned choice = fuzz_below(input, DG_LENGTH(parsers));
    char *bytes = fuzz_text(input);

    if (parsers[choice])
        parsers[choice](bytes, dg_reader_left(input));
    free(bytes);
}

/* One reader for "a:2,b", MPICH's "a:2" lines and Open MPI's "a slots=2" lines: a word is a host,
 * unless it is a number or a setting, which belong to the host before it on its line. */
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "base/prose.h"
#include "base/text.h"
#include "minimpiexec/roster.h"
#include "protocol/rules.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define DIGITS "0123456789"
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS ".-_:@%"
#define SEPARATORS " \t,;\"'"

enum {
    NAME_LIMIT = 255,
};

struct reading {
    struct dg_roster *roster;
    struct dg_arena *arena;
    struct dg_roster_entry *host; /* the last on this line */
    char *rest;                   /* of the line */
    struct dg_error *error;
};

static char *next_word(struct reading *reading)
{
    return strtok_r(NULL, SEPARATORS, &reading->rest);
}

static int set_count(struct reading *reading, unsigned *count, const char *value)
{
    uint64_t number;

    if (!value || !dg_parse_whole(value, DG_RANK_LIMIT, &number) || number == 0)
        return dg_error_set(reading->error, -EINVAL,
                            "host %s has \"%.40s\" slots: give a whole number from 1 to %d",
                            reading->host->name, value ? value : "", DG_RANK_LIMIT);
    *count = (unsigned)number;
    return 0;
}

static int set_slots(struct reading *reading, const char *value)
{
    if (reading->host->slots > 0)
        return dg_error_set(reading->error, -EINVAL, "the slots of host %s are given twice",
                            reading->host->name);
    return set_count(reading, &reading->host->slots, value);
}

static bool is_one_of(const char *word, const char *const *words)
{
    while (*words && strcasecmp(word, *words) != 0)
        words++;
    return *words != NULL;
}

static int take_setting(struct reading *reading, const char *key, const char *value)
{
    static const char *const slots[] = {"slots", "cpu", "count", NULL};
    static const char *const limit[] = {"max_slots", "max-slots", NULL};
    /* Routes are found by trying them, and ranks are not bound to cores. */
    static const char *const needless[] = {"ifhn", "binding", NULL};

    if (is_one_of(key, needless))
        return 0;
    if (!is_one_of(key, slots) && !is_one_of(key, limit))
        return dg_error_set(reading->error, -EINVAL,
                            "there is no setting \"%.40s\": write [USER@]HOST:SLOTS, or "
                            "[USER@]HOST slots=N max_slots=N",
                            key);
    if (reading->roster->dealing == DG_DEAL_IN_TURN)
        reading->roster->dealing = DG_DEAL_BY_SLOT;
    return is_one_of(key, slots) ? set_slots(reading, value)
                                 : set_count(reading, &reading->host->limit, value);
}

/* Cuts the word at the colon before its slots, and returns those or NULL. An IPv6 address has
 * several colons, and takes slots only in brackets. */
static char *split_slots(char **word)
{
    char *bracket = **word == '[' ? strchr(*word, ']') : NULL;
    char *colon = strchr(bracket ? bracket : *word, ':');

    if (bracket && (bracket[1] == '\0' || bracket + 1 == colon)) {
        ++*word;
        *bracket = '\0';
    }
    if (!colon || strchr(colon + 1, ':'))
        return NULL;
    *colon = '\0';
    return colon + 1;
}

static int take_host(struct reading *reading, char *word)
{
    struct dg_roster *roster = reading->roster;
    const char *slots = split_slots(&word);
    const size_t size = strspn(word, NAME_BYTES);

    /* With a dash first, ssh would take it for an option. */
    if (size == 0 || size > NAME_LIMIT || word[size] != '\0' || *word == '-')
        return dg_error_set(reading->error, -EINVAL,
                            "\"%.80s\" is no host's name or address, which has up to %d letters, "
                            "digits and .-_:@%%",
                            word, NAME_LIMIT);
    if (roster->count == DG_ROSTER_LIMIT)
        return dg_error_set(reading->error, -EINVAL,
                            "there are more than %d hosts: name each once, with its slots",
                            DG_ROSTER_LIMIT);

    struct dg_roster_entry *entries =
        dg_arena_extend(reading->arena, roster->entries, roster->count, sizeof *entries);
    const char *name = dg_arena_text(reading->arena, word);
    if (!entries || !name)
        return dg_error_no_memory(reading->error);
    roster->entries = entries;
    reading->host = &entries[roster->count++];
    reading->host->name = name;
    return slots ? set_slots(reading, *slots ? slots : next_word(reading)) : 0;
}

static int take_word(struct reading *reading, char *word)
{
    char *equals = strchr(word, '=');
    const char *number = word + (word[0] == ':' && word[1] != ':');

    if (!equals && number[strspn(number, DIGITS)] != '\0')
        return take_host(reading, word);
    if (!reading->host)
        return dg_error_set(reading->error, -EINVAL, "\"%.80s\" must follow a host's name", word);
    if (!equals)
        return set_slots(reading, *number ? number : next_word(reading));
    *equals = '\0';
    return take_setting(reading, word, equals[1] ? equals + 1 : next_word(reading));
}

/* Drops the comment, and the spaces before each '='. Invisible characters become spaces. */
static void tidy(char *line)
{
    char *out = line;

    for (const char *in = line; *in && *in != '#'; in++) {
        while (*in == '=' && out > line && (out[-1] == ' ' || out[-1] == '\t'))
            out--;
        if (strncmp(in, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
            in += strlen(BYTE_ORDER_MARK) - 1;
            *out++ = ' ';
        } else if (strncmp(in, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0) {
            in += strlen(NO_BREAK_SPACE) - 1;
            *out++ = ' ';
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
}

static int take_line(struct reading *reading, char *line)
{
    int rc = 0;

    tidy(line);
    reading->host = NULL;
    for (char *word = strtok_r(line, SEPARATORS, &reading->rest); word && rc == 0;) {
        rc = take_word(reading, word);
        word = next_word(reading);
    }
    return rc;
}

static int take_lines(struct reading *reading, char *text)
{
    const bool has_lines = strpbrk(text, "\r\n") != NULL;

    for (size_t number = 1; *text; number++) {
        char *end = text + strcspn(text, "\r\n");
        char *next = end + (*end != '\0') + (strncmp(end, "\r\n", 2) == 0);

        *end = '\0';

        const int rc = take_line(reading, text);
        if (rc < 0)
            return has_lines ? dg_error_wrap(reading->error, rc, "line %zu", number) : rc;
        text = next;
    }
    return 0;
}

int dg_roster_read(struct dg_roster *roster, const char *text, size_t size, struct dg_arena *arena,
                   struct dg_error *error)
{
    struct reading reading = {.roster = roster, .arena = arena, .error = error};
    struct dg_buffer copy = {0};
    const size_t before = roster->count;
    int rc = dg_buffer_append(&copy, text, size) < 0 ? dg_error_no_memory(error)
                                                     : dg_prose_decode(&copy, error);

    if (rc >= 0 && memchr(copy.data, '\0', copy.size))
        rc = dg_error_set(error, -EINVAL, "this is not plain text: save it as UTF-8");
    if (rc >= 0)
        rc = take_lines(&reading, copy.data);
    dg_buffer_free(&copy);
    if (rc == 0 && roster->count == before)
        return dg_error_set(error, -EINVAL, "no host is named");
    return rc;
}

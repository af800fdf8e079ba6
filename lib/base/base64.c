#include "base/base64.h"

#include <pthread.h>
#include <stdint.h>
#include <string.h>

#define WHITE_SPACE " \t\r\n"

enum {
    NO_DIGIT = 0xff,
};

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
static uint8_t values[256];

static void write_group(char *out, const uint8_t bytes[3])
{
    const uint32_t bits = (uint32_t)bytes[0] << 16 | (uint32_t)bytes[1] << 8 | bytes[2];

    out[0] = digits[bits >> 18];
    out[1] = digits[bits >> 12 & 63];
    out[2] = digits[bits >> 6 & 63];
    out[3] = digits[bits & 63];
}

void dg_base64_append(struct dg_buffer *out, const void *bytes, size_t size)
{
    const size_t length = (size + 2) / 3 * 4;
    const uint8_t *from = bytes;
    char *to = dg_buffer_reserve(out, length);
    uint8_t last[3] = {0};

    if (!to)
        return;
    for (; size >= 3; size -= 3, from += 3, to += 4)
        write_group(to, from);
    if (size > 0) {
        write_group(to, memcpy(last, from, size));
        memset(to + size + 1, '=', 3 - size);
    }
    dg_buffer_commit(out, length);
}

static void list_values(void)
{
    memset(values, NO_DIGIT, sizeof values);
    for (size_t i = 0; digits[i]; i++)
        values[(uint8_t)digits[i]] = (uint8_t)i;
}

static bool is_padding(const char *rest, unsigned count)
{
    for (; *(rest += strspn(rest, WHITE_SPACE)) == '=' && count > 0; rest++)
        count--;
    return count == 0 && *rest == '\0';
}

bool dg_base64_decode(char *text, size_t *size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *from = text;
    char *to = text;
    uint32_t bits = 0;
    unsigned held = 0;

    pthread_once(&once, list_values);
    for (; *from; from++) {
        const uint8_t value = values[(uint8_t)*from];

        if (value == NO_DIGIT && !strchr(WHITE_SPACE, *from))
            break;
        if (value == NO_DIGIT)
            continue;
        bits = bits << 6 | value;
        if ((held += 6) >= 8)
            *to++ = (char)(bits >> (held -= 8));
    }

    const bool is_valid =
        held < 6 && (bits & ((1U << held) - 1)) == 0 && is_padding(from, held / 2);
    *to = '\0';
    *size = (size_t)(to - text);
    return is_valid;
}

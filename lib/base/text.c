#include "base/text.h"

#include <string.h>

size_t dg_utf8_next(const char *text, uint32_t *character)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;

    *character = bytes[0];
    if (bytes[0] < 0x80)
        return bytes[0] != 0;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;

    const size_t size = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
    uint32_t value = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    *character = value;
    return value < least[size] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000) ? 0
                                                                                          : size;
}

bool dg_character_steers(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) || character == 0x61c ||
           character == 0x200e || character == 0x200f ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

void dg_text_make_printable(char *text)
{
    char *out = text;

    while (*text) {
        uint32_t character;
        const size_t size = dg_utf8_next(text, &character);

        if (size == 0 || dg_character_steers(character)) {
            *out++ = '?';
            text += size > 0 ? size : 1;
        } else {
            for (const char *end = text + size; text < end;)
                *out++ = *text++;
        }
    }
    *out = '\0';
}

bool dg_parse_whole(const char *text, uint64_t limit, uint64_t *number)
{
    uint64_t value = 0;

    do {
        const uint64_t digit = (uint64_t)(*text - '0');

        if (digit > 9 || digit > limit || value > (limit - digit) / 10)
            return false;
        value = value * 10 + digit;
    } while (*++text);
    *number = value;
    return true;
}

int dg_text_find(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++)
        if (strcmp(words[i], word) == 0)
            return i;
    return -1;
}

const char *dg_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Reading text that people or peers wrote. */
#ifndef DESKGRID_BASE_TEXT_H
#define DESKGRID_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DG_REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* Decodes the first character and returns its size; 0 at the end, or if it is not valid UTF-8. */
size_t dg_utf8_next(const char *text, uint32_t *character);

/* Whether it could steer a terminal: a control character, or one that ends a line or turns the
 * direction of writing. */
bool dg_character_steers(uint32_t character);

/* Replaces each of those, and each byte that is not UTF-8, by '?'. */
void dg_text_make_printable(char *text);

/* Accepts only decimal digits, and no value above the limit. */
bool dg_parse_whole(const char *text, uint64_t limit, uint64_t *number);

/* The word's place in a list that ends with NULL, or -1. */
int dg_text_find(const char *const *words, const char *word);

/* "" for one and "s" for any other count. */
const char *dg_plural(uint64_t count);

#endif

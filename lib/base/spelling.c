#include "base/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/macros.h"

enum {
    WORD_LIMIT = 32,
    SHORTEST_BEGINNING = 3,
};

static bool is_same(char one, char other)
{
    return tolower((unsigned char)one) == tolower((unsigned char)other) ||
           (strchr("-_", one) && strchr("-_", other));
}

/* How many letters must be added, dropped, changed or swapped with their neighbour. */
static unsigned count_slips(const char *a, size_t a_size, const char *b, size_t b_size)
{
    unsigned slips[WORD_LIMIT + 1][WORD_LIMIT + 1];

    for (size_t i = 0; i <= a_size; i++) {
        for (size_t j = 0; j <= b_size; j++) {
            if (i == 0 || j == 0) {
                slips[i][j] = (unsigned)(i + j);
                continue;
            }
            slips[i][j] = DG_MIN(DG_MIN(slips[i - 1][j], slips[i][j - 1]) + 1,
                                 slips[i - 1][j - 1] + !is_same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && is_same(a[i - 1], b[j - 2]) && is_same(a[i - 2], b[j - 1]))
                slips[i][j] = DG_MIN(slips[i][j], slips[i - 2][j - 2] + 1);
        }
    }
    return slips[a_size][b_size];
}

void dg_guess_offer(struct dg_guess *guess, const char *word)
{
    if (!word)
        return;

    /* Of an option, only the name counts. */
    const char *typed = guess->typed + strspn(guess->typed, "-");
    const char *right = word + strspn(word, "-");
    const size_t typed_size = strcspn(typed, "=");
    const size_t right_size = strlen(right);
    if (typed_size > WORD_LIMIT || right_size > WORD_LIMIT)
        return;

    const size_t shared = DG_MIN(typed_size, right_size);
    const unsigned distance = count_slips(typed, typed_size, right, right_size);
    const bool is_close = distance <= (shared + 1) / 3 ||
                          (shared >= SHORTEST_BEGINNING && strncasecmp(typed, right, shared) == 0);
    if (is_close && (!guess->best || distance < guess->distance)) {
        guess->best = word;
        guess->distance = distance;
    }
}

struct dg_hint dg_guess_hint(const struct dg_guess *guess, const char *before, const char *after)
{
    struct dg_hint hint = {""};

    if (guess->best)
        snprintf(hint.text, sizeof hint.text, "; did you mean %s%s%s?", before, guess->best, after);
    return hint;
}

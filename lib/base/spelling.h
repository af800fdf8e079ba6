/* Guessing what a mistyped word was meant to be. */
#ifndef DESKGRID_BASE_SPELLING_H
#define DESKGRID_BASE_SPELLING_H

/* Start with only `typed` set, and offer every word that would have been right. */
struct dg_guess {
    const char *typed;
    const char *best; /* NULL while none is close enough */
    unsigned distance;
};

/* Accepts NULL for the word. */
void dg_guess_offer(struct dg_guess *guess, const char *word);

struct dg_hint {
    char text[96];
};

/* "; did you mean WORD?" with the two marks around the word, or "". */
struct dg_hint dg_guess_hint(const struct dg_guess *guess, const char *before, const char *after);

#endif

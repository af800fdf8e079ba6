/* Building a list of texts in an arena. */
#ifndef DESKGRID_PROTOCOL_TEXTS_H
#define DESKGRID_PROTOCOL_TEXTS_H

#include "protocol/schema.h"

/* Adds the text, unless it is NULL. The arena remembers a failure. */
void dg_texts_add(struct dg_texts *texts, struct dg_arena *arena, const char *text);

#endif

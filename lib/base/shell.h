/* Writing for a shell, which may also be csh or fish. */
#ifndef DESKGRID_BASE_SHELL_H
#define DESKGRID_BASE_SHELL_H

#include "base/buffer.h"

/* Appends the text as one word, with quotes if it needs them. */
void dg_append_shell_word(struct dg_buffer *out, const char *text);

#endif
